"""Turns: steps through the chat and through one reply, and grows the chat with filler."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider

from willviz.app.actions.conversation import Grow, trailing_filler
from willviz.app.actions.navigation import GoToStep, GoToTurn
from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later, tr, tr_as, tr_count
from willviz.storage import filler
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, Sketch, width_of
from willviz.ui.panes.pane import BarePane, PaneContext
from willviz.ui.widgets.controls import Line, Stretch, button, fill, heading, row
from willviz.ui.widgets.tucked import Tucked

GROWTH = 8  # turns added by the button
_TOKENS_A_FILLER_TURN = 40  # fewer than any has, so the slider's end overflows the budget
_MARGIN, _LABEL = 9, 104  # pixels
_NEXT = Later("next message")


def _filler_turns(count: int) -> str:
    return tr_count("{count:,} filler turn", "{count:,} filler turns", count)


class Track(QAbstractSlider):
    """A slider with a dot for each stop, where there is room for them."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumSize(60, 24)

    def show_value(self, value: int, most: int) -> None:
        self.blockSignals(True)
        self.setRange(0, max(0, most))
        self.setValue(value)
        self.blockSignals(False)
        self.setEnabled(most > 0)

    def x_of(self, value: int) -> float:
        return _MARGIN + (self.width() - 2 * _MARGIN) * value / max(1, self.maximum())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(event.button() == Qt.MouseButton.LeftButton)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - _MARGIN) / (self.width() - 2 * _MARGIN)
            self.setValue(round(share * self.maximum()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        sketch, colours, y = Sketch(self.width()), theme.current(), self.height() / 2
        sketch.box(
            QRectF(_MARGIN, y - 1.5, self.width() - 2 * _MARGIN, 3), colours.line, radius=1.5
        )

        def dot(value: int, radius: float, fill: str, border: str = "") -> None:
            rect = QRectF(self.x_of(value) - radius, y - radius, 2 * radius, 2 * radius)
            sketch.box(rect, fill, border, radius, 2)

        if self.maximum() and self.width() / self.maximum() > 10:
            for value in range(self.maximum() + 1):
                dot(value, 3, colours.marker)
        if self.isEnabled():
            dot(self.value(), 8, colours.ink, colours.user if self.hasFocus() else "")
        with QPainter(self) as painter:
            sketch.paint(painter, QRectF(self.rect()))


class TurnsPane(BarePane):
    """The sliders along the foot. The board puts `grow` where it always shows."""

    def __init__(self, context: PaneContext) -> None:
        super().__init__()
        self._dispatch = dispatch = context.dispatch
        self.turns = Track(tr("Step through the turns: every pane shows that moment"))
        self.tokens = Track(tr("Step through the reply's tokens"))
        self.growth = Track(tr("How many filler turns end the chat"))
        self.turns.valueChanged.connect(lambda turn: dispatch(GoToTurn(turn)))
        self.tokens.valueChanged.connect(lambda step: dispatch(GoToStep(step)))
        self.growth.valueChanged.connect(self._slide)
        self.growth.sliderReleased.connect(self._slide)
        tip = tr("Add {turns} prepared filler turns (Ctrl+G)", turns=GROWTH)
        self.grow = button(tr("Grow the chat"), self.add_filler, "small", tip)
        more = button(tr("Add {turns} turns", turns=GROWTH), self.add_filler, "small", tip)
        self.turn_label, self.token_label, self.growth_label = Line(), Line(), Line()
        layout = row(spacing=4, margins=(4, 8, 0, 0))
        call = phrases.call_place(88, 88, 8)
        for title, track, label, share, longest in (
            (
                heading(tr_as("slider", "Turns"), 13),
                self.turns,
                self.turn_label,
                5,
                (_NEXT(), call),
            ),
            (heading(tr_as("slider", "Tokens"), 13), self.tokens, self.token_label, 3, ()),
            (more, self.growth, self.growth_label, 2, (_filler_turns(888),)),
        ):
            widths = (round(width_of(text, SMALL)) + 2 for text in longest)
            label.setFixedWidth(max([_LABEL, *widths]))
            fill(layout, title, Stretch(track, share), Stretch(label, 0))
        self.sliders = Tucked(layout)
        self.setLayout(row(self.sliders))
        self.targets = {"grow_button": more}
        self._filler = 0

    def add_filler(self) -> None:
        self._dispatch(Grow(self._filler + GROWTH, filler.exchanges()))

    def _slide(self) -> None:
        self._dispatch(Grow(self.growth.value(), filler.exchanges(), self.growth.isSliderDown()))

    def show_display(self, display: DisplayState) -> None:
        turns, steps, turn = len(display.chat.turns), len(display.steps), display.turn
        self.turns.show_value(turns if turn is None else turn, turns)
        self.turn_label.say(_NEXT() if turn is None else phrases.place(display))
        self.tokens.show_value(display.step or 0, steps - 1)
        self.token_label.say(
            tr("{written:,} of {tokens:,}", written=display.written, tokens=steps) if steps else ""
        )
        self._filler = trailing_filler(display.state.chat)
        most = max(self._filler, display.state.ceiling // _TOKENS_A_FILLER_TURN)
        self.growth.show_value(self._filler, most)
        self.growth_label.say(_filler_turns(self._filler) if self._filler else "")
