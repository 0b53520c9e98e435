import base64
import hashlib
import re
from cProfile import Profile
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


def sums(card):
    """What a reader adds up in a stack whose folds are closed, and what stands beside that."""
    [stack] = (pane for pane in card.iter() if pane.get("data-pane") == "stack")
    lines = [each for row in having(stack, "rows")[0][0] for each in having(row, "line")[:1]]
    figures = [number(each) for line in lines for each in line.findall("i")]
    assert sum(figures) == number(stack.find(".//header/span")) == number(having(stack, "total")[0])
    asides = (number(each) for line in lines for each in line.findall("small"))
    return {"sent": sum(figures), "dropped": sum(asides)}


def number(element):
    return int(re.search(r"\d+", words(element).replace(",", ""))[0])


def tokens_of(page):
    return [chip for odds in having(page, "odds") for chip in having(odds, "chip")]


def test_a_recorded_turn_shows_its_stack_cut_budget_and_odds():
    document = recorded("My name is Ann.", "my name?", settings=replace(SETTINGS, budget=80))
    page = body(document)
    assert "A recording" in words(page)
    assert "2 recorded with Fake Q8_0" in words(page)
    turn = page.findall(".//article")[1]
    assert [" ".join(words(line).split()) for line in having(turn, "line")][:-1] == [
        "system always kept <|im_start|>system↵Be brief.<|im_end|>↵ 19",
        "user dropped <|im_start|>user↵My name is Ann.<|im_end|>↵ 23 tokens",
        "assistant dropped <|im_start|>assistant↵OK.<|im_end|>↵ 16 tokens",
        "user <|im_start|>user↵my name?<|im_end|>↵ 16",
        "assistant <|im_start|>assistant↵open block for the reply 11",
    ]
    assert words(having(turn, "edge")[0]) == "Dropped to fit the budget"
    assert (
        "19 system + 0 history + 16 this message + 11 to open the reply + 16 kept for the reply"
        " = 62 of 80" in words(turn)
    )
    tokens = tokens_of(turn)
    assert "".join(token.text for token in tokens) == "No␣idea.‹end›"
    assert {len(token.findall(".//li")) for token in tokens} == {11}


def test_less_likely_tokens_have_stronger_tints():
    page = body(open_chat(SAMPLES / "chat-v1.willviz").document)
    tints = {token[0].text.strip(): token.get("class").split()[1] for token in tokens_of(page)}
    assert [tints[p] for p in ("97%", "45%", "3.0%")] == ["w100", "w530", "w880"]


def test_a_forced_token_outside_the_top_ten_is_listed_too():
    [forced] = [t for t in tokens_of(body(branching())) if "forced" in t[0].text]
    assert [words(row) for row in forced.findall(".//li")][10] == "\\xa8 <0.01% forced"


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
    labels = {words(each) for row in having(body(document), "gone") for each in row.iter("small")}
    assert labels == {"dropped · not counted"}


@pytest.mark.parametrize("history", [True, False])
def test_counted_turns_are_cut_as_the_whole_history_would_be(history):
    blocks = list(imported(12).history)
    blocks[6:6] = [Block("system", "Has a cat.", kind="memory")]
    settings = replace(SETTINGS, budget=250, history=history)
    document = measured(Chat().extend(blocks), settings)
    assert [scene.display.prompt for scene in scenes(document)] == [
        fit(blocks[: turn.asked], settings, document.token_counts.tokenize_blocks)
        for turn in document.chat.turns
    ]


def test_shown_and_folded_counts_add_up():
    document = measured(imported(40), replace(SETTINGS, budget=600))
    card = body(document).findall(".//article")[-1]
    *_, scene = scenes(document)
    left_out = [
        b for i, b in enumerate(document.chat.history[:-1]) if i not in scene.display.prompt.parts
    ]
    assert len(having(card, "run")) == 2
    assert sums(card) == {
        "sent": scene.display.prompt.tokens,
        "dropped": sum(document.token_counts.part(block).tokens for block in left_out),
    }


def test_a_fold_links_to_the_turns_that_hold_its_first_and_last_blocks():
    document = measured(imported(40), replace(SETTINGS, budget=600))
    page, (*_, scene) = body(document), scenes(document)
    cards = {f"#{card.get('id')}": words(having(card, "seen")[0]) for card in page.iter("article")}
    cut, history = scene.display.prompt.runs[0].start, document.chat.history
    links = [link.get("href") for link in page.findall(".//article")[-1].iter("a")]
    ends = [history[1], history[cut - 1], history[cut + 1], history[-3]]
    assert all(block.text in cards[link] for link, block in zip(links, ends, strict=True))


def test_a_turn_that_cannot_fit_gives_the_numbers():
    document = measured(imported(1), replace(SETTINGS, budget=20))
    assert "and the budget is 20" in words(body(document))


@pytest.mark.parametrize("budget", [6000, 10**6])
def test_size_grows_linearly(budget):
    settings = replace(SETTINGS, budget=budget, system=Block("system", "Long. " * 900))
    sizes = [len(to_handout(measured(imported(n), settings))[0]) for n in (100, 200, 300)]
    assert sizes[2] - sizes[1] < 1.05 * (sizes[1] - sizes[0]) < 100 * 8000


def test_the_work_for_a_turn_does_not_grow_with_the_chat():
    def calls_made(turns):
        document, profile = measured(imported(turns), replace(SETTINGS, budget=600)), Profile()
        profile.runcall(to_handout, document)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls_made(400) < 4.2 * calls_made(100)


def test_a_system_block_at_every_turn_does_not_lengthen_each_card():
    notes = (Block("system", f"Reminder {n}", "imported") for n in range(120))
    chat = Chat().extend(b for pair in zip(imported(60).history, notes, strict=True) for b in pair)
    document = measured(chat, replace(SETTINGS, budget=10**5))
    cards = body(document).findall(".//article")
    assert len(having(cards[-1], "line")) == len(having(cards[30], "line"))
    assert sums(cards[-1])["sent"] == [*scenes(document)][-1].display.prompt.tokens


def test_a_long_system_prompt_is_whole_once_and_shortened_later():
    system = Block("system", "Long. " * 2500 + "The end.")
    document = measured(imported(3), replace(SETTINGS, budget=10**5, system=system))
    assert words(body(document)).count("The end.") == 1
