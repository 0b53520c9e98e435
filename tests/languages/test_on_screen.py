"""The checks that the other tests of languages rely on do catch what they are meant to."""

import pyqtgraph as pg
import pytest
from PySide6.QtWidgets import QComboBox, QMenu, QTreeWidget, QTreeWidgetItem

from tests.languages.on_screen import misfits, untranslated
from tests.pseudo_language import disguised
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import BODY, Sketch, elide, paragraph
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Line, Text, button, column, holder
from willviz.ui.widgets.text_boxes import line_edit

LONG = disguised("These are a good many words of our own")


@pytest.fixture
def shown(qtbot, pseudo):
    theme.apply("light")

    def show(*widgets, width=400):
        qtbot.addWidget(page := holder(column(*widgets)))
        page.setFixedWidth(width)
        page.show()
        return page

    return show


def drawing(draw):
    def sketch_of(width, height):
        draw(sketch := Sketch(width, height))
        return sketch

    canvas = Canvas("")
    canvas.setMinimumHeight(40)
    canvas.show_drawing(sketch_of)
    return canvas


def table(heading, cell):
    made = QTreeWidget()
    made.setHeaderLabels([heading])
    made.addTopLevelItem(QTreeWidgetItem([cell]))
    return made


def everything(say):
    def draw(sketch):
        sketch.on(sketch.text(0, 0, say("painted"), BODY, "#000"), None, say("hover"))
        sketch.write(0, 20, paragraph(say("prose"), BODY, 200), "#000")

    choice, plot = QComboBox(), pg.PlotWidget()
    choice.addItems([say("first"), say("second")])
    plot.setLabel("left", say("axis"))
    plot.getAxis("bottom").setTicks([[(0, say("tick"))]])
    QMenu(choice).addAction(say("command"))
    return [
        Text(say("label")),
        Line(say("line")),
        button(say("button"), print, tip=say("tip")),
        line_edit(say("name"), say("hint")),
        table(say("heading"), say("cell")),
        drawing(draw),
        choice,
        plot,
    ]


def test_english_is_found_wherever_it_is_shown(shown):
    said = []
    page = shown(*everything(lambda word: said.append(word) or word))
    found = " ".join(untranslated(page))
    assert [word for word in said if f"{word} in" not in found] == []
    assert untranslated(page, *said) == []


def test_translated_text_with_room_passes(shown):
    page = shown(*everything(disguised), Line("My name is Priya and " * 9), width=300)
    page.resize(300, 700)
    assert untranslated(page, "My name is Priya and") == misfits(page) == []


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: button(LONG, print), "clipped"),
        (lambda: Line(LONG), "elided"),
        (lambda: table("", LONG), "elided"),
        (lambda: line_edit("", LONG), "elided"),
        (lambda: drawing(lambda s: s.text(0, 0, LONG, BODY, "#000")), "clipped"),
        (lambda: drawing(lambda s: s.text(0, 0, elide(LONG, BODY, 90), BODY, "#000")), "elided"),
        (lambda: drawing(lambda s: s.write(0, 0, paragraph(LONG, BODY, 40), "#000")), "clipped"),
        (lambda: drawing(lambda s: [s.text(9, 0, t, BODY, "#000") for t in ("áá", "éé")]), "overl"),
    ],
)
def test_text_without_room_is_found(shown, make, fault):
    assert fault in " ".join(misfits(shown(make(), width=150)))


def test_an_overlap_of_half_a_letter_is_found(shown):
    def draw(sketch):
        sketch.text(sketch.text(0, 0, "áá", BODY, "#000").right() - 3, 0, "éé", BODY, "#000")

    assert "overlapping" in misfits(shown(drawing(draw)))[0]


def test_a_window_larger_than_the_screen_is_found(shown):
    assert "too large" in misfits(shown(Text(LONG), width=1300))[0]
