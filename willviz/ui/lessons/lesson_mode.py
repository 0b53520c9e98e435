"""A lesson in the window: its panel, the panes that its step needs, and the pointer."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from willviz.app.services.model_download import ModelDownloader
from willviz.app.view.display_state import DisplayState
from willviz.app.workspace import Workspace
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.player import Player
from willviz.lessons.player.view import Mode, View
from willviz.lessons.slideshow.lesson_show import featured_pane, title_card
from willviz.storage import progress
from willviz.ui.dialogs.dialog import Suggest
from willviz.ui.lessons.library_dialog import LibraryDialog
from willviz.ui.lessons.panel import LessonPanel
from willviz.ui.panes.board import Board
from willviz.ui.panes.chat.welcome import usual_greeting
from willviz.ui.panes.pointer import Pointer
from willviz.ui.widgets.banners import NoticeBanner, Offer
from willviz.worker.jobs import Job


class LessonMode:
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        board: Board,
        top_bar_targets: Mapping[str, QWidget],
        downloader: ModelDownloader,
        reading: Job,
        notice: NoticeBanner,
        suggest: Suggest,
    ) -> None:
        self._window, self._workspace, self._board = window, workspace, board
        self._downloader, self._reading, self._notice = downloader, reading, notice
        self._suggest = suggest
        self.player = Player(workspace.lesson, workspace)
        self.panel = LessonPanel(self.player, downloader, self._finish)
        self.panel.hide()
        # Shortcuts, or a list or a text box with the focus would keep a clicker's keys.
        turns = {Qt.Key.Key_PageDown: self.player.forward, Qt.Key.Key_PageUp: self.player.back}
        self._page_keys = [QShortcut(key, window, partial(self._turn, turns[key])) for key in turns]
        for shortcut in self._page_keys:
            shortcut.setAutoRepeat(False)
        self.pointer = Pointer(window, {**board.targets, **top_bar_targets})
        self._own_panes: frozenset[str] | None = None  # as the user had them before the lesson
        self._arranged: object = None
        self._page: object = None

    def choose(self) -> LibraryDialog:
        dialog = LibraryDialog(self._window, self.begin, self.player, self._suggest)
        dialog.open()
        return dialog

    def begin(self, lesson: Lesson, step: int | None = None, mode: Mode | None = None) -> None:
        self._reading.cancel()  # a chat that arrived later would end the lesson
        self.player.open(lesson, mode, step=step)

    def greet(self) -> None:
        """Opens a recorded lesson, which needs no model, unless the user has begun to work."""
        state = self._workspace.state
        if not (state.chat.nodes or state.draft or state.pending or self._reading.running):
            with suppress(Refusal):  # the window is of use without it
                self.begin(library.find(progress.load().last or 1), mode="recorded")

    def _turn(self, move: Callable[[], None]) -> None:
        self.panel.save_answer()
        move()

    def _finish(self) -> None:
        """Offers the next lesson, once this one's progress is on the disk."""

        def offer() -> None:
            if not any(each.isVisible() for each in self._window.findChildren(LibraryDialog)):
                self.choose().rejected.connect(self.player.close)

        self._workspace.saver.run(lambda: self._workspace.post(offer))

    def _way_to_live(self, view: View) -> Offer | None:
        if view.can_go_live:
            return tr("Run it live"), partial(self.player.set_mode, "live")
        if self._downloader.running or view.has_model:
            return None
        return tr("Download the model to use your own words"), self.panel.download.go.click

    def _about_the_words(self, view: View, display: DisplayState) -> str:
        if view.mode != "recorded" or not display.state.draft or view.busy:
            return ""
        if view.can_go_live:
            return tr("The recording's words are fixed. Send your own, and the lesson runs live.")
        if view.has_model:
            return tr(
                "The recording's words are fixed. You can use yours once the engine is set up."
            )
        if self._downloader.running:
            return tr("The recording's words are fixed. You can use yours once the model is ready.")
        return tr("The recording's words are fixed. To use your own, download the model.")

    def show_display(self, display: DisplayState) -> None:
        view, board = self.player.view, self._board
        self.panel.setVisible(view is not None)
        for shortcut in self._page_keys:
            shortcut.setEnabled(view is not None)
        board.composer.coaching = view is None
        board.chat.greeting = usual_greeting() if view is None else title_card(view)
        board.composer.remark = self._about_the_words(view, display) if view else ""
        self._notice.way_to_live = self._way_to_live(view) if view else None
        if view is None:
            if self._own_panes is not None:
                board.show_only(self._own_panes)
                board.show_view("blocks", None)
                board.composer.box.setFocus()  # Qt would pass it from the panel to Learn
            self._own_panes = self._arranged = None
            self.pointer.point_at("")
            return
        if self._own_panes is None:
            self._own_panes = board.shown
        panes: set[str] = set(view.panes)
        if view.roaming and display.state.settings.memory == "off" and not display.state.notes:
            panes.discard("memory")
        if view.offers_verdict:
            panes.add("chat")  # the reply that the verdict is about
        featured = "" if view.roaming else featured_pane(view)
        if (arranged := (view.lesson, view.index, panes, featured)) != self._arranged:
            self._arranged = arranged
            board.show_only(panes, featured)
        board.show_view(view.stack_view, (view.lesson, view.index))
        if (page := (view.lesson, view.index, view.phase)) != self._page:
            self._page = page
            if view.phase == "see":  # it waits until the panes have their new rows
                QTimer.singleShot(0, board.stack, board.stack.show_most_attended)
        self.panel.show_view(view, display)
        self.pointer.point_at(view.point or "", ring=not view.busy)
