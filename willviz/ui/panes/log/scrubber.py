"""A drawing along one axis, in which the pointer and the arrow keys pick a place."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.widgets.canvas import explains

_MOST_AT_ONCE = 100  # items; more are drawn a moment later, so that no one frame is long


class Scrubber(QAbstractSlider):
    """A slider over `count` items, numbered from 1. Moving its handle redraws nothing else."""

    def __init__(self, name: str, pick: Callable[[int], None], left: int = 0) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.valueChanged.connect(lambda value: pick(value - 1))
        self._pick, self.left, self.count = pick, left, 0
        self._draw: Callable[[float, float], Sketch] = Sketch
        self._sketch: Sketch | None = None
        self._painted = Sketch(0)
        self.later = QTimer(self, singleShot=True, interval=10)
        self.later.timeout.connect(self._draw_now)

    def show_drawing(self, count: int, draw: Callable[[float, float], Sketch]) -> None:
        self.count, self._draw, self._sketch = count, draw, None
        self.update()

    def show_place(self, item: int, words: str) -> None:
        before = self.handle()
        self.blockSignals(True)
        self.setRange(1, max(1, self.count))
        self.setValue(item + 1)
        self.blockSignals(False)
        self.setPageStep(max(1, self.count // 20))
        self.setAccessibleDescription(words)
        if self.handle() != before:
            self.update(before.united(self.handle()).toAlignedRect().adjusted(-3, 0, 3, 0))

    def sliderChange(self, change: QAbstractSlider.SliderChange) -> None:
        """Qt would paint all of it again. `show_place` repaints only where the handle moved."""

    @property
    def sketch(self) -> Sketch:
        if self._sketch is None:
            self._sketch = self._draw(self.width(), self.height())
            self._sketch.bundle()
        return self._sketch

    @property
    def drawn(self) -> bool:
        return self._sketch is not None

    def _draw_now(self) -> None:
        self._painted = self.sketch
        self.update()

    def x_of(self, item: float) -> float:
        """Where an item begins."""
        return self.left + (self.width() - self.left - 6) * item / max(1, self.count)

    def columns(self, least: float) -> list[range]:
        """The items, in as many runs as can each be `least` pixels wide."""
        runs = max(1, min(self.count, int((self.width() - self.left) / least)))
        spans = (range(n * self.count // runs, (n + 1) * self.count // runs) for n in range(runs))
        return list(filter(None, spans))

    def handle(self) -> QRectF:
        left, right = self.x_of(self.value() - 1), self.x_of(self.value())
        return QRectF(left - 2, 0, right - left + 3, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, handle = theme.current(), Sketch(self.width(), self.height())
        if self.count:
            ink = colours.pointer if self.hasFocus() else colours.ink
            handle.box(self.handle(), "", ink, 3, 2 if self.hasFocus() else 1.5)
        if self._sketch or self.count <= _MOST_AT_ONCE:
            self._painted = self.sketch
        elif not self.later.isActive():
            self.later.start()
        with QPainter(self) as painter:
            self._painted.paint(painter, QRectF(event.rect()))
            handle.paint(painter, QRectF(event.rect()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (hit := self.sketch.hit_at(event.position())) and hit.click:
            hit.click()
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.count and event.buttons() & Qt.MouseButton.LeftButton:
            share = (event.position().x() - self.left) / (self.x_of(self.count) - self.left)
            self._pick(max(0, min(self.count - 1, int(share * self.count))))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sketch = None

    def event(self, event: QEvent) -> bool:
        return explains(self, event, lambda at: self.sketch.hit_at(at)) or super().event(event)
