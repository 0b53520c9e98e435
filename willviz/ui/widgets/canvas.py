"""Widgets that show sketches: one that fills a fixed space, and a scrolling list of them."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessibleInterface,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QScrollBar, QToolTip, QWidget

from willviz.core.prompt.source import Source
from willviz.ui.drawing.rows import Row
from willviz.ui.drawing.sketch import Hit, Sketch
from willviz.ui.widgets.accessibility import AccessibleDrawing, Described
from willviz.ui.widgets.controls import tooltip

_FINE = 1000  # scroll bar units in a row
_BAR = 10


class Canvas(QWidget, Described):
    """To a screen reader it is a chart, with the words of its sketch as its value."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self._draw: Callable[[float, float], Sketch] = Sketch
        self._sketch: Sketch | None = None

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
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            hit = self.hit_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(hit.tip if hit else ""), self)
            return True
        return super().event(event)


class RowList(Canvas):
    """Lays out only the rows in view, so ten thousand cost no more than ten.

    It stays at the bottom as rows come, until the user scrolls away.
    """

    moved = Signal(int)  # Up or Down was pressed
    entered = Signal()
    picked = Signal(str)  # a word was double-clicked

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.rows: Sequence[Row] = ()
        self._pressed = ""
        self._shown: list[tuple[float, Sketch]] = []
        self._draw_row: Callable[[Row, float], Sketch] = lambda _, width: Sketch(width)
        self._sketches: dict[int, Sketch] = {}
        self._top: tuple[int, float] | None = None  # a row, and how much of it is above the edge
        self._bar = QScrollBar(Qt.Orientation.Vertical, self)
        self._bar.setAccessibleName(f"Scroll {name}")
        self._bar.actionTriggered.connect(self._follow_bar)

    def show_rows(
        self, rows: Sequence[Row], draw: Callable[[Row, float], Sketch], streaming: bool = False
    ) -> None:
        """`streaming` says that only the answer's row can have changed."""
        kept = self._sketches.items() if streaming and rows == self.rows else ()
        self._sketches = {index: sketch for index, sketch in kept if rows[index].kind != "answer"}
        self.rows, self._draw_row = rows, draw
        self._scroll_to(self._top)

    def follow(self) -> None:
        self._scroll_to(None)

    def reveal(self, source: Source, y: float = 0) -> None:
        """Scrolls, if need be, so that a place in a block's row is in view."""
        found = (i for i, row in enumerate(self.rows) if row.source == source and row.kind != "cut")
        if (index := next(found, None)) is not None:
            top = next((top for top, i in self._in_view() if i == index), None)
            if top is None or not 0 <= top + y <= self.height() - 24:
                self._scroll_to((index, y - self.height() / 3))

    def sketch(self, index: int) -> Sketch:
        if index not in self._sketches:
            self._sketches[index] = self._draw_row(self.rows[index], max(60, self.width() - _BAR))
        return self._sketches[index]

    def word_at(self, point: QPointF) -> str:
        words = (sketch.word_at(point - QPointF(0, top)) for top, sketch in self.placed())
        return next(filter(None, words), "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self.word_at(event.position())  # a click may move the text
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._pressed and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(self._pressed)
        else:
            self.mousePressEvent(event)

    def row_at(self, y: float) -> Row | None:
        return next(
            (self.rows[i] for top, i in self._in_view() if y < top + self.sketch(i).height), None
        )

    def placed(self) -> Iterator[tuple[float, Sketch]]:
        return ((top, self.sketch(index)) for top, index in self._in_view())

    def _in_view(self) -> Iterator[tuple[float, int]]:
        index, hidden = self._top or self._bottom()
        top = -hidden
        while index < len(self.rows) and top < self.height():
            yield top, index
            top += self.sketch(index).height
            index += 1

    def _bottom(self) -> tuple[int, float]:
        return self._normal(len(self.rows), -self.height())

    def _normal(self, index: int, hidden: float) -> tuple[int, float]:
        index = min(index, len(self.rows))
        while hidden < 0 and index > 0:
            index -= 1
            hidden += self.sketch(index).height
        while index < len(self.rows) and hidden >= self.sketch(index).height:
            hidden -= self.sketch(index).height
            index += 1
        return index, max(0, hidden)

    def _scroll_to(self, top: tuple[int, float] | None) -> None:
        bottom = self._bottom()
        top = top and self._normal(*top)
        self._top = top if top and top < bottom else None
        end = self._units(bottom)
        self._bar.setRange(0, end)
        self._bar.setPageStep(max(1, len(self.rows) * _FINE - end))
        self._bar.setValue(self._units(self._top or bottom))
        self._bar.setVisible(end > 0)
        before, self._shown = self._shown, list(self.placed())
        if [y for y, _ in before] != [y for y, _ in self._shown]:
            self.update()
            return
        for (y, old), (_, new) in zip(before, self._shown, strict=True):
            self.update(new.difference(old).translated(0, y).toAlignedRect())

    def _units(self, place: tuple[int, float]) -> int:
        index, hidden = place
        return index * _FINE + (int(_FINE * hidden / self.sketch(index).height) if hidden else 0)

    def _follow_bar(self) -> None:
        index, share = divmod(self._bar.sliderPosition(), _FINE)
        at_end = self._bar.sliderPosition() >= self._bar.maximum()
        self._scroll_to(None if at_end else (index, self.sketch(index).height * share / _FINE))

    def scroll_by(self, pixels: float) -> None:
        index, hidden = self._top or self._bottom()
        self._scroll_to((index, hidden + pixels))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() / 2))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._bar.setGeometry(self.width() - 9, 0, 9, self.height())
        self.show_rows(self.rows, self._draw_row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Up | Qt.Key.Key_Down:
                self.moved.emit(-1 if event.key() == Qt.Key.Key_Up else 1)
            case Qt.Key.Key_PageUp | Qt.Key.Key_PageDown:
                self.scroll_by(self.height() * (-0.9 if event.key() == Qt.Key.Key_PageUp else 0.9))
            case Qt.Key.Key_Home:
                self._scroll_to((0, 0))
            case Qt.Key.Key_End:
                self.follow()
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                self.entered.emit()
            case _:
                event.ignore()
