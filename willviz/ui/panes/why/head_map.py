"""A cell for each attention head: layers across, heads down."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent

from willviz.app.actions.why import ChooseHead
from willviz.core.units import percent
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import SMALL, TINY, Sketch
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch

_LEFT, _BOTTOM = 34, 16
_MOVES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}

Shares = list[list[float]]  # [layer][head]


class HeadMap(Canvas):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__("The attention heads, by layer")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(70)
        self._dispatch = dispatch
        self._shares: Shares = []
        self._head: tuple[int, int] | None = None

    def show_heads(self, shares: Shares, head: tuple[int, int] | None, subject: str) -> None:
        self._shares, self._head = shares, head
        self.show_drawing(partial(self._cells, subject))

    def show_waiting(self, text: str) -> None:
        self._shares = []
        self.show_words(text, SMALL, 260)

    def _cells(self, subject: str, width: float, height: float) -> Sketch:
        sketch, colours, shares = Sketch(width, height), theme.current(), self._shares
        layers, heads, most = len(shares), len(shares[0]), max(map(max, shares)) or 1
        across, down = (width - _LEFT - 2) / layers, min(18, (height - _BOTTOM - 2) / heads)

        def cell(layer: int, head: int) -> QRectF:
            left, top = round(_LEFT + layer * across), round(2 + head * down)
            right, bottom = round(_LEFT + (layer + 1) * across), round(2 + (head + 1) * down)
            return QRectF(left, top, right - left, bottom - top)

        empty = colours.wash(colours.faint, 0.7)
        for layer, row in enumerate(shares):
            for head, share in enumerate(row):
                rect, name = cell(layer, head), f"Layer {layer + 1}, head {head + 1}"
                fill = theme.mix(empty, highlights.AMBER, round(share / most, 2))
                sketch.box(rect.adjusted(0, 0, -1, -1), fill, radius=0)
                choose = partial(self._dispatch, ChooseHead((layer, head)))
                sketch.on(rect, choose, f"{name}: {percent(share)} {subject}", name)
        if self._head and self._head[0] < layers and self._head[1] < heads:
            sketch.box(cell(*self._head).adjusted(-2, -2, 1, 1), "", colours.ink, 2, 2)
        y = cell(0, heads - 1).bottom() + 1
        sketch.text(_LEFT, y, "layer 1", TINY, colours.muted)
        sketch.text(width - 2, y, f"layer {layers}", TINY, colours.muted, "right")
        sketch.text(_LEFT - 5, y / 2 - 7, "head", TINY, colours.muted, "right")
        if y > 50:
            sketch.text(_LEFT - 5, 0, "1", TINY, colours.muted, "right")
            sketch.text(_LEFT - 5, y - 15, str(heads), TINY, colours.muted, "right")
        return sketch

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = _MOVES.get(Qt.Key(event.key()))
        if not (move and self._shares):
            event.ignore()
            return
        layer, head = (self._head[0] + move[0], self._head[1] + move[1]) if self._head else (0, 0)
        self._dispatch(ChooseHead((layer % len(self._shares), head % len(self._shares[0]))))
