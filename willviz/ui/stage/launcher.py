"""Takes the user from the window to the stage, and back."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from willviz.app.actions.options import Notify
from willviz.app.actions.requests import interrupt
from willviz.app.controller import Controller
from willviz.app.state import EngineState, Notice, State
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.formats import documents
from willviz.lessons.format import library
from willviz.lessons.slideshow.chat_show import Show
from willviz.lessons.slideshow.lesson_show import LessonShow, chat_show
from willviz.ui.drawing import theme
from willviz.ui.lessons.library_dialog import TALK
from willviz.ui.shell.launch import Launch
from willviz.ui.stage.lobby import Lobby, Subject
from willviz.ui.stage.screen import Stage
from willviz.worker.protocol import Setup

if TYPE_CHECKING:
    from willviz.ui.shell.window import Window


class StageLauncher:
    """While the stage is up the windows are hidden, with their chats, notes and menus."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        self.stage: Stage | None = None
        self._hidden: list[QWidget] = []

    def choose(self) -> None:
        window, state = self._window, self._window.controller.state
        current = window.lesson or (interrupt(state).document if state.chat.turns else None)
        Lobby(window, window.controller, window.model, current, self.present).open()

    def present_at_once(self, launch: Launch) -> None:
        """The file or the lesson that the command line named, or else the talk."""
        if launch.file is None:
            self.present(launch.lesson or library.find(TALK))
            return
        opened = documents.open_chat(launch.file, launch.chat or 1)
        if opened.warning:  # for the speaker, in the window behind the stage
            self._window.controller.dispatch(Notify(Notice(opened.warning)))
        document = opened.document
        if launch.adjust:
            document = replace(document, settings=launch.adjust(document.settings))
        if not document.chat.turns:
            raise Refusal(f"{launch.file.name} has no turns to present.")
        self.present(document)

    def present(self, subject: Subject, recorded: bool = False) -> Stage:
        window = self._window
        setup = Setup(window.model, template=window.controller.state.engine.setup.template)
        controller = Controller(State(EngineState(setup)), window.controller.opener)
        try:
            programme: Show = (
                chat_show(controller, subject)
                if isinstance(subject, Document)
                else LessonShow(controller, subject, "recorded" if recorded else None)
            )
        except Refusal:
            controller.close()
            raise
        theme.apply(window.theme_name, on_stage=True)
        self.stage = stage = Stage(controller, programme)
        stage.left.connect(self._come_back)
        stage.take_screens()
        self._hidden = [each for each in (window, window.twin) if each]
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
