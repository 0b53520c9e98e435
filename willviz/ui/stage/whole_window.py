"""Every pane at once, for questions. It shows the stage's chat, never the presenter's own."""

from PySide6.QtWidgets import QLabel, QWidget

from willviz.app.actions.options import ShowDetails
from willviz.app.controller import Controller
from willviz.app.pane_registry import default_panes
from willviz.app.view.display_state import DisplayState
from willviz.core.language import tr
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.panes.board import Board
from willviz.ui.panes.next_token.pane import NextTokenPane
from willviz.ui.panes.pane import PaneContext
from willviz.ui.widgets.controls import Stretch, button, column, holder, row
from willviz.ui.widgets.switches import Switches


class WholeWindow(QWidget):
    def __init__(self, controller: Controller, edits: EditCommands) -> None:
        super().__init__()
        dispatch = controller.dispatch
        self.board = board = Board(PaneContext(dispatch, edits, controller.post))
        board.composer.coaching = False
        board.pane(NextTokenPane).sampling.hide()
        for pane in (*board.panes, board.attention, board.causes):
            for action in (pane.copy_figure, pane.save_figure):
                pane.removeAction(action)
                action.setVisible(False)  # a file dialog would show the presenter's files
        self.switches = Switches(dispatch, edits.system)
        self.details = button(tr("Details"), self._toggle_details, check=True)
        self._dispatch, self._top = dispatch, holder(row(self.switches, None, self.details))
        self.setLayout(column(self._top, Stretch(board), margins=(12, 8, 12, 0)))
        self._panes: frozenset[str] = board.shown

    def _toggle_details(self) -> None:
        self._dispatch(ShowDetails(self.details.isChecked()))

    def words(self) -> list[str]:
        shown = (part for part in self.findChildren(QWidget) if part.isVisibleTo(self))
        said = (
            [part.text()] if isinstance(part, QLabel) else getattr(part, "words", list)()
            for part in shown
        )
        return [word for words in said for word in words]

    def show_slide(self, slide: Slide, display: DisplayState, alone: str) -> None:
        """With `alone`, shows only that pane."""
        board, state = self.board, display.state
        panes = frozenset([alone] if alone else default_panes())
        if state.notes and not alone:
            panes |= {"memory"}
        if panes != self._panes:
            self._panes = panes
            board.show_only(panes)
        self._top.setVisible(not alone)
        self.switches.show_settings(state.settings)
        self.details.setChecked(state.details)
        board.chat.greeting = slide.greeting
        board.show_view(slide.view, slide.number)
        board.composer.show_draft(state.draft)
        board.show_display(display)
