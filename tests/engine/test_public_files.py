"""Checks on llama.cpp's public templates and vocabularies, which aren't part of this project.

Set WILLVIZ_LLAMA_MODELS to the `models` folder of llama.cpp's source to run them.
"""

import os
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import llama_cpp
import pytest
from hypothesis import given, settings

from tests.engine.chats import DAY, chat, chats, lay_out, llama_ids, plain_jinja
from willviz.core.fitting import Cuts, fit
from willviz.core.settings import Settings
from willviz.engine import native
from willviz.engine.template import Template
from willviz.engine.tokenizer import Tokenizer
from willviz.engine.vocabulary import LlamaVocabulary

FOLDER = Path(os.environ.get("WILLVIZ_LLAMA_MODELS", ""))
pytestmark = pytest.mark.skipif(Path() == FOLDER, reason="WILLVIZ_LLAMA_MODELS isn't set")

# Each template, with the nearest vocabulary that llama.cpp publishes.
TEMPLATES = {
    "HuggingFaceTB-SmolLM3-3B": "qwen2",
    "Qwen-Qwen2.5-7B-Instruct": "qwen2",
    "Qwen-Qwen3-0.6B": "qwen2",
    "Qwen3.5-4B": "qwen35",
    "deepseek-ai-DeepSeek-R1-Distill-Llama-8B": "llama-bpe",
    "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B": "qwen2",
    "google-gemma-2-2b-it": "gemma-4",
    "google-gemma-4-31B-it": "gemma-4",
    "ibm-granite-granite-3.3-2B-Instruct": "starcoder",
    "ibm-granite-granite-4.0": "starcoder",
    "meta-llama-Llama-3.2-3B-Instruct": "llama-bpe",
    "microsoft-Phi-3.5-mini-instruct": "phi-3",
    "mistralai-Ministral-3-14B-Reasoning-2512": "llama-spm",
    "mistralai-Mistral-Nemo-Instruct-2407": "llama-spm",
    "openai-gpt-oss-120b": "gpt-2",
}
TALK = chat(
    "user:\n Grüße 你好 🦙",
    "assistant:<think>\nhm\n</think>\n\nHello ",
    "user:user",
    "assistant:<|channel>thought\nhm<channel|>\nSure.",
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
]


@contextmanager
def opened(path):
    model = native.open_model(path, vocab_only=True)
    yield LlamaVocabulary(model)
    llama_cpp.llama_model_free(model)


@pytest.fixture(scope="module", params=TEMPLATES)
def public(request):
    source = (FOLDER / "templates" / f"{request.param}.jinja").read_text("utf-8")
    with opened(FOLDER / f"ggml-vocab-{TEMPLATES[request.param]}.gguf") as vocabulary:
        yield Template(source, vocabulary), source, vocabulary


@pytest.mark.parametrize("system", [[], chat("system:Be brief.")])
def test_text_is_what_plain_jinja_writes(public, system):
    template, source, vocabulary = public
    for length in (1, 3, 5):
        blocks = system + TALK[:length]
        prompt = lay_out(template, blocks)
        if prompt.parts[0].note:
            assert system
            blocks = chat(f"user:Be brief.\n\n{TALK[0].text}") + TALK[1:length]
        source = source.replace("endgeneration", "endif").replace(" generation ", " if true ")
        assert prompt.text == plain_jinja(source, blocks, vocabulary)
        if length < 5:  # after that, the chat spells some vocabularies' control tokens
            assert prompt.ids == llama_ids(vocabulary, prompt.text)


@pytest.mark.parametrize("blocks", AWKWARD)
def test_no_chat_is_refused_and_no_text_is_lost_unsaid(public, blocks):
    prompt = lay_out(public[0], blocks)
    for source, block in enumerate(blocks):
        part = prompt.parts[source]
        assert part.body == block.text or part.note == "the template leaves this out"


@settings(max_examples=60)
@given(blocks=chats())
def test_any_chat_adds_up_to_llama_cpps_ids(public, blocks):
    template, _, vocabulary = public
    prompt = lay_out(template, blocks)
    if not any(control in block.text for block in blocks for control in vocabulary.controls):
        assert prompt.ids == llama_ids(vocabulary, prompt.text)


@settings(max_examples=60)
@given(blocks=chats("CONTROL", "CONTROL"))
def test_typed_control_tokens_stay_text(public, blocks):
    template, _, vocabulary = public
    controls = {control.id for control in vocabulary.controls.values()}

    def markers(word):
        typed = chat(*(f"{b.role}:{b.text.replace('CONTROL', word)}" for b in blocks))
        return [token for token in lay_out(template, typed).ids if token in controls]

    assert markers(vocabulary.eos) == markers("word")


def test_every_cut_keeps_the_system_block_and_the_question(public):
    history, lay = chat("system:Be brief.") + TALK, partial(public[0].lay_out, day=DAY)
    cuts = Cuts(history, Settings(), lay)
    for kept in (1, 2, 3):
        prompt = fit(history, Settings(budget=cuts.needs(kept)), lay)
        assert prompt.parts[0].body == "Be brief."
        assert prompt.parts[5].body == "And now?"
        assert {s for s in prompt.parts if 0 < s < 6} == set(range(7 - 2 * kept, 6))


# The embedding vocabularies rewrite their text, and willviz refuses their models.
@pytest.mark.parametrize(
    "cases", [p for p in sorted(FOLDER.glob("*.gguf.inp")) if "bert" not in p.name], ids=str
)
def test_tokenizer_gives_the_published_ids(cases):
    texts = cases.read_bytes().decode().split("\n__ggml_vocab_test__\n")
    texts = texts if texts[-1] else texts[:-1]
    lines = cases.with_suffix(".out").read_text().splitlines()
    with opened(cases.with_suffix("")) as vocabulary:
        tokenizer = Tokenizer(vocabulary)
        for text, line in zip(texts, lines, strict=True):
            tokens = tokenizer.tokenize(text)
            assert tokens.ids == [int(token) for token in line.split()]
            assert tokens.starts == sorted(tokens.starts)
            for start, piece in zip(tokens.starts, tokens.pieces, strict=True):
                if piece.isascii():
                    assert text[start:].lstrip(" ").startswith(piece.decode().lstrip(" "))
