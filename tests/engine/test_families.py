"""Templates with the habits of whole families of models, on real vocabularies of both kinds."""

from pathlib import Path

import pytest
from gguf import TokenType
from hypothesis import given

from tests.engine import vocabularies
from tests.engine.chats import DAY, chat, llama_ids, texts, tokenize_blocks
from tests.engine.template_checks import TemplateChecks, checked_ids
from willviz.core.prompt.source import TEMPLATE
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.reasoning import MARKUPS
from willviz.engine.template.chat_template import CHATML, Template

SOURCES = {
    p.stem: p.read_text("utf-8") for p in sorted((Path(__file__).parent / "templates").iterdir())
}
TALK = chat("system:Rules.", "user:Hi", "assistant:<think>hm</think> Hello", "user:More")


@pytest.fixture(scope="module", params=["gpt2", "llama"])
def vocabulary(request, tmp_path_factory):
    """The SentencePiece one wants a BOS."""
    path = tmp_path_factory.mktemp("vocabulary") / "v.gguf"
    vocabularies.make(path, request.param, bos=request.param == "llama")
    with vocabularies.opened(path) as vocabulary:
        yield vocabulary


@pytest.fixture(scope="module", params=SOURCES)
def case(request, vocabulary):
    return Template(SOURCES[request.param], vocabulary), SOURCES[request.param], vocabulary


class TestEveryFamily(TemplateChecks):
    pass


@given(text=texts().filter(lambda text: "▁" not in text))
def test_the_tokenizer_agrees_with_llama_cpp(vocabulary, text):
    assert tuple(checked_ids(vocabulary, text)) == llama_ids(vocabulary, text)


def test_a_refused_system_role_is_folded(vocabulary):
    prompt = tokenize_blocks(Template(SOURCES["strict"], vocabulary), TALK)
    assert prompt.parts[0].note == "folded into a user block"


def test_an_added_system_prompt_is_a_block_and_a_dropped_tool_block_is_kept(vocabulary):
    blocks = chat("user:Hi", "assistant:call", "tool:18")
    parts = tokenize_blocks(Template(SOURCES["dated"], vocabulary), blocks).parts
    assert parts[TEMPLATE].body == "You are a patient tutor."
    assert "29 February 2024" in parts[TEMPLATE].text
    assert (parts[2].body, parts[2].note) == ("18", "folded into a user block")


def test_a_moved_block_is_shown_where_it_is_sent(vocabulary):
    template = Template(SOURCES["moving"], vocabulary)
    first, second = tokenize_blocks(template, TALK[:2]), tokenize_blocks(template, TALK)
    assert [source for source, _ in second.stack if isinstance(source, int)][:4] == [1, 2, 0, 3]
    assert second.ids[: first.tokens] != first.ids


@pytest.mark.parametrize(
    ("thinking", "told"), [(True, "Ponder first."), (False, "Answer at once.")]
)
def test_the_thinking_switch_reaches_the_template_both_ways(vocabulary, thinking, told):
    prompt = tokenize_blocks(Template(SOURCES["switched"], vocabulary), TALK, thinking)
    assert told in prompt.text
    assert prompt.parts[2].body == "Hello"


def test_a_models_markup_is_found_from_its_template(vocabulary):
    found = [
        Template(SOURCES[name], vocabulary).markup
        for name in ("switched", "thought", "channels", "strict")
    ]
    assert found == [*MARKUPS[:3], None]


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
@pytest.mark.parametrize("written", ["", "{{ bos_token }}", "<s><s>", " <s>"])
@pytest.mark.parametrize("bos_type", [TokenType.CONTROL, TokenType.NORMAL])
def test_one_wanted_bos_is_sent_shown_and_counted(tmp_path, kind, written, bos_type):
    path = vocabularies.make(tmp_path / "v.gguf", kind, True, bos_type)
    with vocabularies.opened(path) as vocabulary:
        template, bos = Template(written + CHATML, vocabulary), vocabulary.controls["<s>"].id
        for blocks in TALK, TALK[1:]:
            prompt = tokenize_blocks(template, blocks)
            assert (prompt.ids[0], prompt.ids.count(bos)) == (bos, 1)
            first = prompt.stack[0].part
            assert first.opener.startswith("<s>") and first.head >= 1
            token_counts = TokenCounts(measure_frame(template.tokenize_blocks, DAY)).including(
                measure(template.tokenize_blocks, blocks, DAY)
            )
            assert token_counts.tokenize_blocks(list(enumerate(blocks))) == prompt.stack


@pytest.mark.parametrize("written", ["", "<s>"])
def test_an_unwanted_bos_is_left_to_the_template(tmp_path, written):
    with vocabularies.opened(vocabularies.make(tmp_path / "v.gguf", "gpt2")) as vocabulary:
        prompt = tokenize_blocks(Template(written + CHATML, vocabulary), TALK)
    assert prompt.text.startswith(f"{written}<|im_start|>")


def test_a_typed_bos_is_not_taken_for_the_templates(tmp_path):
    bare = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"
    with vocabularies.opened(vocabularies.make(tmp_path / "v.gguf", "gpt2", True)) as vocabulary:
        part = tokenize_blocks(Template(bare, vocabulary), chat("user:<s>Hi")).parts[0]
    assert (part.opener, part.body, part.head, part.content) == ("<s>", "<s>Hi", 1, 4)
