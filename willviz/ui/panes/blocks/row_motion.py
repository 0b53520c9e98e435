"""The two short animations of a list: a row that arrives, and a block that falls out."""

from PySide6.QtCore import QEasingCurve, QRect, QRectF, QVariantAnimation
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QTableView

from willviz.ui.drawing.sketch import Sketch

_MS, _SLIDE, _FALL, _TILT = 380, 60, 90, 5  # a duration, two distances, and degrees


class RowMotion(QVariantAnimation):
    """It changes only how a row is painted. The row is in its place from the start."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self._view = view
        self.row: int | None = None
        self.falling: Sketch | None = None
        self.setStartValue(0.0)
        self.setEndValue(1.0)
        self.setDuration(_MS)
        self.valueChanged.connect(self._repaint)
        self.finished.connect(self._end)

    def play(self, row: int, falling: Sketch | None = None) -> None:
        """The row slides in from the model's side, or else `falling` drops out of it."""
        self._end()
        self.row, self.falling = row, falling
        self.setEasingCurve(QEasingCurve.Type.InQuad if falling else QEasingCurve.Type.OutCubic)
        self.start()

    def _end(self) -> None:
        self.stop()
        self._repaint()
        self.row = self.falling = None

    def _repaint(self) -> None:
        if self.row is not None:
            view, top = self._view, self._view.rowViewportPosition(self.row)
            height = self.falling.height + 2 * _FALL if self.falling else view.rowHeight(self.row)
            view.viewport().update(QRect(0, top, view.width(), round(height)))

    def move_arriving(self, painter: QPainter, row: int) -> None:
        if row == self.row and not self.falling:
            painter.setOpacity(0.3 + 0.7 * self.currentValue())
            painter.translate(_SLIDE * (1 - self.currentValue()), 0)

    def paint_falling(self, painter: QPainter) -> None:
        if self.falling and self.row is not None:
            done = self.currentValue()
            painter.setOpacity(1 - done)
            painter.translate(0, self._view.rowViewportPosition(self.row) + _FALL * done)
            painter.rotate(_TILT * done)
            self.falling.paint(painter, QRectF(0, 0, self.falling.width, self.falling.height))
