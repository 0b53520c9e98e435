"""Takes the user from the window to the stage, and back."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol

from PySide6.QtWidgets import QWidget

from willviz.app.actions.options import Notify, as_it_was
from willviz.app.actions.requests import interrupt
from willviz.app.controller import Controller
from willviz.app.state import Notice, State
from willviz.app.store import Host
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.settings import Adjust
from willviz.lessons.format import library
from willviz.lessons.slideshow.lesson_show import show_of
from willviz.session.engine_state import EngineState
from willviz.session.files import read_with_status
from willviz.ui.drawing import theme
from willviz.ui.stage.lobby import Lobby, Subject
from willviz.ui.stage.screen import Stage
from willviz.worker.protocol import Setup


class StageOwner(Protocol):
    """What the launcher needs of the window."""

    model: str
    theme_name: str

    def restyle(self) -> None: ...
    def with_twin(self) -> list[QWidget]: ...


class StageLauncher:
    """While the stage is up the windows are hidden, with their chats, notes and menus."""

    def __init__(self, window: StageOwner, host: Host) -> None:
        self._window, self._host = window, host
        self.stage: Stage | None = None
        self._hidden: list[QWidget] = []

    def choose(self, parent: QWidget, lesson: Subject | None) -> None:
        state = self._host.state
        current = lesson or (interrupt(state).document if state.chat.turns else None)
        Lobby(parent, self._host, self._window.model, current, self.present).open()

    def present_file(self, path: Path, number: int, adjust: Adjust | None) -> None:
        opened = read_with_status(path, number)  # on the terminal, since no window is up yet
        if opened.warning:  # for the speaker, in the window behind the stage
            self._host.dispatch(Notify(Notice(opened.warning)))
        document = opened.document if opened.digest else as_it_was(opened.document)
        if adjust:
            document = replace(document, settings=adjust(document.settings))
        if not document.chat.turns:
            raise Refusal(tr("{file} has no turns to present.", file=path.name))
        self.present(document)

    def present(self, subject: Subject | None, recorded: bool = False) -> Stage:
        """With no subject, presents the built-in talk."""
        window, subject = self._window, subject or library.find(library.TALK)
        setup = Setup(window.model, template=self._host.state.engine.setup.template)
        controller = Controller(State(EngineState(setup)), self._host.opener, sandboxed=True)
        try:
            slideshow = show_of(controller, subject, "recorded" if recorded else None)
        except Refusal:
            controller.close()
            raise
        theme.apply(window.theme_name, on_stage=True)
        self.stage = stage = Stage(controller, slideshow)
        stage.left.connect(self._come_back)
        stage.take_screens()
        self._hidden = window.with_twin()
        for each in self._hidden:
            each.hide()
        return stage

    def _come_back(self) -> None:
        stage, self.stage = self.stage, None
        self._window.restyle()
        for each in self._hidden:
            each.show()
        if stage:
            stage.speaker.deleteLater()
            stage.deleteLater()

    def close(self) -> None:
        self._hidden = []
        if self.stage:
            self.stage.close()
