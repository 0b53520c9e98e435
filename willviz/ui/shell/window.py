"""The window: lays the panes out, and shows each of them every new state."""

import gc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPointF, QSize, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QPaintEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QVBoxLayout, QWidget

from willviz.app.actions.conversation import Stop
from willviz.app.actions.navigation import Select, StepAlong, StepToken, StepTurn
from willviz.app.actions.options import Notify
from willviz.app.pane_registry import default_panes
from willviz.app.services.autosave import blank_like
from willviz.app.services.model_download import ModelDownloader
from willviz.app.services.second_model import cannot_ask_another
from willviz.app.state import REMEMBERED, Action, Notice, State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import is_long
from willviz.app.view.resolve import resolve
from willviz.app.workspace import Workspace
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.documents import Opened
from willviz.server.window_link import WindowLink
from willviz.session.engine_state import EngineState
from willviz.storage import paths
from willviz.storage.preferences import Preferences
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.drawing import theme
from willviz.ui.panes.board import Board
from willviz.ui.panes.cache.pane import CachePane
from willviz.ui.panes.next_token.pane import NextTokenPane
from willviz.ui.panes.pane import PaneContext
from willviz.ui.shell.error_handler import ErrorBanner
from willviz.ui.shell.file_commands import FileCommands
from willviz.ui.shell.menus import Menus
from willviz.ui.shell.top_bar import TopBar
from willviz.ui.widgets.banners import JobBanner, NoticeBanner, RemarkBanner, SecondModelBanner
from willviz.ui.widgets.controls import fill, row
from willviz.ui.widgets.frame_timer import FrameTimer
from willviz.ui.widgets.getting_ready import ModelBanner
from willviz.ui.widgets.model_language import ModelLanguageBanner
from willviz.ui.widgets.zoom import Zoom
from willviz.worker.engine_start import Opener
from willviz.worker.protocol import Setup

if TYPE_CHECKING:  # imported when first used, so that the window opens sooner
    from willviz.lessons.format.lesson import Lesson
    from willviz.ui.lessons.lesson_mode import LessonMode
    from willviz.ui.stage.launcher import StageLauncher

_POLL_MS = 1000  # for the notes and the engine, which another window or a command may change
_UNTIL_DELETED_MS = 200
_A_TURN_MS = 2  # lets the events that are waiting go first
_open_windows: set["Window"] = set()  # nothing else keeps a second window alive


def _choices_in(holder: State | Preferences) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in REMEMBERED}


class Window(QWidget):
    def __init__(self, setup: Setup, opener: Opener, theme_name: str = "system") -> None:
        super().__init__()
        self.theme_name, self.model = theme_name, setup.model
        theme.apply(theme_name)
        self.workspace = workspace = Workspace(State(EngineState(setup)), opener)
        self.saver, self.dispatch = workspace.saver, workspace.dispatch
        self.downloader = ModelDownloader(workspace)
        self.server = WindowLink(workspace)
        self.files, self.edits = FileCommands(self, workspace), EditCommands(self, workspace)
        self.display: DisplayState = resolve(workspace.state)
        self.twin: Window | None = None
        self._fill_due = self._was_shown = False
        self._shows_notes_for: object = None
        self._remembered = _choices_in(Preferences())
        self._lesson_mode: LessonMode | None = None
        self._stage_launcher: StageLauncher | None = None
        self.once_painted: Callable[[], None] | None = None  # work that the first frame can spare
        self.zoom = Zoom(self)
        self.zoom.changed.connect(self._remember_zoom)
        self._build()
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(workspace.notes_sync.refresh)
        self._poll.timeout.connect(self.downloader.engine.notice_others)
        self._poll.start()
        self._frames = FrameTimer(self, workspace)
        workspace.listeners.append(self._show_state)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.restyle)
        _open_windows.add(self)
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(paths.bundled("resources/icon.svg"))))
        self.composer.box.setFocus()

    def _build(self) -> None:
        dispatch = self.dispatch
        self.notice = NoticeBanner(dispatch)
        self.model_banner = ModelBanner(dispatch, self.downloader, self.choose_model)
        self.second_banner = SecondModelBanner(self.workspace.second_model)
        self.model_language = ModelLanguageBanner(self.workspace, self.choose_model)
        self._banners = (
            self.model_banner,
            self.model_language,
            JobBanner(self.files.reading, lambda: tr("Reading the file…")),
            JobBanner(self.files.exporting, self.files.export_status),
            self.second_banner,
            self.notice,
        )
        notes, banners = self.workspace.notes, self._banners
        context = PaneContext(
            dispatch,
            self.edits,
            self.workspace.post,
            notes,
            self.change_settings,
            banners,
            self.server,
            self.choose_second_model,
            lambda: not self.workspace.in_lesson,
        )
        self.board = board = Board(context)
        self.chat, self.stack, self.memory = board.chat, board.stack, board.memory
        self.next_token, self.cache = board.pane(NextTokenPane), board.pane(CachePane)
        self.composer, self.turns, self.budget = board.composer, board.turns, board.budget
        self.files.offer_figures(board)
        self.menus = Menus(self, self.workspace, board, self.files, self.edits)
        self.top_bar = TopBar(self.menus, dispatch, self.edits.system, self.choose_model)
        layout = QVBoxLayout(self.zoom.page)
        layout.setContentsMargins(10, 7, 10, 10)
        layout.setSpacing(7)
        self.middle = row(board, spacing=10)
        self.error_banner, self.language_banner = ErrorBanner(), RemarkBanner()
        fill(layout, self.top_bar, self.error_banner, self.language_banner, self.middle)
        layout.setStretchFactor(self.middle, 1)
        self.resize(1366, 768)

    @property
    def lesson_mode(self) -> "LessonMode":
        if self._lesson_mode is None:
            from willviz.ui.lessons.lesson_mode import LessonMode

            targets = self.top_bar.switches.named | {"model_button": self.top_bar.model}
            parts = (self.board, targets, self.downloader, self.files.reading, self.notice)
            self._lesson_mode = LessonMode(
                self.zoom.page, self.workspace, *parts, self.files.suggest
            )
            self.middle.insertWidget(0, self._lesson_mode.panel)
        return self._lesson_mode

    @property
    def stage_launcher(self) -> "StageLauncher":
        if self._stage_launcher is None:
            from willviz.ui.stage.launcher import StageLauncher

            self._stage_launcher = StageLauncher(self, self.workspace)
        return self._stage_launcher

    @property
    def lesson(self) -> "Lesson | None":
        view = self._lesson_mode.player.view if self._lesson_mode else None
        return view.lesson if view else None

    def _show_state(self, state: State) -> None:
        self.composer.show_draft(state.draft)
        if self.saver.holding or self._fill_due:
            return
        shown = self.display.state
        if is_long(state) and state.opened != shown.opened:
            self._open_in_stages(state)
        elif is_long(state) and state.token_counts is not shown.token_counts:
            self._fill_soon(state)
        else:
            self._fill(state)

    def _fill(self, state: State) -> None:
        self.display = display = resolve(state)
        if self._lesson_mode:
            self._lesson_mode.show_display(display)
        self.model_banner.shows_downloads = not self.workspace.in_lesson
        self.top_bar.show_display(display, self.workspace.in_lesson)
        self.board.show_display(display)
        for other in (self.menus, *self._banners):
            other.show_state(state)
        self._remember_view(state)
        listens = self.server.listener is not None
        self.menus.listening.setChecked(listens)
        program = tr("willviz (listening)") if listens else "willviz"
        if self.lesson:  # it chooses the panes, and its model is not the user's choice
            self.setWindowTitle(f"{self.lesson.title} – {program}")
            return
        if listens != ("requests" in self.board.shown):
            self.board.show_only(self.board.shown ^ {"requests"})
        # The notes come into view when they begin to matter, and the user can hide them again.
        written = sum(note.author == "model" for note in state.notes) if state.settings.tools else 0
        if (reasons := (state.settings.memory != "off", written)) != self._shows_notes_for:
            self._shows_notes_for = reasons
            if any(reasons):
                self.board.show_only(self.board.shown | {"memory"})
        name = self.saver.path.name if self.saver.path else state.title
        mark = " •" if self.saver.modified else ""
        self.setWindowTitle(f"{name}{mark} – {program}" if name else program)
        if state.engine.status == "ready" and state.engine.setup.model != self.model:
            self.model = model = state.engine.setup.model
            self.saver.prefer(lambda choices: setattr(choices, "model", model))

    def _fill_soon(self, state: State, then: Callable[[], None] = lambda: None) -> None:
        """Fitting a long chat afresh takes a frame of its own, so keys get a turn after it."""

        def fill() -> None:
            self._fill_due = False
            if self in _open_windows and not self.saver.holding:
                self._fill(self.workspace.state)
            then()

        resolve(state)
        self._fill_due = True
        QTimer.singleShot(_A_TURN_MS, self, fill)

    def _open_in_stages(self, state: State) -> None:
        """A long chat is arranged, filled in and painted, with a turn for keys between each two."""

        def paint() -> None:
            self.board.setUpdatesEnabled(True)

        self.display = resolve(state)
        self.board.setUpdatesEnabled(False)
        self.board.make_room_for(state)
        self._fill_soon(state, lambda: QTimer.singleShot(_A_TURN_MS, self, paint))

    def view_as(self, other: State | Preferences) -> None:
        """Takes up the remembered choices, before the first state is shown."""
        own, self._remembered = self.workspace.own, _choices_in(other)
        own.state = replace(own.state, **self._remembered)

    def _remember_view(self, state: State) -> None:
        if (view := _choices_in(state)) != self._remembered:
            self._remembered = view
            self.saver.prefer(lambda choices: vars(choices).update(view))

    def choose_theme(self, name: str) -> None:
        self.theme_name = name
        self.restyle()
        self.saver.prefer(lambda choices: setattr(choices, "theme", name))

    def _remember_zoom(self, percent: int) -> None:
        self.saver.prefer(lambda choices: setattr(choices, "zoom", percent))

    def restyle(self) -> None:
        on_stage = bool(self._stage_launcher and self._stage_launcher.stage)
        theme.apply(self.theme_name, on_stage=on_stage)
        self._show_state(self.workspace.state)

    def choose_model(self, second: bool = False) -> None:
        from willviz.ui.dialogs.models import ModelsDialog

        model = self.workspace.state.engine.setup.model
        ask = None if self._no_second_model() else self._ask_second_model
        ModelsDialog(
            self, model, self.dispatch, self.downloader, self.server.unload, ask, second
        ).open()

    def choose_second_model(self) -> None:
        if problem := self._no_second_model():
            self.dispatch(Notify(Notice(problem, problem=False)))
        else:
            self.choose_model(second=True)

    def _ask_second_model(self, model: str) -> None:
        """A download may have come first, and the user may have begun a lesson meanwhile."""
        if not self.workspace.in_lesson:
            self.workspace.second_model.ask(model)

    def _no_second_model(self) -> str:
        if self.workspace.in_lesson:
            return tr("A second model can be asked in your own chat, and not in a lesson.")
        return cannot_ask_another(resolve(self.workspace.state))

    def change_settings(self) -> None:
        from willviz.ui.dialogs.settings import SettingsDialog

        SettingsDialog(self, self.workspace.state, self.dispatch, self.saver.prefer).open()

    def toggle_listening(self) -> None:
        """The server's budget is the size of the window's cache, wherever the slider stands."""
        server, engine = self.server, self.workspace.own.state.engine
        if server.listener:
            server.stop()
            return
        budget = engine.context if engine.status == "ready" else engine.setup.context
        server.configure(replace(server.config, budget=budget))
        try:
            server.start()
        except Refusal as refusal:
            self.dispatch(Notify(Notice(str(refusal))))

    def open_experiments(self) -> None:
        from willviz.ui.experiments.dialog import open_experiments  # brings pyqtgraph with it

        open_experiments(self, self.workspace, self.files.suggest, lambda: self.files.shows_notes)

    def choose_lesson(self) -> None:
        self.lesson_mode.choose()

    def explore(self) -> None:
        """Leaves any lesson for the user's own chat. The place in the lesson is kept."""
        if self.lesson:
            self.lesson_mode.player.close()

    def choose_talk(self) -> None:
        self.stage_launcher.choose(self, self.lesson)

    def make_lesson(self) -> None:
        from willviz.ui.maker.dialog import open_maker

        open_maker(self, self.workspace, self.stage_launcher.present, self.files.suggest)

    def export_course(self) -> None:
        from willviz.ui.lessons.course_dialog import CourseDialog

        CourseDialog(self, self.workspace.post, self.files.suggest, self.files.shares_notes).open()

    def gather_answers(self) -> None:
        from willviz.ui.lessons.class_dialog import ClassDialog

        dialog = ClassDialog(self, self.workspace.post, self.files.suggest)
        dialog.open()
        dialog.ask_for_folder()

    def with_twin(self) -> list[QWidget]:
        return [self, self.twin] if self.twin else [self]

    def open_beside(self) -> None:
        """A second chat with an engine of its own: only the notes connect the two."""
        if self.twin is None:
            state = self.workspace.state
            self.twin = twin = Window(state.engine.setup, self.workspace.opener, self.theme_name)
            twin.twin = self
            twin.zoom.show_at(self.zoom.percent)
            twin.view_as(state)
            twin.saver.open_document(Opened(blank_like(state.settings)))
            self._take_side(0)
            twin._take_side(1)
        self.twin.activateWindow()

    def _take_side(self, side: int | None) -> None:
        """Fills half of the screen with only the chat, stack and notes; with None, all of it."""
        self.top_bar.ways.setVisible(side is None)
        self.board.show_only(
            {"chat", "stack", "memory", *(default_panes() if side is None else ())}
        )
        if side is None:
            self.showMaximized()
            return
        self.showNormal()
        room = self.screen().availableGeometry()

        def place() -> None:
            self.setMinimumWidth(0)  # the layouts may not have caught up with the hidden panes
            frame = self.frameSize() - self.size()
            self.resize(QSize(room.width() // 2, room.height()) - frame)
            self.move(room.x() + side * room.width() // 2, room.y())

        # The window can shrink only once Qt and the desktop have caught up with it.
        QTimer.singleShot(150, self, place)

    def showEvent(self, event: QShowEvent) -> None:
        """Work that was due begins only where its notice can be seen, and so not for a talk."""
        if not self._was_shown:
            self._was_shown = True
            self.downloader.engine.start()

    def go_on_downloading(self, model: str) -> None:
        self.saver.prefer(lambda choices: setattr(choices, "unfinished_download", ""))
        self.downloader.get(model)

    def _end_background_work(self) -> None:
        if self.downloader.running:
            model = self.downloader.name
            self.saver.prefer(lambda choices: setattr(choices, "unfinished_download", model))
        self.downloader.cancel()
        self.downloader.engine.cancel(wait=True)
        self.files.reading.cancel()
        self.files.exporting.cancel(wait=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        if task := self.once_painted:
            self.once_painted = None
            QTimer.singleShot(0, self, task)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shift, typed = event.modifiers() & Qt.KeyboardModifier.ShiftModifier, event.text()
        along = StepToken if shift else StepAlong
        actions: dict[int, Action] = {
            Qt.Key.Key_Left: along(-1),
            Qt.Key.Key_Right: along(1),
            Qt.Key.Key_Up: StepTurn(-1),
            Qt.Key.Key_Down: StepTurn(1),
            Qt.Key.Key_Escape: Stop() if self.workspace.state.pending else Select(None),
        }
        if action := actions.get(event.key()):
            self.dispatch(action)
        elif typed.isprintable() and typed.strip() and not self.composer.box.hasFocus():
            self.composer.box.setFocus()  # typing anywhere is meant for the message box
            if self.lesson and (view := self.lesson_mode.player.view) and not view.own_draft:
                self.composer.box.selectAll()  # the learner's words replace the script's
            self.composer.box.insertPlainText(typed)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data = event.mimeData()
        if files := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
            self.files.dropped(files[0], self._is_on_message_box(event.position()))
        else:
            self.files.paste(data.text())
        event.acceptProposedAction()

    def _is_on_message_box(self, point: QPointF) -> bool:
        box = self.composer.box
        return box.rect().contains(box.mapFromGlobal(self.mapToGlobal(point)).toPoint())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self in _open_windows and (
            self.files.put_off_closing() or not self.saver.may_leave("close")
        ):
            event.ignore()
            return
        if twin := self.twin:
            self.twin = twin.twin = None
            twin._take_side(None)
        if self._stage_launcher:
            self._stage_launcher.close()
        self.server.stop()
        self.error_banner.stop_listening()
        self._frames.stop()
        self._poll.stop()
        _open_windows.discard(self)
        self._end_background_work()
        self.workspace.close()
        if _open_windows:  # the program goes on, so this window's memory is wanted back
            self.deleteLater()
            QTimer.singleShot(_UNTIL_DELETED_MS, gc.collect)
