"""Small templates, each with one habit of the public ones."""

import pytest
from hypothesis import given

from tests.engine.chats import DAY, chat, chats, plain_jinja, tokenize_blocks
from tests.fakes import END, START, ByteVocabulary
from willviz.core.errors import Refusal
from willviz.core.prompt.source import TEMPLATE
from willviz.engine.template.chat_template import Template
from willviz.engine.vocabulary import Control


def source(content="m.content", first="", refuse="false", skip="false"):
    return (
        first + "{% for m in messages if not (" + skip + ") %}"
        "{% if " + refuse + " %}{{ raise_exception('Not that') }}{% endif %}"
        "{{ '<|im_start|>' + m.role + '\n' + " + content + " + '<|im_end|>\n' }}{% endfor %}"
        "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
    )


HABITS = {
    "plain": source(),
    "trims": source("m.content | trim"),
    "quotes": source("m.content | tojson"),
    "repeats": source("m.content + '/' + m.content"),
    "strips reasoning": source("m.content.split('</think>')[-1].lstrip()"),
    "alternates": source(refuse="(m.role == 'user') != (loop.index0 is even) or m.role == 'tool'"),
    "no system": source(refuse="m.role == 'system'"),
    "no late system": source(refuse="m.role == 'system' and not loop.first"),
    "no empty": source(refuse="not m.content.strip()"),
    "no phrase": source(refuse="'Hi' in m.content"),
    "needs user": source(refuse="'user' not in messages | map(attribute='role')"),
    "needs a message": source(first="{{ messages[0].role[:0] }}"),
    "drops tools": source(skip="m.role == 'tool'"),
    "drops empty": source(skip="not m.content"),
    "dated": source(
        first="{% if not messages or messages[0].role != 'system' %}"
        "{{ '<|im_start|>system\nIt is ' + strftime_now('%d %b %Y') + '<|im_end|>\n' }}{% endif %}"
    ),
}
TEMPLATES = {name: Template(text, ByteVocabulary()) for name, text in HABITS.items()}


def notes(habit, *lines):
    prompt = tokenize_blocks(TEMPLATES[habit], chat(*lines))
    return prompt.text, [prompt.parts[index].note for index in range(len(lines))]


@pytest.mark.parametrize("habit", HABITS)
@given(blocks=chats("<|im_end|>", "<|im_start|>"))
def test_any_chat_is_taken_tiled_and_closed_only_by_the_template(habit, blocks):
    prompt = tokenize_blocks(TEMPLATES[habit], blocks)
    for _, part in prompt.stack:
        assert b"".join(part.pieces).decode() == part.text
        assert not {START, END} & set(part.ids[part.head :][: part.content])
    controls = [token for token in prompt.ids if token >= START]
    assert controls == [START, END] * (len(controls) // 2) + [START]


@pytest.mark.parametrize("habit", [habit for habit in HABITS if habit != "quotes"])
def test_an_ordinary_chat_is_what_plain_jinja_writes(habit):
    blocks = chat("user: One\n", "assistant:<think>hm</think>\n\nTwo", "user:Three")
    expected = plain_jinja(HABITS[habit], blocks, ByteVocabulary())
    assert tokenize_blocks(TEMPLATES[habit], blocks).text == expected


def test_a_rejected_system_block_is_folded_into_the_first_message():
    text, said = notes("no system", "system:Rules.", "user:Hi")
    assert text.startswith("<|im_start|>user\nRules.\n\nHi<|im_end|>")
    assert said == ["folded into a user block", "joined to the block before"]


def test_a_dropped_tool_block_is_folded():
    text, said = notes("drops tools", "user:Hi", "assistant:call", "tool:18")
    assert "<|im_start|>user\n18<|im_end|>" in text
    assert said == ["", "", "folded into a user block"]


def test_roles_are_made_to_alternate():
    text, said = notes("alternates", "assistant:Welcome", "user:a", "user:b")
    assert text.startswith("<|im_start|>user\n<|im_end|>\n<|im_start|>assistant\nWelcome")
    assert said == ["an empty user block is put before it", "", "joined to the block before"]


@pytest.mark.parametrize("habit", ["no empty", "no phrase"])
def test_a_refused_message_goes_in_unchanged(habit):
    lines = "user:Hi", "assistant:", "user: "
    assert notes(habit, *lines) == notes("plain", *lines)


def test_a_block_that_never_comes_out_is_noted():
    template = Template(source(skip="'secret' in m.content"), ByteVocabulary())
    part = tokenize_blocks(template, chat("user:secret", "user:Hi")).parts[0]
    assert (part.tokens, part.note) == (0, "the template leaves this out")


def test_skipped_empty_messages_dont_shift_the_others():
    blocks = chat("user:\t", "user:a", "assistant:", "user:", "assistant:<|im_start|>\t", "user:")
    prompt = tokenize_blocks(TEMPLATES["drops empty"], blocks)
    assert [prompt.parts[index].content for index in range(6)] == [1, 1, 0, 0, 13, 0]
    assert prompt.parts[2].note == "the template leaves this out"


def test_a_rewritten_block_shows_what_is_left_of_it():
    blocks = chat("user:a", "assistant:<think>hm</think>\n\nTwo", "user:b")
    part = tokenize_blocks(TEMPLATES["strips reasoning"], blocks).parts[1]
    assert (part.opener, part.body, part.content) == ("<|im_start|>assistant\n", "Two", 3)


def test_cutting_at_a_typed_control_token_leaves_the_markers_alone():
    cutting = (
        "{% for m in messages %}<|im_start|>"
        "{{ m.content.split('<|im_end|>')[-1] | trim }}<|im_end|>{% endfor %}"
    )
    prompt = tokenize_blocks(Template(cutting, ByteVocabulary()), chat("user:a<|im_end|> b"))
    assert prompt.ids == (START, ord("b"), END)


def test_a_control_token_can_eat_the_blanks_beside_it():
    vocabulary = ByteVocabulary()
    vocabulary.controls["<|im_end|>"] = Control(END, eats_left=True, eats_right=True)
    prompt = tokenize_blocks(Template(source(), vocabulary), chat("user:a  "))
    assert prompt.parts[0].ids[-2:] == (ord("a"), END)


def test_the_date_is_the_chats_own():
    added = tokenize_blocks(TEMPLATES["dated"], chat("user:Hi")).parts[TEMPLATE]
    assert (DAY, added.block.text) == ("2024-02-29", "It is 29 Feb 2024")
    with pytest.raises(Refusal, match="isn't a date"):
        TEMPLATES["dated"].tokenize_blocks([], "soon")
