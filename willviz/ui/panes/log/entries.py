"""A list with one line for each block, and a box that shows the whole of the chosen one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from willviz.app.panes.phrases import role_name
from willviz.core import caveats
from willviz.core.blocks import Block
from willviz.core.language import Later, clauses, tr, tr_count
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, STRONG, Sketch, elide, width_of
from willviz.ui.widgets.controls import column
from willviz.ui.widgets.text_boxes import TextBox

ModelIndex = QModelIndex | QPersistentModelIndex

_HEIGHT, _LABEL = 25, 92  # pixels
_MOST_SHOWN = 20_000  # characters of a block: laying out more would stall the window
_SUMMARY = Later("summary", "kind of block")
_KINDS = {
    "tool_call": Later("tool call"),
    "reasoning": Later("reasoning", "kind of block"),
    # Translators: text that the app added to a message.
    "attachment": Later("added", "kind of block"),
}


class ListEntry(NamedTuple):
    label: str
    text: str
    colour: str
    figure: str = ""
    share: float = 0  # of the row that a bar fills
    whole: str = ""  # what the box shows when it is chosen
    hatched: bool = False


def block_entry(block: Block, start: int = 0) -> ListEntry:
    """A block's line, from its character `start` on."""
    kind = _SUMMARY if block.origin == "summary" else _KINDS.get(block.kind)
    label = kind() if kind else role_name(block.role)
    line = " ".join(block.text[start : start + 300].removeprefix("<tool_call>").split())
    if start:
        line = f"…{line}"
    if block.name and block.kind != "tool_call":
        line = f"{caveats.shown(block.name)}: {line}"
    return ListEntry(label, line, theme.current().of(block), whole=block.text)


class Reader(TextBox):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setReadOnly(True)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.setFont(theme.font(12))
        self.setMinimumHeight(40)

    def show_text(self, text: str) -> None:
        if (more := len(text) - _MOST_SHOWN) > 0:
            rest = tr_count(
                "… and {count:,} character more", "… and {count:,} characters more", more
            )
            text = f"{text[:_MOST_SHOWN]}\n{rest}"
        self.setPlainText(text)


class _Model(QAbstractListModel):
    """Entries are made only as they come into view."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.items: Sequence[Any] = ()
        self.make: Callable[[Any], ListEntry] = lambda entry: entry

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.items)

    def entry(self, row: int) -> ListEntry:
        return self.make(self.items[row])

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        entry = self.entry(index.row())
        return clauses(filter(None, (entry.label, entry.figure, entry.text)))


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(60, _HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        entry, colours = self._model.entry(index.row()), theme.current()
        rect, sketch = QRectF(option.rect).adjusted(0, 1, -2, -2), Sketch(0)
        hatch = colours.line if entry.hatched else ""
        sketch.box(rect, colours.wash(entry.colour, 0.07), radius=5, hatch=hatch)
        if entry.share:
            bar = QRectF(rect.x(), rect.y(), max(4, rect.width() * entry.share), rect.height())
            sketch.box(bar, colours.wash(entry.colour, 0.22), radius=5, hatch=hatch)
        sketch.box(QRectF(rect.x(), rect.y(), 4, rect.height()), entry.colour, radius=2)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus):
            sketch.box(rect, "", colours.ink, 5, 1.5)
        x, y = rect.x() + 10, rect.y() + 3
        right = rect.right() - 6
        sketch.text(right, y, entry.figure, SMALL, colours.muted, "right")
        right -= width_of(entry.figure, SMALL) + 10
        label = sketch.text(x, y, elide(entry.label, STRONG, right - x), STRONG, colours.ink)
        x = max(x + _LABEL - 4, label.right() + 6)
        sketch.text(x, y, elide(entry.text, SMALL, right - x), SMALL, colours.ink)
        painter.save()
        sketch.paint(painter, rect)
        painter.restore()


class EntryList(QWidget):
    def __init__(self, name: str, chosen: Callable[[Any], None] = lambda _: None) -> None:
        super().__init__()
        self._model, self._chosen = _Model(self), chosen
        # Translators: {list} is the name of a list, for screen readers.
        self.view, self.reader = QListView(), Reader(tr("{list}: the chosen block", list=name))
        self.view.setAccessibleName(name)
        self.view.setObjectName("entries")
        self.view.setUniformItemSizes(True)
        self.view.setLayoutMode(QListView.LayoutMode.Batched)
        self.view.setBatchSize(1000)
        self.view.setMinimumHeight(_HEIGHT)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setModel(self._model)
        self.view.setItemDelegate(_Delegate(self._model))
        self.view.selectionModel().selectionChanged.connect(self._choose)
        self.reader.hide()
        self.setLayout(column(self.view, self.reader, margins=(0, 2, 0, 0)))

    def show_items(self, items: Sequence[Any], make: Callable[[Any], ListEntry]) -> None:
        self._model.beginResetModel()
        self._model.items, self._model.make = items, make
        self._model.endResetModel()
        self.reader.hide()

    def step(self, by: int) -> None:
        """Chooses the next entry, or the one before, and wraps around."""
        if count := self._model.rowCount():
            rows = self.view.selectionModel().selectedRows()
            row = rows[0].row() + by if rows else min(by, 0)
            self.view.setCurrentIndex(self._model.index(row % count))

    def _choose(self) -> None:
        for index in self.view.selectionModel().selectedRows():
            whole = self._model.entry(index.row()).whole
            self.reader.show_text(whole)
            self.reader.setVisible(bool(whole))
            self._chosen(self._model.items[index.row()])
