"""A cell for each attention head: layers across, heads down."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent

from willviz.app.actions.why import ChooseHead
from willviz.core.language import Later, tr, tr_as
from willviz.core.units import percent
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import SMALL, TINY, Sketch, width_of
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch

_LEFT, _BOTTOM = 34, 16
# Translators: {head} is such as "Layer 2, head 5", and {share} is a share of its attention.
_ON_THE_FACT = Later("{head}: {share} on “{fact}”")
# Translators: {head} is such as "Layer 2, head 5", and {share} is a share of its attention.
_PAST_THE_FIRST = Later("{head}: {share} past the first token")
_MOVES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}

Shares = list[list[float]]  # [layer][head]


class HeadMap(Canvas):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(tr("The attention heads, by layer"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(70)
        self._dispatch = dispatch
        self._shares: Shares = []
        self._head: tuple[int, int] | None = None

    def show_heads(self, shares: Shares, head: tuple[int, int] | None, fact: str) -> None:
        """The shares are of the attention on the fact or, with none, past the first token."""
        self._shares, self._head = shares, head
        self.show_drawing(partial(self._cells, fact))

    def show_waiting(self, text: str) -> None:
        self._shares = []
        self.show_words(text, SMALL, 260)

    def _cells(self, fact: str, width: float, height: float) -> Sketch:
        sketch, colours, shares = Sketch(width, height), theme.current(), self._shares
        layers, heads, most = len(shares), len(shares[0]), max(map(max, shares)) or 1
        axis = tr_as("an attention head, on an axis", "head")
        margin = max(_LEFT, width_of(axis, TINY) + 6)
        across, down = (width - margin - 2) / layers, min(18, (height - _BOTTOM - 2) / heads)

        def cell(layer: int, head: int) -> QRectF:
            left, top = round(margin + layer * across), round(2 + head * down)
            right, bottom = round(margin + (layer + 1) * across), round(2 + (head + 1) * down)
            return QRectF(left, top, right - left, bottom - top)

        empty, tip = colours.wash(colours.faint, 0.7), _ON_THE_FACT if fact else _PAST_THE_FIRST
        for layer, row in enumerate(shares):
            for head, share in enumerate(row):
                rect = cell(layer, head)
                name = tr("Layer {layer}, head {head}", layer=layer + 1, head=head + 1)
                fill = theme.mix(empty, highlights.AMBER, round(share / most, 2))
                sketch.box(rect.adjusted(0, 0, -1, -1), fill, radius=0)
                choose = partial(self._dispatch, ChooseHead((layer, head)))
                sketch.on(rect, choose, tip(head=name, share=percent(share), fact=fact), name)
        if self._head and self._head[0] < layers and self._head[1] < heads:
            sketch.box(cell(*self._head).adjusted(-2, -2, 1, 1), "", colours.ink, 2, 2)
        y = cell(0, heads - 1).bottom() + 1
        sketch.text(margin, y, tr("layer {layer}", layer=1), TINY, colours.muted)
        sketch.text(width - 2, y, tr("layer {layer}", layer=layers), TINY, colours.muted, "right")
        sketch.text(margin - 5, y / 2 - 7, axis, TINY, colours.muted, "right")
        if y > 50:
            sketch.text(margin - 5, 0, "1", TINY, colours.muted, "right")
            sketch.text(margin - 5, y - 15, str(heads), TINY, colours.muted, "right")
        return sketch

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = _MOVES.get(Qt.Key(event.key()))
        if not (move and self._shares):
            event.ignore()
            return
        layer, head = (self._head[0] + move[0], self._head[1] + move[1]) if self._head else (0, 0)
        self._dispatch(ChooseHead((layer % len(self._shares), head % len(self._shares[0]))))
