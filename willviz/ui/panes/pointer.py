"""Points at one thing, with a ring around it."""

from collections.abc import Mapping

from PySide6.QtCore import QPoint, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.panes.pane import Pane

_RING, _GLOW, _BAND = 3, 3, 12
_LOOK_MS = 100  # what it points at can move or grow without telling anyone


class Pointer(QWidget):
    """Lies over its parent, and lets every click through."""

    def __init__(self, parent: QWidget, targets: Mapping[str, QWidget]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._over, self.targets = parent, targets
        self.name = ""
        self._look = QTimer(self, interval=_LOOK_MS)
        self._look.timeout.connect(self._follow)
        self.hide()

    def point_at(self, name: str) -> None:
        self.name = name
        if not name:
            self._look.stop()
        elif not self._look.isActive():
            self._look.start()
        self._follow()

    @property
    def target(self) -> QWidget | None:
        """What hasn't appeared yet, such as the recall curve, is stood in for by its pane."""
        widget = self.targets.get(self.name)
        if widget and widget.isHidden() and isinstance(widget.parentWidget(), Pane):
            widget = widget.parentWidget()
        return widget if widget and widget.isVisibleTo(self._over) else None

    def _follow(self) -> None:
        if (widget := self.target) is None:
            self.hide()
            return
        margin = _GLOW + (1 if isinstance(widget, Pane) else _RING + 1)
        around = QRect(widget.mapTo(self._over, QPoint()), widget.size())
        around.adjust(-margin, -margin, margin, margin)
        if around != self.geometry() or self.isHidden():
            self.setGeometry(around)
            # Only the ring is ours, so a pane that repaints inside it doesn't repaint this too.
            hole = self.rect().adjusted(_BAND, _BAND, -_BAND, -_BAND)
            self.setMask(QRegion(self.rect()) - QRegion(hole if hole.isValid() else QRect()))
            self.raise_()
            self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        sketch, colour = Sketch(self.width()), theme.current().pointer
        whole = QRectF(self.rect())
        sketch.box(whole, "", f"#38{colour[1:]}", 14, _GLOW + 1)
        sketch.box(whole.adjusted(_GLOW, _GLOW, -_GLOW, -_GLOW), "", colour, 11, _RING)
        with QPainter(self) as painter:
            sketch.paint(painter, QRectF(self.rect()))
