"""Keeps the state's notes equal to the store's, whoever changes it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from willviz.app.actions.note_edits import AddNotes, DeleteNote, EditNote
from willviz.app.actions.options import NotesAre, Notify
from willviz.app.controller import Controller
from willviz.app.services.autosave import ChatSaver
from willviz.app.state import Notice, State
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.units import plural
from willviz.storage.notes import store as notes

_UNREAD = (-1, -1)


class NotesSync:
    """The store is used only on the keeper's thread: another process may be holding it.

    While the window is on loan the notes are only the state's, and the store is left alone.
    """

    def __init__(self, controller: Controller, saver: ChatSaver) -> None:
        self._controller, self._saver = controller, saver
        self._stamp: tuple[int, int] | None = None
        self._chat: object = None
        controller.listeners.append(self._observe)

    def _observe(self, state: State) -> None:
        if state.chat is not self._chat:  # the model may have called remember
            self._chat = state.chat
            self.refresh()

    def refresh(self) -> None:
        if self._controller.loan:
            self._stamp = _UNREAD
            return
        try:
            status = notes.path().stat()
            stamp = (status.st_mtime_ns, status.st_size)
        except OSError:
            stamp = None
        if stamp != self._stamp:
            self._stamp = stamp
            self._change(lambda: None)

    def add(self, text: str, done: Callable[[], None]) -> None:
        if self._controller.loan:
            self._controller.dispatch(AddNotes((text,)))
            done()
            return

        def write() -> None:
            notes.add(text, "user")
            self._controller.post(done)

        self._change(write)

    def edit(self, id: int, text: str) -> None:
        if self._controller.loan:
            self._controller.dispatch(EditNote(id, text))
            return

        def write() -> None:
            try:
                notes.edit(id, text)
            except Refusal:  # deleted elsewhere, or set aside: the new words are still wanted
                notes.add(text, "user")

        self._change(write)

    def delete(self, id: int) -> None:
        if self._controller.loan:
            self._controller.dispatch(DeleteNote(id))
        else:
            self._change(partial(notes.delete, id))

    def back_up(self, path: Path) -> None:
        if self._has_store():
            self._saver.run(lambda: f"Saved {plural(notes.export(path), 'note')} in {path.name}.")

    def restore(self, path: Path) -> None:
        def write() -> str:
            return f"Restored {plural(notes.restore(path), 'note')} from {path.name}."

        if self._has_store():
            self._change(write)

    def _has_store(self) -> bool:
        if self._controller.loan:
            text = "These notes are the lesson's. Close it to back up or restore your own."
            self._controller.dispatch(Notify(Notice(text)))
        return not self._controller.loan

    def _show(self, found: tuple[Note, ...]) -> None:
        if not self._controller.loan:  # one may have begun while the store was being read
            self._controller.dispatch(NotesAre(found))

    def _change(self, change: Callable[[], str | None]) -> None:
        def write() -> str | None:
            found: tuple[Note, ...] = ()
            try:
                return change()
            finally:
                try:
                    found = notes.load()
                finally:
                    self._controller.post(partial(self._show, found))

        self._saver.run(write)
