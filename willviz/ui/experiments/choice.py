"""An entry in the list of experiments."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, Face, Sketch, paragraph


class ExperimentButton(QAbstractButton):
    """Shows an experiment's title and progress. The arrow keys move between entries."""

    def __init__(self, title: str, width: int) -> None:
        super().__init__()
        self.setText(title)
        self.setCheckable(True)
        self.setAutoExclusive(True)
        self._title = paragraph(title, Face(bold=True), width - 22)
        self.setFixedHeight(round(self._title.height) + 30)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.status, self._problem = "", False

    def show_status(self, status: str, problem: bool) -> None:
        if status != self.status:
            self.status, self._problem = status, problem
            self.setAccessibleDescription(status)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, box = theme.current(), QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        sketch, fill = Sketch(self.width()), colours.card if self.isChecked() else colours.faint
        if self.isChecked() or self.underMouse():
            sketch.box(box, fill, colours.user if self.hasFocus() else colours.line, 8)
        if self.isChecked():
            sketch.box(QRectF(7, 10, 3, self.height() - 20), colours.user, radius=1.5)
        ink = colours.legible(colours.cut) if self._problem else colours.muted
        sketch.write(18, 8, self._title, colours.ink)
        sketch.text(18, self.height() - 21, self.status, SMALL, ink)
        with QPainter(self) as painter:
            sketch.paint(painter, box)
