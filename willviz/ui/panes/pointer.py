"""Points at one thing, with a ring around it."""

from collections.abc import Iterator, Mapping

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.panes.pane import BarePane, Pane
from willviz.ui.widgets.controls import timer
from willviz.ui.widgets.tucked import Tucked

_RING, _GLOW, _BAND = 3, 3, 12
_LOOK_MS = 100  # what it points at can move or grow without telling anyone


class Pointer(QWidget):
    """Lies over its parent, and lets every click through."""

    def __init__(self, parent: QWidget, targets: Mapping[str, QWidget]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._over, self.targets = parent, targets
        self.name = self._revealed = ""
        self._look = timer(self, _LOOK_MS, self._follow, once=False)
        self.hide()

    def point_at(self, name: str, ring: bool = True) -> None:
        """A control that the simple view leaves out comes into view, with or without the ring."""
        if name != self._revealed:
            for each, pointed in ((self._revealed, False), (name, True)):
                for tucked in _tucked_around(self.targets.get(each)):
                    tucked.set_pointed(pointed)
            self._revealed = name
        self.name = name if ring else ""
        if not self.name:
            self._look.stop()
        elif not self._look.isActive():
            self._look.start()
        self._follow()

    @property
    def target(self) -> QWidget | None:
        widget = self.targets.get(self.name)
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


def _tucked_around(target: QWidget | None) -> Iterator[Tucked]:
    """Yields what hides a control, or all of a strip that has nothing else to show."""
    if isinstance(target, BarePane) and not isinstance(target, Pane):
        yield from target.findChildren(Tucked)
    while target:
        if isinstance(target, Tucked):
            yield target
        target = target.parentWidget()
