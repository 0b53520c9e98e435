"""A window's two controllers: the user's chat, and the lesson that may be shown in front of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from willviz.app.actions.requests import interrupt
from willviz.app.controller import Controller
from willviz.app.services.autosave import ChatSaver
from willviz.app.services.notes_sync import LessonNotes, NotesSync
from willviz.app.services.second_model import SecondModel
from willviz.app.state import Action, State
from willviz.worker.engine_start import Opener
from willviz.worker.mailbox import Task
from willviz.worker.protocol import Setup


class Workspace:
    """Stands for whichever is shown. The other is suspended, so only one model is in memory."""

    def __init__(self, state: State, opener: Opener) -> None:
        self.opener = opener
        self.listeners: list[Callable[[State], None]] = []
        self.wake: Callable[[], None] = lambda: None
        self.own = self.shown = Controller(state, opener)
        self.lesson = Controller(state, opener, sandboxed=True)
        self.lesson.suspend()
        self._close_lesson: Callable[[], None] = lambda: None
        self._lesson_is_busy: Callable[[], bool] = lambda: False
        self._untold: list[Action] = []
        self.saver = ChatSaver(self.own, self.tell, lambda: self._close_lesson())
        self.notes_sync = NotesSync(self.own, self.saver)
        self.second_model = SecondModel(self.own)
        for controller in (self.own, self.lesson):
            controller.wake = lambda: self.wake()
            controller.listeners.append(partial(self._forward, controller))

    @property
    def state(self) -> State:
        return self.shown.state

    @property
    def in_lesson(self) -> bool:
        return self.shown is self.lesson

    @property
    def path(self) -> Path | None:
        """The file of the chat that is shown, if it has one."""
        return None if self.in_lesson else self.saver.path

    def notes(self) -> NotesSync | LessonNotes:
        return LessonNotes(self.lesson) if self.in_lesson else self.notes_sync

    def save(self, path: Path, overwrite: bool) -> None:
        if self.in_lesson:
            self.saver.save_copy(interrupt(self.state).document, path)
        else:
            self.saver.save(path, overwrite)

    def dispatch(self, action: Action) -> None:
        self.shown.dispatch(action)

    def post(self, task: Task) -> None:
        self.own.post(task)

    def pump(self) -> None:
        self.own.pump()
        if self.in_lesson:
            self.lesson.pump()
        self.tell()

    def tell(self, *news: Action) -> None:
        """News of a file waits for a lesson's script, which would wipe it or take the blame."""
        self._untold += news
        while self._untold and not (self.in_lesson and self._lesson_is_busy()):
            self.dispatch(self._untold.pop(0))

    def enter_lesson(self, close: Callable[[], None], is_busy: Callable[[], bool]) -> bool:
        """Returns False if the user's chat couldn't be saved. Opening a chat will call `close`."""
        if not self.in_lesson and self.saver.may_leave("lesson"):
            self._close_lesson, self._lesson_is_busy = close, is_busy
            self._switch(self.lesson, self.state.engine.setup)
        return self.in_lesson

    def leave_lesson(self, model: str) -> None:
        """The user's chat comes back as it was, on the model that was chosen last."""
        gpu = self.state.engine.setup.gpu
        self._switch(self.own, replace(self.own.state.engine.setup, model=model, gpu=gpu))
        self.lesson.state = State(self.lesson.state.engine)
        self.own.refresh()

    def unload(self) -> None:
        """Ends the engine, so that it lets go of its file. The next action starts another."""
        self.second_model.cancel()
        self.shown.suspend()
        self.shown.resume(self.state.engine.setup, self.state.opened)

    def close(self) -> None:
        self.second_model.cancel()
        self.lesson.close()
        self.own.close()
        self.saver.close()

    def _switch(self, to: Controller, setup: Setup) -> None:
        self.second_model.cancel()
        self.shown.suspend()
        to.state = to.state.viewed_like(self.state)
        to.resume(setup, self.state.opened + 1)
        self.shown = to

    def _forward(self, sender: Controller, state: State) -> None:
        if sender is self.shown:
            for listener in self.listeners:
                listener(sender.state)
