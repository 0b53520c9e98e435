"""A long recall curve is measured where its shape is decided, and elsewhere on demand."""

import pytest

from willviz.app.actions.conversation import Grow
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.why import MeasureMore, Watch
from willviz.app.panes import plot
from willviz.app.why.curve import curve_at
from willviz.storage import filler
from willviz.ui.panes.budget.chart import BudgetChart
from willviz.why.curve_plan import deciding_cuts


def measured(heights, copies):
    known = [None] * len(heights)
    while owed := [at for at in deciding_cuts(known, copies) if known[at] is None]:
        known[owed[0]] = heights[owed[0]]
    return [at for at, p in enumerate(known) if p is not None]


def test_the_sides_of_a_copy_come_first_and_then_the_ends():
    assert deciding_cuts([None] * 8, [0, 0, 0, 1, 1, 1, 2, 2])[:6] == [6, 5, 3, 2, 7, 0]


def test_a_flat_stretch_is_left_out():
    assert measured([0.0] * 29 + [0.9], [0] * 29 + [1]) == [0, 28, 29]


def test_a_bump_is_found_where_the_fact_is_sent():
    assert measured([0, 0, 0, 0, 0.3, 0.3, 0.5, 0.3, 0.3], [0] * 4 + [1] * 5) == [0, *range(3, 9)]


@pytest.mark.parametrize("at", range(1, 30))
def test_a_step_anywhere_is_found_by_halving(at):
    found = measured([0.0] * at + [0.5] * (30 - at), [0] * 30)
    assert {at - 1, at} <= set(found) and len(found) <= 7


@pytest.fixture
def long(rig):
    rig.say("My name is Ada.").do(Grow(8, filler.exchanges())).say("What is my name?")
    rig.do(Watch("Ada", "You are")).measure()
    return rig


def gaps(rig):
    return [at for at, point in enumerate(curve_at(rig.display).points) if not point]


def test_a_long_curve_has_its_cliff_and_says_how_much_was_measured(long):
    curve = curve_at(long.display)
    assert gaps(long) == list(range(1, 8)) and not plot.is_unfinished(curve)
    assert plot.progress(curve)[0] == "3 of 10 points measured"
    assert plot.cliff(curve).words.endswith("turn 1 is dropped")


def test_letting_go_in_a_gap_measures_that_point(long):
    long.do(Drag(curve_at(long.display).spans[4].low), Release()).run().measure()
    assert gaps(long) == [1, 2, 3, 5, 6, 7]


def test_a_click_measures_one_stretch_and_a_link_all_of_them(long, qtbot):
    long.do(Drag(curve_at(long.display).spans[4].low), Release()).run().measure()
    qtbot.addWidget(chart := BudgetChart(long.do, edit=lambda: None))
    chart.resize(1200, 260)
    chart.show_display(long.display)
    chart.grab()
    hits = chart.recall.sketch.hits
    next(hit for hit in hits if hit.tip.endswith("Click to measure this stretch.")).click()
    long.measure()
    assert gaps(long) == [5, 6, 7]
    next(hit for hit in hits if hit.name == "Measure the rest").click()
    long.measure()
    assert not gaps(long)


def test_the_next_fact_is_not_measured_whole_because_the_last_was(long):
    long.do(MeasureMore(), Watch("Grace", "You are")).measure()
    assert gaps(long)
