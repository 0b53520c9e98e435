"""Keeps the state's notes equal to the store's, whoever changes it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from willviz.app.choosing import NotesAre
from willviz.app.controller import Controller
from willviz.app.keeping import Keeper
from willviz.app.state import State
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.units import plural
from willviz.storage import notes


class Notebook:
    """The store is used only on the keeper's thread: another process may be holding it."""

    def __init__(self, controller: Controller, keeper: Keeper) -> None:
        self._controller, self._keeper = controller, keeper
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
        self._keeper.run(lambda: f"Saved {plural(notes.export(path), 'note')} in {path.name}.")

    def restore(self, path: Path) -> None:
        self._change(lambda: f"Restored {plural(notes.restore(path), 'note')} from {path.name}.")

    def _change(self, change: Callable[[], str | None]) -> None:
        def write() -> str | None:
            found: tuple[Note, ...] = ()
            try:
                return change()
            finally:
                try:
                    found = notes.load()
                finally:
                    self._controller.post(partial(self._controller.dispatch, NotesAre(found)))

        self._keeper.run(write)
