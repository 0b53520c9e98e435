"""The widget that shows one sketch in a fixed space."""

from collections.abc import Callable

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

from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Hit, Sketch, paragraph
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
        self.link_focus = LinkFocus(self, lambda: [(0, 0, self.sketch)])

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

    def show_words(self, text: str, face: Face, widest: int) -> None:
        """Says, in the middle, why there is nothing to draw."""

        def draw(width: float, height: float) -> Sketch:
            sketch, lines = Sketch(width, height), paragraph(text, face, min(width, widest))
            x, y = (width - lines.width) / 2, (height - lines.height) / 2
            sketch.write(x, y, lines, theme.current().muted)
            return sketch

        self.show_drawing(draw)

    @property
    def sketch(self) -> Sketch:
        self._sketch = self._sketch or self._draw(self.width(), self.height())
        return self._sketch

    def words(self) -> list[str]:
        return self.sketch.words

    def hit_at(self, point: QPointF) -> Hit | None:
        return self.sketch.hit_at(point)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sketch.links and self.focusPolicy() == Qt.FocusPolicy.NoFocus:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        with QPainter(self) as painter:
            self.sketch.paint(painter, QRectF(event.rect()))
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
