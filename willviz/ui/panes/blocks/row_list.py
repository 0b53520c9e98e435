"""Qt's item view of the chat's or the stack's rows, each of which is painted from a sketch."""

import math
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleEvent,
    QAccessibleInterface,
    QFocusEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QScrollBar,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from willviz.app.panes.rows import Row
from willviz.core.language import tr
from willviz.core.prompt.source import Source
from willviz.ui.drawing.sketch import Hit, Sketch
from willviz.ui.panes.blocks.row_model import AccessibleList, Basis, Draw, Index, RowModel
from willviz.ui.panes.blocks.row_motion import RowMotion
from willviz.ui.panes.blocks.text_selection import Caret, TextSelection, caret_at, word_at
from willviz.ui.widgets.accessibility import Described
from willviz.ui.widgets.canvas import explains
from willviz.ui.widgets.controls import ENTER
from willviz.ui.widgets.link_focus import LinkFocus, Placed

_LEFT = Qt.MouseButton.LeftButton
_GUESSED_HEIGHT = 40  # of a row that has never been in view
_ABOVE_WORDS = 24  # pixels
_MOST_COPIED = 2000  # rows, since each must be laid out


class RowDelegate(QStyledItemDelegate):
    def __init__(self, view: "RowList") -> None:
        super().__init__(view)
        self._view = view
        self.area = QRectF()  # the part of the viewport that is being painted

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, row, top = self._view, index.row(), option.rect.top()
        sketch = view.items.sketch(row)
        painter.save()
        painter.translate(0, top)
        view.motion.move_arriving(painter, row)
        sketch.paint(painter, self.area.translated(0, -top))
        if view.selection:
            view.selection.paint(painter, row, sketch)
        painter.restore()


class RowList(QTableView, Described):
    """It stays at the bottom as rows come, until the user scrolls away.

    It is a table of one column, because Qt's list view would ask for the height of every row.
    """

    moved = Signal(int)  # Up or Down was pressed
    entered = Signal()
    picked = Signal(str)  # a word was double-clicked
    settled = Signal()  # the rows in view have their places

    def __init__(self, name: str) -> None:
        super().__init__()
        self.items, self._delegate = RowModel(self), RowDelegate(self)
        self.motion = RowMotion(self)
        self.link_focus = LinkFocus(self.viewport(), self._in_view)
        self.selection: TextSelection | None = None
        self._press: tuple[QPointF, Caret] | None = None
        self._pressed_word = ""
        self.following, self._settling = True, False
        self._shown: list[tuple[float, Sketch]] = []
        self.setObjectName("rows")
        self.setAccessibleName(name)
        self.setModel(self.items)
        self.setItemDelegate(self._delegate)
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)  # the app's state has the selection
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # one width for text
        self.setMinimumSize(60, 20)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(_GUESSED_HEIGHT)
        self._bar = self.verticalScrollBar()
        self._bar.setAccessibleName(tr("Scroll {name}", name=name))
        self._bar.setSingleStep(20)
        self._bar.valueChanged.connect(self._scrolled)

    def accessible(self) -> QAccessibleInterface:
        return AccessibleList(self.items)

    @property
    def rows(self) -> Sequence[Row]:
        return self.items.rows

    def show_rows(
        self,
        rows: Sequence[Row],
        draw: Draw,
        streaming: bool = False,
        basis: Basis = lambda _: None,
    ) -> None:
        """`streaming` says that only the answer's row can have changed."""
        items, same = self.items, rows == self.rows
        before, self._settling = items.sketches if streaming and same else {}, True
        items.draw_with(draw, basis)
        items.sketches = {at: sketch for at, sketch in before.items() if rows[at].kind != "answer"}
        if not same:
            self._select(None)
            items.set_rows(rows)
        self._settle((0, 0) if self._greets and not same else None)

    @property
    def _greets(self) -> bool:
        """A welcome is read from its top, however little room it has."""
        return bool(self.rows) and self.rows[0].kind == "welcome"

    def index_of(self, source: Source | None) -> int | None:
        rows = enumerate(self.rows if source is not None else ())
        return next((i for i, row in rows if row.source == source and row.is_block), None)

    def scroll_to(self, source: Source | None) -> None:
        """Scrolls to a block's row if its top is out of view."""
        index, room = self.index_of(source), self.viewport().height()
        if index is not None and not 0 <= self.rowViewportPosition(index) <= room - 24:
            self.following = False
            self._settle((index, room // 3))

    def bring_up(self, source: Source) -> None:
        """Scrolls a block's row to near the top, so that all of a tall one shows."""
        if (index := self.index_of(source)) is not None:
            self.following = False
            self._settle((index, _ABOVE_WORDS))

    def scroll_to_words(self, source: Source, words: str) -> None:
        """Scrolls to some words of a block, which may be far down it, unless they are in view."""
        if (index := self.index_of(source)) is None:
            return
        for corner, text in self.items.sketch(index).prose:
            if words and (at := text.text.find(words)) >= 0:
                lines = text.rects(at, at + len(words))
                top, bottom = round(corner.y() + lines[0].top()), corner.y() + lines[-1].bottom()
                if not -top <= self.rowViewportPosition(index) <= self.viewport().height() - bottom:
                    self.following = False
                    self._settle((index, _ABOVE_WORDS - top))
                return
        self.scroll_to(source)

    def reveal(self, source: Source | None) -> None:
        """Shows the selected block, and has a screen reader say it."""
        self.scroll_to(source)
        if self.hasFocus() and (index := self.index_of(source)) is not None:
            event = QAccessibleEvent(self.items.item(index), QAccessible.Event.Focus)
            QAccessible.updateAccessibility(event)

    def _scrolled(self, value: int) -> None:
        if not self._settling:
            self.following = value >= self._bar.maximum()
            self._settle()

    def _settle(self, anchor: tuple[int, int] | None = None) -> None:
        """Gives the rows in view their true heights. `anchor` is a row, and where its top stays."""
        self._settling, room, count = True, self.viewport().height(), len(self.rows)
        if follows := self.following and not self._greets:
            anchor = count, room
        elif anchor is None:
            known = (i for i in self._span() if i in self.items.sketches)
            index = next(known, self._span().start)
            anchor = index, self.rowViewportPosition(index)
        index, top = anchor
        below = self._measure(range(index, count), room - top)
        above = self._measure(range(index - 1, -1, -1), max(top, room - below))
        self._measure(range(index, count), room - min(top, above))
        self.updateGeometries()
        start = self.verticalHeader().sectionPosition(index) - top
        self._bar.setValue(self._bar.maximum() if follows else start)
        self._bar.setEnabled(self._bar.maximum() > 0)
        self.following = self._greets or self._bar.value() >= self._bar.maximum()
        self._settling = False
        self._repaint_changes()
        self.settled.emit()

    def _measure(self, indices: range, room: int) -> int:
        """Sets the heights of rows until they fill the room, and returns what they take."""
        taken = 0
        for index in indices:
            if taken >= room:
                break
            taken += (height := max(1, math.ceil(self.items.sketch(index).height)))
            self.setRowHeight(index, height)
        return taken

    def _repaint_changes(self) -> None:
        """Painting takes a core from the model, so only what has changed is painted."""
        before, self._shown = self._shown, list(self.placed())
        if [y for y, _ in before] != [y for y, _ in self._shown] or self.link_focus.visible:
            self.viewport().update()
            return
        for (y, old), (_, new) in zip(before, self._shown, strict=True):
            self.viewport().update(new.difference(old).translated(0, y).toAlignedRect())

    def _span(self) -> range:
        last = self.rowAt(self.viewport().height() - 1)
        return range(max(0, self.rowAt(0)), len(self.rows) if last < 0 else last + 1)

    def _in_view(self) -> Placed:
        return ((i, self.rowViewportPosition(i), self.items.sketch(i)) for i in self._span())

    def placed(self) -> Iterator[tuple[float, Sketch]]:
        """Yields the top and the sketch of each row in view."""
        return ((top, sketch) for _, top, sketch in self._in_view())

    def words(self) -> list[str]:
        return [word for _, sketch in self.placed() for word in sketch.words]

    def _under(self, point: QPointF) -> tuple[int, Sketch, QPointF]:
        """Returns the row nearest to a point, its sketch, and the point within that."""
        if not self.rows:
            return 0, Sketch(0), point
        index = self.rowAt(round(point.y()))
        index = index if index >= 0 else 0 if point.y() < 0 else len(self.rows) - 1
        return index, self.items.sketch(index), point - QPointF(0, self.rowViewportPosition(index))

    def hit_at(self, point: QPointF) -> Hit | None:
        _, sketch, inside = self._under(point)
        return sketch.hit_at(inside)

    def word_at(self, point: QPointF) -> str:
        return word_at(*self._under(point)[1:])

    def row_at(self, point: QPoint) -> Row | None:
        return self.rows[index] if (index := self.rowAt(point.y())) >= 0 else None

    def selected_text(self) -> str:
        """Returns the text that the mouse selected, or else that of the selected block."""
        if selection := self.selection:
            rows = range(selection.start.row, selection.stop.row + 1)[:_MOST_COPIED]
            return "\n".join(x for i in rows for x in selection.lines(i, self.items.sketch(i)))
        current = self.items.current
        return "" if current is None else self.items.sketch(current).value

    def copy(self) -> None:
        if text := self.selected_text():
            QGuiApplication.clipboard().setText(text)

    def _select(self, selection: TextSelection | None) -> None:
        if selection != self.selection:
            self.selection = selection
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._delegate.area = QRectF(event.rect())
        super().paintEvent(event)
        if self.link_focus.visible or self.motion.falling:
            with QPainter(self.viewport()) as painter:
                self.link_focus.paint(painter)
                self.motion.paint_falling(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._settling = True
        super().resizeEvent(event)
        self.show_rows(self.rows, self.items.draw)

    def viewportEvent(self, event: QEvent) -> bool:
        return explains(self, event, self.hit_at) or super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == _LEFT:
            self._select(None)
            self.link_focus.reset()
            self._press = event.position(), caret_at(*self._under(event.position()))
            self._pressed_word = self.word_at(event.position())  # a click may move the text

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, shape = event.position(), Qt.CursorShape
        if not self._press:
            hit, text = self.hit_at(point), self.word_at(point)
            other = shape.PointingHandCursor if hit and hit.click else shape.ArrowCursor
            self.viewport().setCursor(
                shape.IBeamCursor if text and not (hit and hit.tip) else other
            )
            return
        start, anchor = self._press
        if self.selection or (point - start).manhattanLength() >= QApplication.startDragDistance():
            self._scroll_to_show(point.y(), point.y())
            caret = caret_at(*self._under(point))
            self._select(TextSelection(*sorted((anchor, caret))) if caret != anchor else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, self._press = self._press, None
        if press and not self.selection and (hit := self.hit_at(press[0])) and hit.click:
            hit.click()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._pressed_word and event.button() == _LEFT:
            self.picked.emit(self._pressed_word)
        else:
            self.mousePressEvent(event)

    def _scroll_to_show(self, top: float, bottom: float) -> None:
        beyond = min(0, top) or max(0, bottom - self.viewport().height())
        self._bar.setValue(self._bar.value() + round(beyond))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.link_focus.reset(event.reason())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.link_focus.reset()

    def focusNextPrevChild(self, forward: bool) -> bool:
        if self.hasFocus() and self.link_focus.step(forward) and (link := self.link_focus.link):
            self._scroll_to_show(link.rect.top(), link.rect.bottom())
            return True
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, does = Qt.Key, self._bar.SliderAction
        scrolls: dict[int, QScrollBar.SliderAction] = {
            keys.Key_PageUp: does.SliderPageStepSub,
            keys.Key_PageDown: does.SliderPageStepAdd,
            keys.Key_Home: does.SliderToMinimum,
            keys.Key_End: does.SliderToMaximum,
        }
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in scrolls:
            self._bar.triggerAction(scrolls[event.key()])
        elif event.key() in (keys.Key_Up, keys.Key_Down):
            self._select(None)
            self.link_focus.reset(Qt.FocusReason.TabFocusReason)
            self.moved.emit(-1 if event.key() == keys.Key_Up else 1)
        elif self.link_focus.press(event):
            return
        elif event.key() in ENTER:
            self.entered.emit()
        else:
            event.ignore()
