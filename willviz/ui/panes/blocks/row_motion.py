"""The two short animations of a list: a row that arrives, and a block that falls out."""

from PySide6.QtCore import QEasingCurve, QRect, QRectF, Qt, QTimeLine
from PySide6.QtGui import QPainter, QPixmap, QTransform
from PySide6.QtWidgets import QTableView

from willviz.ui.drawing.sketch import Sketch
from willviz.ui.widgets.frame_timer import beside_the_model

_MS, _FRAME_MS = 380, 20
_SLIDE, _FALL, _TILT = 60, 90, 3  # two distances, and degrees


class RowMotion(QTimeLine):
    """It changes only how a row is painted. The row is in its place from the start."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(_MS, view)
        self._view = view
        self.row: int | None = None
        self.falling: Sketch | None = None
        self._ghost: QPixmap | None = None
        self._area = QRect()
        self.valueChanged.connect(self._repaint)
        self.finished.connect(self._end)

    def play(self, row: int, falling: Sketch | None = None) -> None:
        """The row slides in from the model's side, or else `falling` drops out of it."""
        self._end()
        self.row, self.falling = row, falling
        self.setEasingCurve(QEasingCurve.Type.InQuad if falling else QEasingCurve.Type.OutCubic)
        self.setUpdateInterval(_FRAME_MS if falling else beside_the_model(2 * _FRAME_MS))
        self.start()
        self._repaint()

    def _end(self) -> None:
        self.stop()
        self.row = self.falling = self._ghost = None
        self._repaint()

    def _repaint(self) -> None:
        """Repaints only where the moving thing was, and where it is now."""
        view, before, self._area = self._view, self._area, QRect()
        if self.row is not None and self.falling:
            ghost = QRectF(0, 0, self.falling.width, self.falling.height)
            self._area = self._fall().mapRect(ghost).toAlignedRect().adjusted(-2, -2, 2, 2)
        elif self.row is not None:
            self._area = view.visualRect(view.model().index(self.row, 0))
        view.viewport().update(before | self._area)

    def _fall(self) -> QTransform:
        done, top = self.currentValue(), self._view.rowViewportPosition(self.row or 0)
        return QTransform.fromTranslate(0, top + _FALL * done).rotate(_TILT * done)

    def move_arriving(self, painter: QPainter, row: int) -> None:
        if row == self.row and not self.falling:
            painter.setOpacity(0.3 + 0.7 * self.currentValue())
            painter.translate(_SLIDE * (1 - self.currentValue()), 0)

    def paint_falling(self, painter: QPainter) -> None:
        if self.falling and self.row is not None:
            self._ghost = self._ghost or _picture(self.falling, painter.deviceTransform().m11())
            painter.setOpacity(1 - self.currentValue())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setTransform(self._fall(), combine=True)
            painter.drawPixmap(0, 0, self._ghost)


def _picture(sketch: Sketch, scale: float) -> QPixmap:
    """Tilted text would need every letter's shape worked out again for each frame."""
    picture = QPixmap(round(sketch.width * scale), round(sketch.height * scale))
    picture.setDevicePixelRatio(scale)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        sketch.paint(painter, QRectF(0, 0, sketch.width, sketch.height))
    return picture
