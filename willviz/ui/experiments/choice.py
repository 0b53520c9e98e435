"""An entry in the list of experiments."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton

from willviz.ui.drawing import theme


class ExperimentButton(QAbstractButton):
    """Shows an experiment's title and progress. The arrow keys move between entries."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.setText(title)
        self.setCheckable(True)
        self.setAutoExclusive(True)
        self.setFixedHeight(46)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.status, self._problem = "", False

    def show_status(self, status: str, problem: bool) -> None:
        if status != self.status:
            self.status, self._problem = status, problem
            self.setAccessibleDescription(status)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, box = theme.current(), QRectF(self.rect()).adjusted(1, 1, -1, -1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.isChecked() or self.underMouse():
                painter.setBrush(QColor(colours.card if self.isChecked() else colours.faint))
                painter.setPen(QPen(QColor(colours.user if self.hasFocus() else colours.line)))
                painter.drawRoundedRect(box, 8, 8)
            if self.isChecked():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.user))
                painter.drawRoundedRect(QRectF(7, 10, 3, self.height() - 20), 1.5, 1.5)
            painter.setFont(theme.font(13, bold=True))
            painter.setPen(QColor(colours.ink))
            painter.drawText(18, 20, self.text())
            painter.setFont(theme.font(12))
            painter.setPen(QColor(colours.legible(colours.cut) if self._problem else colours.muted))
            painter.drawText(18, 36, self.status)
