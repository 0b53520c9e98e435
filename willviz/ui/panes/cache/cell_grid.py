"""Draws the cache's cells. They are filled a run at a time: there can be very many."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)

from willviz.app.actions.navigation import SelectPosition
from willviz.app.panes import cache, phrases
from willviz.app.view.cache_cells import Cells
from willviz.app.view.display_state import DisplayState
from willviz.app.why import fact_positions
from willviz.core.language import tr, tr_as
from willviz.core.prompt.prompt import shared_start
from willviz.core.prompt.source import OPEN
from willviz.core.units import visible
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Hit
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.controls import Dispatch

_WIDEST_CELL = 24  # pixels


def coloured_runs(cells: Cells) -> Iterator[tuple[range, str, str]]:
    """Runs of cells with the colours of their edge and centre. Later ones cover earlier ones."""
    colours = theme.current()
    yield range(cells.capacity), colours.faint, colours.faint
    for run, role, making in cache.runs(cells):
        solid = colours.role(role)
        pale = colours.wash(solid, 0.42)
        edge = pale if making in ("reused", "shifted") else solid
        yield run, edge, {"shifted": colours.ink, "generated": colours.card}.get(making, edge)
    for run in filter(None, cells.stale):
        yield run, colours.marker, colours.marker


@lru_cache(maxsize=64)
def _tile(side: int, edge: str, centre: str, card: str) -> QBrush:
    """One cell, with the gap to its right and below it."""
    image = QImage(side, side, QImage.Format.Format_RGB32)
    image.fill(QColor(card))
    solid = side - (side >= 3) - (side >= 10)
    ring = max(1, solid // 3)
    with QPainter(image) as painter:
        painter.fillRect(0, 0, solid, solid, QColor(edge))
        if (dot := solid - 2 * ring) > 0:
            painter.fillRect(ring, ring, dot, dot, QColor(centre))
        else:  # too small for two colours
            painter.fillRect(0, 0, solid, solid, QColor(theme.mix(edge, centre, 0.5)))
    return QBrush(image)


def _picture(cells: Cells, columns: int, side: int, part: range) -> QImage:
    """Draws a part of the cells, which must begin a line."""
    card, above = theme.current().card, part.start // columns
    image = QImage(columns * side, -(-len(part) // columns) * side, QImage.Format.Format_RGB32)
    image.fill(QColor(card))
    with QPainter(image) as painter:
        for run, edge, centre in coloured_runs(cells):
            shown = range(max(run.start, part.start), min(run.stop, part.stop))
            for line, first, count in cache.lines(shown, columns):
                tile = _tile(side, edge, centre, card)
                painter.fillRect(first * side, (line - above) * side, count * side, side, tile)
    return image


class CellGrid(Canvas):
    """With the keyboard, Left and Right select a cell."""

    def __init__(self, dispatch: Dispatch, widest: int = _WIDEST_CELL) -> None:
        super().__init__(tr("The cache's cells"))
        self.setMinimumHeight(40)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._dispatch, self._widest = dispatch, widest
        self.cells: Cells | None = None
        self._selected = range(0)
        self.watched: list[int] = []
        self._look: object = None
        self._shared = 0  # the cells that hold the same tokens as the prompt in view

    def words(self) -> list[str]:
        if not (cells := self.cells) or not cells.held:
            return [cache.EMPTY()]
        use = cells.use
        made = tr(
            "{cells}: {reused:,} reused, {read:,} read, {written:,} written.",
            cells=cache.counted(cells.held),
            reused=use.reused,
            read=use.computed,
            written=use.generated,
        )
        chosen = [self.describe(index) for index in self._selected[:1]]
        return [made, *chosen]

    def show_cells(self, cells: Cells, display: DisplayState) -> None:
        if not display.state.details:
            cells = replace(cells, capacity=cache.zoomed(cells))
        before, self.cells, prompt, position = self.cells, cells, display.prompt, display.position
        cached = cells.call.ids[: cells.held] if cells.call else ()
        self._shared = shared_start(
            cached, display.call.ids if display.call else prompt.first_ids(len(cached))
        )
        start = stop = 0
        if position is not None:
            start, stop = position, position + 1
        elif display.selected is not None and display.selected in prompt.starts:
            start = prompt.starts[display.selected]
            is_open = display.selected == OPEN
            stop = len(cached) if is_open else start + prompt.parts[display.selected].tokens
        call, fact = cells.call, display.state.why.fact
        copies = fact_positions.positions(call.prompt, call, fact) if call else []
        self.watched = [position for position in copies if position < cells.held]
        self._selected = range(start, min(stop, self._shared))
        self._repaint_changes(before or cells, cells)

    def _repaint_changes(self, before: Cells, cells: Cells) -> None:
        """Painting takes a core from the model, so a call paints only the lines that it filled."""
        use, was = cells.use, before.use
        call = (cells.call and cells.call.prompt, use.reused, use.shifted, cells.discarded)
        look = (call, cells.stale, cells.capacity, self.watched, self._selected, theme.current())
        if look != self._look:
            self._look = look
            self.update()
        elif use != was:
            same = use.reused + min(use.computed, was.computed)
            if use.computed == was.computed:
                same += min(use.generated, was.generated)
            top, last = self.cell_rect(same).top(), self.cell_rect(max(use.cells, was.cells))
            self.update(QRectF(0, top, self.width(), last.bottom() - top).toAlignedRect())

    def _grid(self) -> tuple[int, int]:
        """Columns, and a cell's side in device pixels."""
        ratio, capacity = self.devicePixelRatioF(), self.cells.capacity if self.cells else 1
        width, height = int(self.width() * ratio), int(self.height() * ratio)
        side = max(1, int(min(math.sqrt(width * height / capacity), self._widest * ratio)))
        while side > 1 and (width // side) * (height // side) < capacity:
            side -= 1
        return max(1, width // side, -(-capacity // max(1, height))), side

    def cell_rect(self, index: int) -> QRectF:
        columns, side = self._grid()
        size = side / self.devicePixelRatioF()
        return QRectF(index % columns * size, index // columns * size, size, size)

    def _cell_at(self, point: QPointF) -> int:
        columns, side = self._grid()
        size = side / self.devicePixelRatioF()
        return int(point.y() / size) * columns + min(columns - 1, int(point.x() / size))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.cells is None:
            return
        columns, side = self._grid()
        ratio, area = self.devicePixelRatioF(), event.rect()
        top, bottom = int(area.top() * ratio / side), int((area.bottom() + 1) * ratio / side) + 1
        image = _picture(self.cells, columns, side, range(top * columns, bottom * columns))
        width = min(self.width(), image.width() / ratio)
        target = QRectF(0, top * side / ratio, width, image.height() / ratio)
        with QPainter(self) as painter:
            painter.drawImage(target, image)
            for position in self.watched:
                cell = self.cell_rect(position).adjusted(-1, -1, 0, 0)
                painter.fillRect(cell, QColor(theme.current().watch))
            painter.setPen(QPen(QColor(theme.current().ink), 1.5))
            for line, column, count in cache.lines(self._selected, columns):
                first = line * columns + column
                painter.drawRect(self.cell_rect(first) | self.cell_rect(first + count - 1))
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme.current().user), 2))
                painter.drawRect(self.rect().adjusted(1, 1, -1, -1))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in steps and self._shared:
            index = self._selected[0] + steps[event.key()] if self._selected else 0
            self._dispatch(SelectPosition(index % self._shared))
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._cell_at(event.position())) < self._shared:
            self._dispatch(SelectPosition(index))

    def describe(self, index: int) -> str:
        cells = self.cells
        if cells is None or cells.call is None or index not in range(cells.held):
            return tr("An empty cell")
        call, use = cells.call, cells.use
        source, offset = call.prompt.locate(index)
        part = call.prompt.parts[source]
        step = offset - part.tokens
        piece = part.pieces[offset] if step < 0 else call.steps[step].chosen.piece
        ends = (
            (use.reused - use.shifted, tr_as("of a cell", "reused")),
            (
                use.reused,
                tr_as("of a cell", "shifted: read while text that is now dropped was in view"),
            ),
            (use.reused + use.computed, tr_as("of a cell", "read")),
        )
        how = next((word for end, word in ends if index < end), tr_as("of a cell", "written"))
        return tr(
            "Cell {number:,}: “{token}”, {role} block, {how_filled}",
            number=index + 1,
            token=visible(piece),
            role=phrases.role_name(part.block.role),
            how_filled=how,
        )

    def hit_at(self, point: QPointF) -> Hit:
        index = self._cell_at(point)
        return Hit(self.cell_rect(index), None, self.describe(index))
