import base64
import hashlib
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from tests.fakes import FakeEngine
from tests.storage.recordings import SAMPLES, SETTINGS, branching, imported, measured, recorded
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.prompt.fitter import fit
from willviz.core.prompt.token_counts import TokenCounts
from willviz.exports import export
from willviz.exports.handout import to_handout
from willviz.exports.handout.scenes import scenes
from willviz.formats.documents import open_chat


def body(document):
    page, _ = to_handout(document)
    return ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])


def having(element, name):
    return [each for each in element.iter() if name in each.get("class", "").split()]


def words(element):
    return "".join(element.itertext())


def test_a_recorded_turn_shows_its_stack_cut_budget_and_odds():
    document = recorded("My name is Ann.", "my name?", settings=replace(SETTINGS, budget=80))
    page = body(document)
    assert "A recording" in words(page)
    assert "2 recorded with Fake Q8_0" in words(page)
    turn = page.findall(".//article")[1]
    assert [words(block) for block in having(turn, "block")] == [
        "<|im_start|>system↵19 tokensBe brief.<|im_end|>↵",
        "<|im_start|>user↵dropped · 23 tokensMy name is Ann.<|im_end|>↵",
        "<|im_start|>assistant↵dropped · 16 tokensOK.<|im_end|>↵",
        "<|im_start|>user↵16 tokensmy name?<|im_end|>↵",
        "<|im_start|>assistant↵open: the model writes here · 11 tokens",
    ]
    assert (
        "19 system + 0 history + 16 this message + 11 to open the reply + 16 kept for the reply"
        " = 62 of 80" in words(turn)
    )
    tokens = having(turn, "token")
    assert "".join(token[0].text for token in tokens) == "No␣idea.<|im_end|>"
    assert {len(token.findall(".//li")) for token in tokens} == {11}


def test_less_likely_tokens_have_stronger_tints():
    page = body(open_chat(SAMPLES / "chat-v1.willviz").document)
    tints = {token[1].text: token[0].get("class") for token in having(page, "token")}
    assert [tints[p] for p in ("97%", "45%", "3.0%")] == ["w100", "w530", "w880"]


def test_a_forced_token_outside_the_top_ten_is_listed_too():
    [forced] = [t for t in having(body(branching()), "token") if "forced" in t[1].text]
    assert [words(row) for row in forced.findall(".//li")][10] == "\\xa8<0.01% forced"


def test_nothing_in_a_chat_becomes_markup_and_nothing_is_fetched():
    odd = "</title></style><script>x</script><img src=x>\"'&\x00"
    engine = FakeEngine(name=odd)
    chat = Chat().extend([Block("user", odd), Block("tool", odd, name=odd)])
    document = measured(chat, replace(SETTINGS, system=Block("system", odd)), engine, title=odd)
    page, _ = to_handout(document)
    assert not re.search(r"<script|<img|<link|url\(|@import|https?:| style=", page)
    assert odd[:-1] in words(body(document))
    [style] = re.findall("<style>(.*?)</style>", page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert "default-src 'none'" in page
    assert f"style-src 'sha256-{digest}'" in page


@pytest.mark.parametrize(
    "make", [Document, lambda chat: replace(measured(chat), token_counts=TokenCounts())]
)
def test_what_no_model_counted_is_never_estimated(tmp_path, make):
    document = make(imported(2))
    text = words(body(document))
    assert text.count("This turn was not counted") == 2
    assert "assistant 00001" in text
    assert not re.search(r"\d tokens?", text)
    assert "2 of the 2 turns" in export(document, tmp_path / "out.html")


def test_dropped_blocks_are_not_counted_with_another_models_tokens():
    document = recorded("My name is Ann.", "my name?", settings=replace(SETTINGS, budget=80))
    document = replace(document, model=FakeEngine(name="Other").info)
    assert {block[0][1].text for block in having(body(document), "dropped")} == {
        "dropped · not counted"
    }


@pytest.mark.parametrize("history", [True, False])
def test_counted_turns_are_cut_as_the_whole_history_would_be(history):
    blocks = list(imported(12).history)
    blocks[6:6] = [Block("system", "Has a cat.", kind="memory")]
    settings = replace(SETTINGS, budget=250, history=history)
    document = measured(Chat().extend(blocks), settings)
    assert [scene.prompt for scene in scenes(document)] == [
        fit(blocks[: turn.asked], settings, document.token_counts.tokenize_blocks)
        for turn in document.chat.turns
    ]


def test_shown_and_folded_counts_add_up():
    document = measured(imported(40), replace(SETTINGS, budget=600))
    stack = having(body(document), "panes")[-1][1]
    counts = {"sent": 0, "dropped": 0}
    for row in stack[1:]:
        if found := re.search(r"([\d,]+) tokens", words(row)):
            counts["dropped" if "dropped" in words(row) else "sent"] += int(
                found[1].replace(",", "")
            )
    *_, scene = scenes(document)
    left_out = [b for i, b in enumerate(document.chat.history[:-1]) if i not in scene.prompt.parts]
    assert len(having(stack, "fold")) == 2
    assert counts == {
        "sent": scene.prompt.tokens,
        "dropped": sum(document.token_counts.part(block).tokens for block in left_out),
    }


def test_a_turn_that_cannot_fit_gives_the_numbers():
    document = measured(imported(1), replace(SETTINGS, budget=20))
    assert "and the budget is 20" in words(body(document))


@pytest.mark.parametrize("budget", [6000, 10**6])
def test_size_grows_linearly(budget):
    settings = replace(SETTINGS, budget=budget, system=Block("system", "Long. " * 900))
    sizes = [len(to_handout(measured(imported(n), settings))[0]) for n in (100, 200, 300)]
    assert sizes[2] - sizes[1] < 1.05 * (sizes[1] - sizes[0]) < 100 * 5000
