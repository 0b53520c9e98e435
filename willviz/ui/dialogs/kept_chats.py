"""Lists the chats that willviz has autosaved, to open or to delete."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QTreeWidgetItem, QWidget

from willviz.app.services.autosave import ChatSaver
from willviz.core.errors import Refusal
from willviz.core.language import Later, figure, sentences, tr, tr_as, tr_count
from willviz.formats import autosaves
from willviz.lessons.player import rehearsal_store
from willviz.ui.dialogs.dialog import Dialog, table, widen
from willviz.ui.widgets.controls import Text, button, fill, row

_SENTENCE = Later(
    "willviz keeps a copy of each chat that you change. Files that you saved aren't listed."
)


def _size(path: Path) -> str:
    with suppress(OSError):
        return f"{figure(max(1, round(path.stat().st_size / 1000)))} kB"
    return ""


def _deletes(chats: int) -> str:
    return tr_count(
        "This deletes {count:,} chat for good.", "This deletes {count:,} chats for good.", chats
    )


class KeptChats(Dialog):
    def __init__(self, parent: QWidget, saver: ChatSaver, show: Callable[[Path], None]) -> None:
        super().__init__(parent, tr("Kept chats"), _SENTENCE(), 680)
        self.resize(680, 460)
        self._saver, self._show = saver, show
        self._paths: list[Path] = []
        self._asked_for_all = False
        self.table = table(
            tr("Kept chats"),
            {tr_as("column heading", "Chat"): 390, tr_as("column heading", "Size"): 80, "": 110},
        )
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.itemSelectionChanged.connect(self._rest)
        self.table.activated.connect(self._open)
        self.about = Text(size=12)
        self.delete = button(tr_as("button", "Delete"), self._ask_about_chosen)
        self.delete_all = button(tr("Delete all"), self._ask_about_all)
        # A button of its own, so that no double click or held key answers the question it raises.
        self.yes = button(tr("Yes, delete"), self._delete)
        self.confirm = button(tr_as("button", "Open"), self._open, "primary")
        close = button(tr_as("button", "Close"), self.reject)
        buttons = row(self.delete, self.delete_all, self.yes, None, close, self.confirm)
        fill(self.body, self.table, self.about, buttons)
        self._list()

    def _list(self) -> None:
        self.table.clear()
        self._paths = autosaves.newest_first()
        for path in self._paths:
            here = tr("in this window") if path == self._saver.kept_as else ""
            QTreeWidgetItem(self.table, [autosaves.name_of(path), _size(path), here])
        widen(self.table, 1, 2)
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        self._rest()

    def _chosen(self) -> list[Path]:
        return [self._paths[self.table.indexOfTopLevelItem(i)] for i in self.table.selectedItems()]

    def _rest(self) -> None:
        self.yes.hide()
        self.delete.setEnabled(bool(self._chosen()))
        self.delete_all.setEnabled(bool(self._paths or rehearsal_store.count()))
        self.confirm.setEnabled(len(self._chosen()) == 1)
        self.about.say("" if self._paths else tr("No chat is kept."), "muted")

    def _ask(self, question: str, for_all: bool) -> None:
        self._asked_for_all = for_all
        self.yes.show()
        self.about.say(question, "cut")

    def _ask_about_chosen(self) -> None:
        self._ask(_deletes(len(self._chosen())), for_all=False)

    def _ask_about_all(self) -> None:
        question = _deletes(len(self._paths))
        if rehearsal_store.count():
            more = tr("It deletes your rehearsals too, since they can hold a chat's text.")
            question = sentences(question, more)
        self._ask(question, for_all=True)

    def _delete(self) -> None:
        paths, problems = self._paths if self._asked_for_all else self._chosen(), []
        if self._asked_for_all:
            try:
                rehearsal_store.delete_all()
            except Refusal as refusal:
                problems.append(str(refusal))
        stayed = self._saver.delete_kept(paths)
        gone = len(paths) - len(stayed)
        news = tr_count("Deleted {count:,} chat.", "Deleted {count:,} chats.", gone)
        self._list()
        problems += stayed[:1]
        self.about.say(sentences(news, *problems), "cut" if problems else "muted")

    def _open(self) -> None:
        if len(chosen := self._chosen()) == 1:
            self.accept()
            self._show(chosen[0])
