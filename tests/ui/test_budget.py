"""The budget's axis, bar and curve."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, QRectF

from tests.app.rig import Rig
from tests.ui.driver import LEFT
from tests.ui.test_why import measured
from willviz.app.actions.conversation import Grow
from willviz.app.actions.navigation import Drag
from willviz.app.actions.options import SetField
from willviz.app.actions.why import Watch
from willviz.app.panes import plot
from willviz.app.panes.axis import Axis
from willviz.app.why.curve import curve_at
from willviz.bench import rig
from willviz.core.blocks import Block
from willviz.core.settings import Settings
from willviz.storage import filler
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.panes.budget.chart import BudgetChart


@pytest.fixture
def short(app):
    return app.say("My name is Priya.", "One.", "What is my name?")


@pytest.mark.parametrize("axis", [Axis(2048, 531), Axis(640, 640), Axis(2**20, 150)])
def test_the_axis_gives_each_budget_its_own_place(axis):
    budgets = (0, 1, axis.knee - 1, axis.knee, (axis.knee + axis.top) // 2, axis.top)
    assert [round(axis.tokens(axis.share(budget))) for budget in budgets] == list(budgets)
    assert axis.share(axis.top) == pytest.approx(1) and 2 <= len(axis.ticks(8)) <= 9


def test_the_first_pull_drops_a_turn_and_the_end_brings_the_whole_budget_back(short):
    budget, mouse = short.window.budget, short.qtbot
    bar, needed = budget.bar, short.display.breakdown.total
    assert bar.x_of(needed) > 0.8 * bar.width() and "of 2,048" in budget.gauge.words()[0]
    assert {"turn 1", "turn 2", "turn 3", "room for the reply"} <= set(bar.words())
    axis, top = bar.axis, round(bar.x_of(2048))
    mouse.mousePress(bar, LEFT, pos=QPoint(top, 20))
    mouse.mouseMove(bar, QPoint(top - 5, 20))
    assert short.display.dropped == [0, 1]
    assert "1 turn dropped" in bar.words() and "turn 1" not in bar.words()
    assert budget.sum.text().startswith(f"{short.display.prompt.tokens} to send + 128 kept")
    mouse.mouseMove(bar, QPoint(10, 20))
    assert bar.axis == axis
    mouse.mouseRelease(bar, LEFT)
    assert short.idle().drag(2048).idle().state.settings.budget == 2048


def test_the_axis_stays_under_the_pointer_while_the_chat_grows(short):
    bar = short.window.budget.bar
    axis = short.drag(300, release=False) and bar.axis
    short.window.turns.add_filler()
    assert short.idle() and bar.axis == axis
    short.qtbot.mouseRelease(bar, LEFT)
    assert short.idle() and bar.axis.knee > axis.knee


@pytest.mark.parametrize("details", [False, True])
def test_the_curve_is_tall_and_names_its_cliff_at_1280_by_720(short, details):
    window, recall = short.window, short.window.budget.recall
    assert f"turn 3 (whole prompt: {short.display.prompt.tokens} tokens)" in recall.words()
    window.dispatch(Watch("Priya"))
    measured(short.command("Details") if details else short).qtbot.wait(50)
    assert window.size().toTuple() == (1280, 720) and window.zoom.page.height() == 720
    columns = [hit.rect for hit in recall.sketch.hits if "Budgets" in hit.tip]
    assert min(column.height() for column in columns) >= 130
    assert recall.geometry().bottom() < window.budget.bar.y()
    assert f"Below {short.display.breakdown.total}, turn 1 is dropped" in recall.words()


def test_the_chart_can_be_drawn_for_a_room(short):
    short.window.dispatch(Watch("Priya"))
    short.qtbot.addWidget(chart := BudgetChart(short.window.dispatch, size=22))
    chart.resize(1200, 420)
    chart.show_display(measured(short).display)
    chart.grab()
    assert "turn 1" in chart.bar.words() and "Edit" not in chart.recall.words()
    assert chart.bar.height() > 1.3 * short.window.budget.bar.height()


def test_thousands_of_turns_on_a_long_axis_are_drawn_in_a_few_labelled_groups(app):
    history = [Block(role, "Hi.") for _ in range(3000) for role in ("user", "assistant")]
    rig.show(app.window, history, Settings())
    app.window.dispatch(SetField("ceiling", 2**20))  # more than the fake engine holds
    bar = app.idle().window.budget.bar
    for budget in (2**20, 30_000):
        app.window.dispatch(Drag(budget))
        pieces = bar.segments
        assert bar.axis.top == 2**20
        assert len(pieces) < 20 and pieces[-1].turns == range(3000, 3001)
        assert (pieces[0].start, pieces[-1].stop) == (0, app.display.prompt.tokens)
        assert all(a.stop == b.start for a, b in pairwise(pieces))
        sent = sum(len(piece.turns) for piece in pieces)
        assert sent == 3000 - app.display.unsent_turns(app.display.prompt) > 50


def test_a_levels_label_with_no_room_is_never_put_beside_another_level(qtbot):
    rig = Rig().say("My name is Priya.").do(Grow(8, filler.exchanges())).say("What is my name?")
    rig.do(Watch("Priya")).measure()
    qtbot.addWidget(chart := BudgetChart(lambda _: None))
    chart.resize(900, 300)
    chart.show()
    chart.show_display(rig.display)
    first, curve = plot.Level(range(1), 0.0, "1%"), curve_at(rig.display)
    for taken, words in (([], ["1%"]), ([QRectF(0, 0, 700, 300)], [])):
        chart.recall._mark_level(sketch := Sketch(900, 250), curve, first, 200, taken, [])
        assert sketch.words == words
