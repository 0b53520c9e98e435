"""Keeps the state's notes equal to the database's, whoever changes it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from willviz.app.actions.note_edits import AddNotes, DeleteNote, EditNote
from willviz.app.actions.options import NotesAre, Notify
from willviz.app.services.autosave import SAVING, ChatSaver
from willviz.app.state import Notice, State
from willviz.app.store import Host, Store
from willviz.core.errors import Refusal
from willviz.core.language import tr, tr_count
from willviz.core.notes import Note
from willviz.storage.notes import store as notes


class LessonNotes:
    """Edits the notes of a lesson, which exist only in its state."""

    def __init__(self, store: Store) -> None:
        self._dispatch = store.dispatch

    def add(self, text: str, done: Callable[[], None]) -> None:
        self._dispatch(AddNotes((text,)))
        done()

    def edit(self, id: int, text: str) -> None:
        self._dispatch(EditNote(id, text))

    def delete(self, id: int) -> None:
        self._dispatch(DeleteNote(id))

    def back_up(self, path: Path) -> None:
        text = tr("These notes are the lesson's. Close it to back up or restore your own.")
        self._dispatch(Notify(Notice(text)))

    restore = back_up


class NotesSync:
    """Uses the database only on the saver's thread, since another process may have it locked."""

    def __init__(self, controller: Host, saver: ChatSaver) -> None:
        self._controller, self._saver = controller, saver
        self._stamp: tuple[int, int] | None = None
        self._chat: object = None
        controller.listeners.append(self._observe)

    def _observe(self, state: State) -> None:
        if state.chat is not self._chat:  # the model may have called remember
            self._chat = state.chat
            self.refresh()

    def refresh(self) -> None:
        try:
            status = notes.path().stat()
            stamp = (status.st_mtime_ns, status.st_size)
        except OSError:
            stamp = None
        if stamp != self._stamp:
            self._stamp = stamp
            self._change(lambda: None)

    def add(self, text: str, done: Callable[[], None]) -> None:
        def write() -> None:
            notes.add(text, "user")
            self._controller.post(done)

        self._change(write)

    def edit(self, id: int, text: str) -> None:
        def write() -> None:
            try:
                notes.edit(id, text)
            except Refusal:  # deleted elsewhere, or set aside: the new words are still wanted
                notes.add(text, "user")

        self._change(write)

    def delete(self, id: int) -> None:
        self._change(partial(notes.delete, id))

    def back_up(self, path: Path) -> None:
        def write() -> str:
            return tr_count(
                "Saved {count:,} note in {file}.",
                "Saved {count:,} notes in {file}.",
                notes.export(path),
                file=path.name,
            )

        self._saver.run(write, doing=SAVING(file=path.name))

    def restore(self, path: Path) -> None:
        def read() -> str:
            return tr_count(
                "Restored {count:,} note from {file}.",
                "Restored {count:,} notes from {file}.",
                notes.restore(path),
                file=path.name,
            )

        self._change(read, tr("Restoring notes from {file}…", file=path.name))

    def _change(self, change: Callable[[], str | None], doing: str = "") -> None:
        def write() -> str | None:
            found: tuple[Note, ...] = ()
            try:
                return change()
            finally:
                try:
                    found = notes.load()
                finally:
                    self._controller.post(partial(self._controller.dispatch, NotesAre(found)))

        self._saver.run(write, doing=doing)
