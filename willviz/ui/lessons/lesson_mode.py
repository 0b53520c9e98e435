"""A lesson in the window: its panel, the panes that its step needs, and the pointer."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from willviz.app.view.display_state import DisplayState
from willviz.core.errors import Refusal
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.player import Player
from willviz.lessons.player.view import Mode, View
from willviz.lessons.slideshow.lesson_show import title_card
from willviz.storage import progress
from willviz.ui.lessons.library_dialog import ShelfDialog
from willviz.ui.lessons.panel import LessonPanel
from willviz.ui.panes.chat.welcome import GREETING
from willviz.ui.panes.pointer import Pointer
from willviz.ui.widgets.banners import Offer

if TYPE_CHECKING:
    from willviz.ui.shell.window import Window


class LessonMode:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self.player = Player(window.controller, window.saver)
        self.panel = LessonPanel(self.player, window.downloader, self._finish)
        self.panel.hide()
        window.middle.insertWidget(0, self.panel)
        bar = window.top_bar
        targets = window.board.targets | bar.switches.named | {"model_button": bar.model}
        self.pointer = Pointer(window, targets)
        self._own_panes: frozenset[str] | None = None  # as the user had them before the lesson
        self._arranged: object = None

    def choose(self) -> ShelfDialog:
        dialog = ShelfDialog(self._window, self.begin)
        dialog.open()
        return dialog

    def begin(self, lesson: Lesson, step: int | None = None, mode: Mode | None = None) -> None:
        self._window.files.reading.cancel()  # a chat that arrived later would end the lesson
        self.player.open(lesson, mode, step=step)

    def greet(self) -> None:
        """Opens on something to click through at once, whether or not there is a model."""
        state = self._window.controller.state
        if not (
            state.chat.nodes or state.draft or state.pending or self._window.files.reading.running
        ):
            with suppress(Refusal):  # the window is of use without it
                self.begin(library.find(progress.load().last or 1), mode="recorded")

    def _finish(self) -> None:
        """Offers the next lesson, once this one's progress is on the disk."""
        window = self._window

        def offer() -> None:
            if not any(each.isVisible() for each in window.findChildren(ShelfDialog)):
                self.choose().rejected.connect(self.player.close)

        window.saver.run(lambda: window.controller.post(offer))

    def _way_to_live(self, view: View) -> Offer | None:
        if view.can_go_live:
            return "Run it live", partial(self.player.set_mode, "live")
        if self._window.downloader.running:
            return None
        return "Download the model to use your own words", self.panel.download.go.click

    def show_display(self, display: DisplayState) -> None:
        view, board = self.player.view, self._window.board
        self.panel.setVisible(view is not None)
        board.composer.coaching = self._window.model_banner.shows_downloads = view is None
        board.chat.greeting = GREETING if view is None else title_card(view)
        board.composer.remark = _about_the_words(view, display) if view else ""
        self._window.notice.way_to_live = self._way_to_live(view) if view else None
        if view is None:
            if self._own_panes is not None:
                board.show_only(self._own_panes)
                board.show_view("blocks", None)
            self._own_panes = self._arranged = None
            self.pointer.point_at("")
            return
        if self._own_panes is None:
            self._own_panes = board.shown
        panes: set[str] = set(view.panes)
        if view.roaming and display.state.settings.memory == "off" and not display.state.notes:
            panes.discard("memory")
        if view.offers_verdict:
            panes.add("chat")  # where the verdict appears
        if (arranged := (view.lesson, view.index, panes)) != self._arranged:
            self._arranged = arranged
            board.show_only(panes)
        board.show_view(view.stack_view, (view.lesson, view.index))
        self.panel.show_view(view, display)
        self.pointer.point_at("" if view.roaming or view.busy else view.point or "")


def _about_the_words(view: View, display: DisplayState) -> str:
    if view.mode != "recorded" or not display.state.draft or view.busy:
        return ""
    if view.can_go_live:
        return "The recording's words are fixed. Send your own, and the lesson runs live."
    return "The recording's words are fixed. To use your own, download the model."
