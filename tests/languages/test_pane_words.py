"""The stack, the budget, the cache, the next token, the notes and their figures, translated."""

from dataclasses import replace

import pytest
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from tests.app.documents import GUIDE
from tests.app.rig import Rig
from tests.languages.on_screen import misfits, untranslated
from tests.ui.conftest import launch  # noqa: F401
from tests.ui.test_stack_extras import calling, plant
from tests.ui.test_why import measured
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.conversation import Grow, Stop
from willviz.app.actions.navigation import Drag, Release, Select
from willviz.app.actions.options import SetCeiling, ShowDetails, Switch
from willviz.app.actions.why import Watch
from willviz.app.panes import budget, plot, stack
from willviz.app.panes.phrases import excerpt, shortened
from willviz.app.panes.stack_rows import StackRows
from willviz.app.state import Spot
from willviz.core.language import ENGLISH, Numerals, speaking
from willviz.storage import filler
from willviz.ui.figures import layouts
from willviz.ui.figures.figure import PAGE

NOTE = "The lake is cold"
PANES = ("stack", "budget", "cache", "next_token", "memory", "turns")


class Page(QWidget):
    """A figure, as a widget whose text can be checked."""

    def __init__(self, figure):
        super().__init__()
        self._figure = figure
        self.setFixedSize(PAGE)

    def paintEvent(self, event):
        with QPainter(self) as painter:
            self._figure.draw(painter)


def theirs(app):
    """All that the user, the model and its template wrote."""
    prompt = app.display.prompt
    extras = [extra.block.text for extra in prompt.extras]
    return [
        *app.texts,
        *extras,
        prompt.text,
        GUIDE.name,
        NOTE,
        "Fake im start end",
        "word wor wo ord rd",
    ]


def faults(app, moment):
    found = []
    for details in (True, False):
        app.window.dispatch(ShowDetails(details))
        app.until(lambda wanted=details: app.state.details == wanted).qtbot.wait(350)
        board = app.window.board
        size = board.stack.summary
        assert size.fontMetrics().horizontalAdvance(size.text()) <= size.width()
        for part in filter(QWidget.isVisible, [board.band, *map(board.named.get, PANES)]):
            cut = [fault for fault in misfits(part) if "“…" not in fault]  # a quotation's own dots
            each = cut + untranslated(part, *theirs(app))
            found += [f"{moment}, details {details}: {fault}" for fault in each]
    return found


def do(app, *actions):
    for action in actions:
        app.window.dispatch(action)
    return app.idle()


def test_the_panes_are_translated_and_fit(pseudo, launch):  # noqa: F811
    app = launch().idle()
    found = faults(app, "empty")
    app.say("My name is Priya.").send("Answer slowly").until(lambda: app.display.steps)
    found += faults(app, "writing")
    do(app, Stop(), Grow(8, filler.exchanges())).say("What is my name?")
    measured(do(app, Drag(700), Release(), Watch("Priya")))
    found += faults(app, "cut")
    do(app, Watch(""), Switch("policy", "summary")).say("What is my name?")
    found += faults(app, "summary")
    do(app, Switch("policy", "oldest"), Attach(replace(GUIDE, text=GUIDE.text * 12)))
    found += faults(app, "overflowing")
    do(app, SendInPassages(True), Switch("memory", "recall"), SetCeiling(4096))
    plant(app, NOTE).say("Where is the lake?")
    found += faults(app, "retrieved")
    do(app, Attach(None), Switch("memory", "off"), Switch("tools", True))
    do(app.say(calling("calculator", "6 * 7")), Select(Spot(len(app.texts) - 2)))
    found += faults(app, "tools")
    assert found == [], "\n".join(found)


def test_every_figure_is_translated_and_fits(pseudo, launch, qtbot):  # noqa: F811
    app = launch().idle().say("My name is Priya.")
    do(app, Grow(8, filler.exchanges()), Switch("memory", "all"))
    plant(app, NOTE).say("What is my name?")
    measured(do(app, Drag(700), Release(), Watch("Priya")))
    found = []
    for pane in filter(QWidget.isVisible, app.window.board.panes):
        figure = layouts.of_pane(app.window.board, pane, app.display)
        qtbot.addWidget(page := Page(figure))
        page.show()
        # The places of the text in a widget that is painted into another can't be compared.
        found += [fault for fault in misfits(page) if "overlapping" not in fault]
        found += untranslated(page, *theirs(app), "private note hidden")
    assert found == [], "\n".join(found)


def test_every_number_has_the_languages_signs():
    rig = Rig().do(Grow(12, filler.exchanges())).say("What is my name?")
    with speaking(replace(ENGLISH, numerals=Numerals(".", ",", " %", str))):
        display = rig.display
        total = f"{display.prompt.tokens:_}".replace("_", ".")
        assert "." in total and stack.size(display) == f"{total} tokens"
        assert [row.figure for row in StackRows(display) if row.place.kind == "total"] == [total]
        assert str(budget.in_brief(display)).startswith(f"{total} sent + 128 ")
        assert str(display.breakdown).endswith(" of 2.048")
        assert [*map(plot.tick, (0, 0.005, 0.025, 0.3))] == ["0", "0,5 %", "2,5 %", "30 %"]


@pytest.mark.parametrize(
    ("text", "most", "short"),
    [
        ("我的名字是王小明，我住在北京。", 12, "我的名字是王…"),
        ("OK 我的名字是王小明", 12, "OK 我的名字…"),
        ("我的名字是Priyanka和小明", 14, "我的名字是…"),
        ("我的名字", 8, "我的名字"),
        ("My name is Priyanka", 14, "My name is…"),
    ],
)
def test_chinese_is_cut_to_the_same_room_and_no_word_is_split(text, most, short):
    assert shortened(text, most) == short


def test_an_excerpt_of_chinese_keeps_the_words_before_the_fact():
    text = "今天天气很好。" * 9 + "我的名字是 Priya，" + "请你记住。" * 9
    assert excerpt(text, 24, "Priya") == "…我的名字是 Priya，请你记住。…"
