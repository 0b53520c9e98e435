"""What every dialog has in common."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFileDialog, QTreeWidget, QWidget

from willviz.core.language import tr
from willviz.ui.widgets.controls import Text, column
from willviz.ui.widgets.zoom import ZoomedDialog

T = TypeVar("T")
Suggest = Callable[[str, str], Path]  # a place to save, from a suffix and a name


class Dialog(ZoomedDialog):
    def __init__(self, parent: QWidget | None, title: str, sentence: str, width: int = 560) -> None:
        # On stage a pane is drawn inside a view, and the dialog belongs to that.
        proxy = parent.window().graphicsProxyWidget() if parent else None
        super().__init__(proxy.scene().views()[0] if proxy else parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.sentence = Text(sentence, tone="muted")
        self.body = column(self.sentence, spacing=10, margins=(16, 14, 16, 14))
        self.setLayout(self.body)

    def setVisible(self, visible: bool) -> None:
        """Its width was chosen for English, and its controls may need more in another language."""
        if visible and self.layout() is self.body:
            self.ensurePolished()
            self.setMinimumWidth(max(self.minimumWidth(), self.body.totalMinimumSize().width()))
        super().setVisible(visible)

    def sizeHint(self) -> QSize:
        """Qt would make it as tall as its text needs at a narrower width than it may have."""
        return super().sizeHint().expandedTo(self.minimumSize())


def table(name: str, columns: dict[str, int]) -> QTreeWidget:
    """Makes a table of plain text. `columns` gives each heading's least width."""
    made = QTreeWidget()
    made.setAccessibleName(name)
    made.setHeaderLabels(list(columns))
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    for index, width in enumerate(columns.values()):
        made.setColumnWidth(index, max(width, made.header().sectionSizeHint(index)))
    return made


def widen(rows: QTreeWidget, *columns: int) -> None:
    """For columns of willviz's own words, which are longer in some languages."""
    for at in columns:
        rows.setColumnWidth(at, max(rows.columnWidth(at), rows.sizeHintForColumn(at)))


def chosen_in(rows: QTreeWidget, items: Sequence[T]) -> T | None:
    """The item that a table's current row stands for."""
    at = rows.currentIndex().row()
    return items[at] if 0 <= at < len(items) else None


def or_any_file(kinds: str) -> str:
    return f"{kinds};;{tr('All files')} (*)"


def ask_for_file(
    parent: QWidget,
    title: str,
    kinds: str,
    then: Callable[[Path], None],
    save_as: Path | None = None,
) -> None:
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(save_as.suffix)
        dialog.selectFile(str(save_as))
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind.split("*")[1][:-1]))
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.open()
