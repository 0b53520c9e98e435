"""Lets a table's first column wrap, as far as that keeps every row in view."""

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QRect, QSize
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget

_PADDING = 8  # pixels that the style sheet keeps beside an item's text


class WrappingDelegate(QStyledItemDelegate):
    def __init__(self, table: QTreeWidget) -> None:
        super().__init__(table)
        self._table = table
        table.setWordWrap(True)
        table.setUniformRowHeights(False)
        table.setItemDelegateForColumn(0, self)
        table.header().sectionResized.connect(lambda: table.scheduleDelayedItemsLayout())
        table.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._table.scheduleDelayedItemsLayout()
        return False

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        """Qt's tree measures each row as if it had no end, which gives one line."""
        table, line = self._table, super().sizeHint(option, index)
        share = table.viewport().height() // max(1, table.topLevelItemCount())
        if share < 2 * line.height():
            return line
        within = QStyleOptionViewItem(option)
        within.rect = QRect(0, 0, table.columnWidth(0) - _PADDING, share)
        wrapped = super().sizeHint(within, index)
        return wrapped if wrapped.height() <= share else line
