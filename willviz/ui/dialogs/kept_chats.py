"""Lists the chats that willviz has autosaved, to open or to delete."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QPushButton, QTreeWidgetItem, QWidget

from willviz.app.services.autosave import ChatSaver
from willviz.core.errors import Refusal
from willviz.core.units import plural
from willviz.formats import autosaves
from willviz.lessons.player import rehearsal_store
from willviz.ui.dialogs.dialog import Dialog, table
from willviz.ui.widgets.controls import Text, button, fill, row

_SENTENCE = "willviz keeps a copy of each chat that you change. Files that you saved aren't listed."
_DELETE, _DELETE_ALL, _CONFIRM = "Delete", "Delete all", "Yes, delete"


def _size(path: Path) -> str:
    with suppress(OSError):
        return f"{max(1, round(path.stat().st_size / 1000)):,} kB"
    return ""


class KeptChats(Dialog):
    def __init__(self, parent: QWidget, saver: ChatSaver, show: Callable[[Path], None]) -> None:
        super().__init__(parent, "Kept chats", _SENTENCE, 680)
        self.resize(680, 460)
        self._saver, self._show = saver, show
        self._paths: list[Path] = []
        self._asking: QPushButton | None = None
        self.table = table("Kept chats", {"Chat": 430, "Size": 80, "": 110})
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.itemSelectionChanged.connect(self._rest)
        self.table.activated.connect(self._open)
        self.about = Text(size=12)
        self.delete = button(_DELETE, self._delete_chosen)
        self.delete_all = button(_DELETE_ALL, self._delete_all)
        self.confirm = button("Open", self._open, "primary")
        close = button("Close", self.reject)
        buttons = row(self.delete, self.delete_all, None, close, self.confirm)
        fill(self.body, self.table, self.about, buttons)
        self._list()

    def _list(self) -> None:
        self.table.clear()
        self._paths = autosaves.newest_first()
        for path in self._paths:
            here = "in this window" if path == self._saver.kept_as else ""
            QTreeWidgetItem(self.table, [autosaves.name_of(path), _size(path), here])
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        self._rest()

    def _chosen(self) -> list[Path]:
        return [self._paths[self.table.indexOfTopLevelItem(i)] for i in self.table.selectedItems()]

    def _rest(self) -> None:
        self._asking = None
        self.delete.setText(_DELETE)
        self.delete_all.setText(_DELETE_ALL)
        self.delete.setEnabled(bool(self._chosen()))
        self.delete_all.setEnabled(bool(self._paths or rehearsal_store.count()))
        self.confirm.setEnabled(len(self._chosen()) == 1)
        self.about.say("" if self._paths else "No chat is kept.", "muted")

    def _confirmed(self, pressed: QPushButton, question: str) -> bool:
        if self._asking is pressed:
            return True
        self._rest()
        self._asking = pressed
        pressed.setText(_CONFIRM)
        self.about.say(question, "cut")
        return False

    def _delete_chosen(self) -> None:
        chosen = self._chosen()
        if self._confirmed(self.delete, f"This deletes {plural(len(chosen), 'chat')} for good."):
            self._delete(chosen, [])

    def _delete_all(self) -> None:
        question = f"This deletes {plural(len(self._paths), 'chat')} for good."
        if rehearsal_store.count():
            question += " It deletes your rehearsals too, since they can hold a chat's text."
        if self._confirmed(self.delete_all, question):
            problems = []
            try:
                rehearsal_store.delete_all()
            except Refusal as refusal:
                problems.append(str(refusal))
            self._delete(self._paths, problems)

    def _delete(self, paths: list[Path], problems: list[str]) -> None:
        stayed = self._saver.delete_kept(paths)
        news = f"Deleted {plural(len(paths) - len(stayed), 'chat')}."
        self._list()
        problems += stayed[:1]
        self.about.say(" ".join([news, *problems]), "cut" if problems else "muted")

    def _open(self) -> None:
        if len(chosen := self._chosen()) == 1:
            self.accept()
            self._show(chosen[0])
