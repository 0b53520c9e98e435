"""The widget that shows one sketch in a fixed space."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QAccessibleInterface,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from willviz.ui.drawing.sketch import Hit, Sketch
from willviz.ui.widgets.accessibility import AccessibleDrawing, Described
from willviz.ui.widgets.controls import tooltip
from willviz.ui.widgets.link_focus import LinkFocus


def explains(widget: QWidget, event: QEvent, hit_at: Callable[[QPointF], Hit | None]) -> bool:
    """If the event asks for a tooltip, shows that of the hit under the pointer."""
    if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
        return False
    hit = hit_at(QPointF(event.pos()))
    QToolTip.showText(event.globalPos(), tooltip(hit.tip if hit else ""), widget)
    return True


class Canvas(QWidget, Described):
    """To a screen reader it is a chart, with the words of its sketch as its value."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self._draw: Callable[[float, float], Sketch] = Sketch
        self._sketch: Sketch | None = None
        self.link_focus = LinkFocus(self, lambda: ((0, *each) for each in self.placed()))

    def accessible(self) -> QAccessibleInterface:
        return AccessibleDrawing(self)

    def show_drawing(self, draw: Callable[[float, float], Sketch]) -> None:
        """Painting takes a core from the model, so only what has changed is painted."""
        before, self._draw, self._sketch = self._sketch, draw, None
        if before and self.isVisible():
            self._sketch = draw(self.width(), self.height())
            self.update(self._sketch.difference(before).toAlignedRect())
        else:
            self.update()

    def placed(self) -> Iterator[tuple[float, Sketch]]:
        """Yields the top and the sketch of everything in view."""
        self._sketch = self._sketch or self._draw(self.width(), self.height())
        yield 0, self._sketch

    def words(self) -> list[str]:
        return [word for _, sketch in self.placed() for word in sketch.words]

    def hit_at(self, point: QPointF) -> Hit | None:
        hits = (sketch.hit_at(point - QPointF(0, top)) for top, sketch in self.placed())
        return next(filter(None, hits), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for top, sketch in self.placed():
                painter.resetTransform()
                painter.translate(0, round(top))
                sketch.paint(painter, QRectF(event.rect()).translated(0, -top))
                if sketch.links and self.focusPolicy() == Qt.FocusPolicy.NoFocus:
                    self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.link_focus.paint(painter)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.link_focus.reset(event.reason())
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.link_focus.reset()
        super().focusOutEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        stays = self.hasFocus() and self.link_focus.step(forward)
        return stays or super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self.link_focus.press(event))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sketch = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hit = self.hit_at(event.position())
        shape = Qt.CursorShape
        self.setCursor(shape.PointingHandCursor if hit and hit.click else shape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hit = self.hit_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and hit and hit.click:
            hit.click()

    def event(self, event: QEvent) -> bool:
        return explains(self, event, self.hit_at) or super().event(event)
