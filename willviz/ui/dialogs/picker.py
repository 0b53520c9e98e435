"""Picks one chat from a file that holds many."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from willviz.app.panes import phrases
from willviz.core.language import figure, sentences, tr, tr_as, tr_count
from willviz.formats.importers import Listing
from willviz.ui.dialogs.dialog import Dialog, chosen_in, table, widen
from willviz.ui.widgets.controls import Text, button, fill, row
from willviz.ui.widgets.text_boxes import line_edit

_MOST_SHOWN = 500  # Each row takes time to make, and people search before they scroll further.


def _cells(listing: Listing) -> list[str]:
    day = ""
    with suppress(OverflowError, OSError, ValueError):
        day = date.fromtimestamp(listing.updated).isoformat() if listing.updated else ""
    return [
        listing.title,
        tr_as("of a chat", "can't be read") if listing.problem else figure(listing.messages),
        day,
    ]


class Picker(Dialog):
    def __init__(
        self, parent: QWidget, name: str, listings: list[Listing], done: Callable[[int], None]
    ) -> None:
        super().__init__(parent, tr("Choose a chat"), "", 680)
        self.resize(680, 500)
        self._name, self._done = name, done
        newest = sorted(listings, key=lambda listing: -(listing.updated or 0))
        self._all = [(f"{chat.title} {chat.preview}".casefold(), chat) for chat in newest]
        self.search = line_edit(tr("Search the chats"), tr("Search titles and opening words"))
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._open)
        self._shown: list[Listing] = []
        self.table = table(
            tr_as("name of a list", "Chats"),
            {
                tr_as("column heading", "Chat"): 380,
                tr_as("column heading", "Blocks"): 100,
                tr_as("column heading", "Updated"): 100,
            },
        )
        self.table.currentItemChanged.connect(self._preview)
        self.table.activated.connect(self._open)
        self.preview = Text(size=12, tone="muted")
        self.preview.setFixedHeight(50)
        self.confirm = button(tr_as("button", "Open"), self._open, "primary")
        buttons = row(None, button(tr_as("button", "Cancel"), self.reject), self.confirm)
        fill(self.body, self.search, self.table, self.preview, buttons)
        self._filter()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Up and Down move through the list while the cursor stays in the search box."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.table.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _filter(self) -> None:
        words = self.search.text().casefold().split()
        matching = [chat for text, chat in self._all if all(word in text for word in words)]
        self.table.clear()
        self._shown = matching[:_MOST_SHOWN]
        self.table.addTopLevelItems([QTreeWidgetItem(_cells(chat)) for chat in self._shown])
        if any(chat.problem for chat in self._shown):
            widen(self.table, 1)
        said = [
            tr_count(
                "{name} holds {count:,} chat.",
                "{name} holds {count:,} chats.",
                len(self._all),
                name=self._name,
            )
        ]
        if words:
            said.append(tr("Matching: {chats:,}.", chats=len(matching)))
        if len(matching) > _MOST_SHOWN:
            said.append(
                tr("The newest {chats} are listed; search to find the others.", chats=_MOST_SHOWN)
            )
        self.sentence.say(sentences(*said))
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        self._preview()

    def _preview(self) -> None:
        chat = chosen_in(self.table, self._shown)
        self.preview.say(phrases.shortened(chat.problem or chat.preview, 240) if chat else "")
        self.confirm.setEnabled(chat is not None and not chat.problem)

    def _open(self) -> None:
        if (chat := chosen_in(self.table, self._shown)) and not chat.problem:
            self.accept()
            self._done(chat.number)
