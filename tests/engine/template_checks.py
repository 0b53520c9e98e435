"""What must hold for any template and vocabulary, whether our own or a public one."""

from functools import partial

import pytest
from hypothesis import given, settings

from tests.engine.chats import DAY, chat, chats, llama_ids, plain_jinja, tokenize_blocks
from willviz.core.prompt.fitter import PromptFitter, fit
from willviz.core.prompt.token_counts import measure
from willviz.core.reasoning import answer_in
from willviz.core.settings import Settings
from willviz.engine.template.tokenizer import Tokenizer

TALK = chat(
    "user:\n Grüße 你好 🦙",
    "assistant:<think>\nhm\n</think>\n\nHello ",
    "user:user",
    "assistant:Sure.",
    "user:And now?",
)
AWKWARD = [
    [],
    chat("system:Alone."),
    chat("assistant:Alone."),
    chat("tool:Alone."),
    chat("system:Rules.", "assistant:Welcome!", "user:Hi"),
    chat("system:", "user:", "assistant:", "user:"),
    chat("system:One.", "system:Two.", "user:a", "user:b", "assistant:c", "assistant:d", "user:e"),
    chat("user:a", "assistant:call", "tool:18", "tool:19", "system:Late.", "user:b"),
    chat("user:<tool_response>18</tool_response>"),
    chat("user:a", "assistant:<|channel|>final<|message|>b", "user:c"),
    chat("user:a", "assistant:<|channel>thought\nhm<channel|>\nb", "user:c"),
]


class TemplateChecks:
    """A subclass supplies the fixture `case`: a template, its source and its vocabulary."""

    @pytest.mark.parametrize("thinking", [False, True])
    @pytest.mark.parametrize("system", [[], chat("system:Be brief.")])
    def test_text_is_what_plain_jinja_writes(self, case, system, thinking):
        template, source, vocabulary = case
        for length in (1, 3, 5):
            blocks = system + TALK[:length]
            prompt = tokenize_blocks(template, blocks, thinking)
            if prompt.parts[0].note:
                assert system
                blocks = chat(f"user:Be brief.\n\n{TALK[0].text}") + TALK[1:length]
            source = source.replace("endgeneration", "endif").replace(" generation ", " if true ")
            written = plain_jinja(source, blocks, vocabulary, thinking)
            assert prompt.text == as_llama_cpp_sends(written, vocabulary)
            assert prompt.ids == llama_ids(vocabulary, prompt.text)

    @pytest.mark.parametrize("blocks", AWKWARD)
    def test_no_chat_is_refused_and_no_text_is_lost_unsaid(self, case, blocks):
        prompt = tokenize_blocks(case[0], blocks)
        for source, block in enumerate(blocks):
            part = prompt.parts[source]
            left_out = part.note == "the template leaves this out"
            assert left_out or part.body in (block.text, answer_in(block.text))

    @settings(max_examples=15)
    @given(blocks=chats())
    def test_a_blocks_count_does_not_depend_on_those_counted_with_it(self, case, blocks):
        count = partial(measure, case[0].tokenize_blocks, day=DAY)
        assert count(blocks) == [count([block])[0] for block in blocks]

    @settings(max_examples=30)
    @given(blocks=chats())
    def test_any_chat_adds_up_to_llama_cpps_ids(self, case, blocks):
        template, _, vocabulary = case
        prompt = tokenize_blocks(template, blocks)
        if not any(control in block.text for block in blocks for control in vocabulary.controls):
            assert prompt.ids == llama_ids(vocabulary, prompt.text)

    @settings(max_examples=30)
    @given(blocks=chats("CONTROL", "CONTROL"))
    def test_typed_control_tokens_stay_text(self, case, blocks):
        template, _, vocabulary = case
        controls = {control.id for control in vocabulary.controls.values()}

        def markers(word):
            typed = chat(*(f"{b.role}:{b.text.replace('CONTROL', word)}" for b in blocks))
            return [token for token in tokenize_blocks(template, typed).ids if token in controls]

        assert markers(vocabulary.eos) == markers("word")

    def test_every_cut_keeps_the_system_block_and_the_question(self, case):
        history, lay = chat("system:Be brief.") + TALK, partial(case[0].tokenize_blocks, day=DAY)
        fitter = PromptFitter(history, Settings(), lay)
        for kept in (1, 2, 3):
            prompt = fit(history, Settings(budget=fitter.needs(kept)), lay)
            assert prompt.parts[0].body == "Be brief."
            assert prompt.parts[5].body == "And now?"
            assert {s for s in prompt.parts if 0 < s < 6} == set(range(7 - 2 * kept, 6))


def as_llama_cpp_sends(text, vocabulary):
    """llama.cpp takes the template's BOS off, and its tokenizer then adds one if it is wanted."""
    bos = vocabulary.bos if vocabulary.wants_bos else ""
    return bos + text.removeprefix(bos)


def checked_ids(vocabulary, text):
    """A text's ids, once each token is seen to begin where it is said to."""
    tokens = Tokenizer(vocabulary).tokenize(text)
    assert tokens.starts == sorted(tokens.starts)
    for start, piece in zip(tokens.starts, tokens.pieces, strict=True):
        if piece.isascii():
            assert text[start:].lstrip(" ").startswith(piece.decode().lstrip(" "))
    return tokens.ids
