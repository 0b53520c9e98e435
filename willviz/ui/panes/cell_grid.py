"""Draws the cache's cells. Numpy builds the picture: there can be a hundred thousand of them."""

import math

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from willviz.app.cells import Cells
from willviz.app.exploring import SelectPosition
from willviz.app.moment import Moment
from willviz.core.prompt import OPEN, shared_start
from willviz.core.units import visible
from willviz.ui import theme
from willviz.ui.widgets import Dispatch, tooltip

Colours = NDArray[np.uint32]  # [cell]


def _rgb(colour: str) -> int:
    return 0xFF000000 | int(colour[1:], 16)


def cell_colours(cells: Cells) -> tuple[Colours, Colours]:
    """Each cell's edge and its centre."""
    colours, call = theme.current(), cells.call
    edges = np.full(cells.capacity, _rgb(colours.faint), np.uint32)
    if call is None or cells.discarded:
        return edges, edges
    use = cells.use
    for source, start in call.prompt.starts.items():
        part = call.prompt.parts[source]
        stop = use.cells if source == OPEN else min(use.cells, start + part.tokens)
        role = colours.of(part.block)
        edges[start:stop] = _rgb(role)
        edges[start : min(stop, use.reused)] = _rgb(colours.wash(role, 0.42))
    centres = edges.copy()
    centres[use.reused + use.computed : use.cells] = _rgb(colours.card)
    if cells.reusable is not None:
        edges[cells.reusable : use.cells] = centres[cells.reusable : use.cells] = _rgb(
            colours.marker
        )
    return edges, centres


class CellGrid(QWidget):
    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__()
        self.setAccessibleName("The cache's cells")
        self.setMinimumHeight(40)
        self._dispatch = dispatch
        self.cells: Cells | None = None
        self._selected = range(0)
        self._shared = 0  # the cells that hold the same tokens as the prompt in view

    def show_cells(self, cells: Cells, moment: Moment) -> None:
        self.cells, prompt, position = cells, moment.prompt, moment.position
        held = cells.call.ids[: cells.held] if cells.call else ()
        self._shared = shared_start(held, moment.call.ids if moment.call else prompt.ids)
        start = stop = 0
        if position is not None:
            start, stop = position, position + 1
        elif moment.selected is not None and moment.selected in prompt.starts:
            start = prompt.starts[moment.selected]
            stop = (
                len(held)
                if moment.selected == OPEN
                else start + prompt.parts[moment.selected].tokens
            )
        self._selected = range(start, min(stop, self._shared))
        self.update()

    def _grid(self) -> tuple[int, int]:
        """Columns, and a cell's side in device pixels."""
        ratio, capacity = self.devicePixelRatioF(), self.cells.capacity if self.cells else 1
        width, height = int(self.width() * ratio), int(self.height() * ratio)
        side = max(1, int(math.sqrt(width * height / capacity)))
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
        (columns, side), card = self._grid(), _rgb(theme.current().card)
        rows = -(-self.cells.capacity // columns)
        edges, centres = (
            np.pad(layer, (0, rows * columns - len(layer)), constant_values=card).reshape(
                rows, 1, columns, 1
            )
            for layer in cell_colours(self.cells)
        )
        pixels = np.full((rows, side, columns, side), card, np.uint32)
        solid = side - (side >= 3) - (side >= 10)
        ring = max(1, solid // 3)
        pixels[:, :solid, :, :solid] = edges
        pixels[:, ring : solid - ring, :, ring : solid - ring] = centres
        image = QImage(pixels.data, columns * side, rows * side, QImage.Format.Format_RGB32)
        ratio = self.devicePixelRatioF()
        target = QRectF(0, 0, min(self.width(), image.width() / ratio), image.height() / ratio)
        with QPainter(self) as painter:
            painter.drawImage(target, image)
            painter.setPen(QPen(QColor(theme.current().ink), 1.5))
            for line in range(self._selected.start // columns, -(-self._selected.stop // columns)):
                first = max(self._selected.start, line * columns)
                last = min(self._selected.stop, (line + 1) * columns) - 1
                if first <= last:
                    painter.drawRect(self.cell_rect(first) | self.cell_rect(last))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._cell_at(event.position())) < self._shared:
            self._dispatch(SelectPosition(index))

    def describe(self, index: int) -> str:
        cells = self.cells
        if cells is None or cells.call is None or index >= cells.held:
            return "An empty cell"
        call, use = cells.call, cells.use
        source, offset = call.prompt.locate(index)
        part = call.prompt.parts[source]
        piece = (
            part.pieces[offset]
            if offset < part.tokens
            else call.steps[offset - part.tokens].chosen.piece
        )
        how = (
            "reused"
            if index < use.reused
            else "computed"
            if index < use.reused + use.computed
            else "generated"
        )
        return f"Cell {index + 1:,}: “{visible(piece)}”, {part.block.role} block, {how}"

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            text = self.describe(self._cell_at(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)
