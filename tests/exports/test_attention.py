"""A page shows the attention that was measured, and says which agent wrote a note."""

import re
from xml.etree import ElementTree

from willviz.app.panes.stack_rows import StackRows
from willviz.app.why.heat_map import attention_at
from willviz.core.units import percent
from willviz.exports.web.fragment import fragment
from willviz.lessons.format import library
from willviz.lessons.rehearsal.tour import tour


def pane(lesson, step, name):
    display = tour(library.find(lesson))[0][step].after.cuts.first
    page = fragment(display, [name]).partition("</style>")[2]
    return display, ElementTree.fromstring(f"<div>{page}")


def test_each_token_has_the_chosen_heads_share():
    display, stack = pane("attention", 2, "stack")
    shares = attention_at(display).weights[display.state.why.head].tolist()
    chips = [each for each in stack.iter("span") if "heated" in each.get("class", "")]
    assert [chip.find("small").text for chip in chips] == [*map(percent, shares)]
    assert f"“␣London” (token 42) {percent(max(shares))}" in " ".join(stack.itertext())


def test_the_open_block_has_its_own_share_and_an_unwritten_reply_has_none():
    display, stack = pane("attention", 1, "stack")
    *_, opening, _, reply = StackRows(display, detailed=True)
    share = attention_at(display).weights.mean((0, 1))[-opening.tokens :].sum()
    assert opening.label == f"{percent(share)} of attention" == "13% of attention"
    assert opening.label in stack.itertext() and "attention" not in reply.label


def test_a_block_that_is_taken_out_is_not_called_a_turn():
    for name in ("chat", "budget"):
        words = " ".join(pane("attention", 4, name)[1].itertext())
        assert "1 block dropped" in words and not re.search("turn (is )?dropped", words)


def test_the_scale_shows_its_break_beside_a_budget_that_is_just_past_it():
    _, budget = pane("documents", 1, "budget")
    ticks = next(each for each in budget.iter("div") if each.get("class") == "ticks")
    assert "".join(ticks[0].itertext()) == "⋯256"


def test_a_note_names_its_agent_and_its_age():
    _, memory = pane("two-agents", 3, "memory")
    assert "by Agent A, 2 days ago · sent by a tool" in " ".join(memory.itertext())
