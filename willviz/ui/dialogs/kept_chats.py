"""Lists the chats that willviz has autosaved, to open or to delete."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QTreeWidgetItem, QWidget

from willviz.app.services.autosave import ChatSaver
from willviz.core.errors import Refusal
from willviz.core.units import plural
from willviz.formats import autosaves
from willviz.lessons.player import rehearsal_store
from willviz.ui.dialogs.dialog import Dialog, table
from willviz.ui.widgets.controls import Text, button, fill, row

_SENTENCE = "willviz keeps a copy of each chat that you change. Files that you saved aren't listed."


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
        self._asked_for_all = False
        self.table = table("Kept chats", {"Chat": 430, "Size": 80, "": 110})
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.itemSelectionChanged.connect(self._rest)
        self.table.activated.connect(self._open)
        self.about = Text(size=12)
        self.delete = button("Delete", self._ask_about_chosen)
        self.delete_all = button("Delete all", self._ask_about_all)
        # A button of its own, so that no double click or held key answers the question it raises.
        self.yes = button("Yes, delete", self._delete)
        self.confirm = button("Open", self._open, "primary")
        close = button("Close", self.reject)
        buttons = row(self.delete, self.delete_all, self.yes, None, close, self.confirm)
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
        self.yes.hide()
        self.delete.setEnabled(bool(self._chosen()))
        self.delete_all.setEnabled(bool(self._paths or rehearsal_store.count()))
        self.confirm.setEnabled(len(self._chosen()) == 1)
        self.about.say("" if self._paths else "No chat is kept.", "muted")

    def _ask(self, question: str, for_all: bool) -> None:
        self._asked_for_all = for_all
        self.yes.show()
        self.about.say(question, "cut")

    def _ask_about_chosen(self) -> None:
        self._ask(f"This deletes {plural(len(self._chosen()), 'chat')} for good.", for_all=False)

    def _ask_about_all(self) -> None:
        question = f"This deletes {plural(len(self._paths), 'chat')} for good."
        if rehearsal_store.count():
            question += " It deletes your rehearsals too, since they can hold a chat's text."
        self._ask(question, for_all=True)

    def _delete(self) -> None:
        paths, problems = self._paths if self._asked_for_all else self._chosen(), []
        if self._asked_for_all:
            try:
                rehearsal_store.delete_all()
            except Refusal as refusal:
                problems.append(str(refusal))
        stayed = self._saver.delete_kept(paths)
        news = f"Deleted {plural(len(paths) - len(stayed), 'chat')}."
        self._list()
        problems += stayed[:1]
        self.about.say(" ".join([news, *problems]), "cut" if problems else "muted")

    def _open(self) -> None:
        if len(chosen := self._chosen()) == 1:
            self.accept()
            self._show(chosen[0])
