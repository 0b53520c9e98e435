"""The rows of a list as Qt's item model, and as a screen reader meets them."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    Qt,
)
from PySide6.QtGui import QAccessible, QAccessibleInterface, QAccessibleObject
from PySide6.QtWidgets import QTableView

from willviz.app.panes.rows import Row
from willviz.core.language import series
from willviz.ui.drawing.sketch import Sketch
from willviz.ui.widgets.accessibility import AccessibleDrawing, Described

Index = QModelIndex | QPersistentModelIndex
Draw = Callable[[Row, float], Sketch]
Basis = Callable[[Row], object]  # all that a block's sketch depends on, or None if that isn't known
_NO_PARENT = QModelIndex()
_NEAR = 100  # rows each side of those in view that a screen reader is given


class RowModel(QAbstractListModel):
    """A row is laid out only when it is asked for, so 50,000 cost no more than ten."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self.view = view
        self.rows: Sequence[Row] = ()
        self.current: int | None = None  # the row of the selected block
        self.sketches: dict[int, Sketch] = {}
        self.draw: Draw = lambda _, width: Sketch(width)
        self._basis: Basis = lambda _: None
        self._drawn: dict[Row, tuple[object, Sketch]] = {}
        self._drawn_before: dict[Row, tuple[object, Sketch]] = {}
        self._items: dict[int, _Item] = {}

    def draw_with(self, draw: Draw, basis: Basis) -> None:
        """Forgets the sketches, but a block that is shown again on the same basis keeps its own."""
        self.draw, self._basis, self.sketches = draw, basis, {}
        self._drawn_before, self._drawn = self._drawn, {}

    def set_rows(self, rows: Sequence[Row]) -> None:
        """A reset would lose the scroll position, so the list grows or shrinks at its end."""
        before, after = len(self.rows), len(rows)
        if after > before:
            self.beginInsertRows(_NO_PARENT, before, after - 1)
        elif after < before:
            self.beginRemoveRows(_NO_PARENT, after, before - 1)
        self.rows = rows
        if after != before:
            (self.endInsertRows if after > before else self.endRemoveRows)()

    def sketch(self, row: int) -> Sketch:
        if row not in self.sketches:
            self.sketches[row] = self._draw(self.rows[row], max(60, self.view.viewport().width()))
        return self.sketches[row]

    def _draw(self, row: Row, width: int) -> Sketch:
        if row.kind != "block" or (basis := self._basis(row)) is None:
            return self.draw(row, width)
        known = self._drawn_before.get(row)
        sketch = known[1] if known and known[0] == (basis, width) else self.draw(row, width)
        self._drawn[row] = (basis, width), sketch
        return sketch

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        sketch = self.sketch(index.row())
        return sketch.value or " ".join(sketch.words) or sketch.name

    def item(self, row: int) -> "_Item":
        if row not in self._items:
            self._items[row] = _Item(self, row)
        return self._items[row]


class AccessibleList(AccessibleDrawing):
    """Qt's own interface for a table gives a cell no value, and this one does."""

    def __init__(self, model: RowModel) -> None:
        super().__init__(model.view, QAccessible.Role.List)
        self._model = model

    def _near(self) -> range:
        top = max(0, self._model.view.rowAt(0))
        return range(max(0, top - _NEAR), min(len(self._model.rows), top + _NEAR))

    def childCount(self) -> int:
        return len(self._near())

    def child(self, index: int) -> QAccessibleInterface | None:  # type: ignore[override]
        near = self._near()
        item = self._model.item(near[index]) if 0 <= index < len(near) else None
        return QAccessible.queryAccessibleInterface(item) if item else None

    def indexOfChild(self, child: QAccessibleInterface) -> int:
        item, near = child.object(), self._near()
        return near.index(item.row) if isinstance(item, _Item) and item.row in near else -1


class _Item(QObject, Described):
    """Stands for a row, since Qt keeps an interface for as long as its object lives."""

    def __init__(self, model: RowModel, row: int) -> None:
        super().__init__(model)
        self.model, self.row = model, row

    def accessible(self) -> QAccessibleInterface:
        return _AccessibleRow(self)


class _AccessibleRow(QAccessibleObject):
    def __init__(self, item: _Item) -> None:
        super().__init__(item)
        self._model, self._row = item.model, item.row

    def role(self) -> QAccessible.Role:
        return QAccessible.Role.ListItem

    def text(self, kind: QAccessible.Text) -> str:
        if self._row >= len(self._model.rows):
            return ""
        sketch = self._model.sketch(self._row)
        return {
            QAccessible.Text.Name: sketch.name,
            QAccessible.Text.Value: self._model.data(self._model.index(self._row)) or "",
            QAccessible.Text.Description: series(link.name for link in sketch.links),
        }.get(kind, "")

    def rect(self) -> QRect:
        view = self._model.view
        rect = view.visualRect(self._model.index(self._row))
        corners = map(view.viewport().mapToGlobal, (rect.topLeft(), rect.bottomRight()))
        return QRect(*corners)

    def state(self) -> QAccessible.State:
        state, selected = QAccessible.State(), self._model.current == self._row
        state.selectable = state.focusable = True
        state.selected, state.focused = selected, selected and self._model.view.hasFocus()
        return state

    def parent(self) -> QAccessibleInterface:
        return QAccessible.queryAccessibleInterface(self._model.view)

    def childCount(self) -> int:
        return 0

    def child(self, index: int) -> None:  # type: ignore[override]
        return None

    def indexOfChild(self, child: QAccessibleInterface) -> int:
        return -1
