"""A page shows the attention that was measured, and says which agent wrote a note."""

from xml.etree import ElementTree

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


def test_a_note_names_its_agent():
    _, memory = pane("two-agents", 3, "memory")
    assert "by Agent A · sent by a tool" in " ".join(memory.itertext())
