"""The panes, laid out. The window has one board and the stage another."""

from collections.abc import Callable, Collection

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from willviz.app.services.notes_sync import NotesSync
from willviz.app.view.display_state import DisplayState
from willviz.app.why.scheduler import causes_key
from willviz.ui.dialogs.edit_commands import EditCommands
from willviz.ui.panes.budget.pane import BudgetPane
from willviz.ui.panes.cache.pane import CachePane
from willviz.ui.panes.chat.composer import Composer
from willviz.ui.panes.chat.pane import ChatPane
from willviz.ui.panes.memory.pane import MemoryPane
from willviz.ui.panes.next_token.pane import NextTokenPane
from willviz.ui.panes.pane import Pane
from willviz.ui.panes.stack.pane import StackPane
from willviz.ui.panes.turns.pane import TurnsPane
from willviz.ui.panes.why.attention import AttentionPane
from willviz.ui.panes.why.causes import CausesPane
from willviz.ui.widgets.controls import Dispatch, fill

USUAL = frozenset({"chat", "stack", "next_token", "cache", "budget", "turns"})
_GAP = 7
_FEW_NOTES = 125  # pixels


class Board(QWidget):
    """`notes` are the cards that stand above the message box."""

    def __init__(
        self,
        dispatch: Dispatch,
        edits: EditCommands,
        notes_sync: NotesSync | None,
        change_settings: Callable[[], None],
        *notes: QWidget,
    ) -> None:
        super().__init__()
        self.turns = TurnsPane(dispatch)
        self.composer = Composer(dispatch, self.turns.add_filler, lambda: self.chat.explain())
        self.chat: ChatPane = ChatPane(
            dispatch, edits.block, edits.start_reply, *notes, self.composer
        )
        self.stack = StackPane(dispatch, edits.block)
        self.memory = MemoryPane(dispatch, notes_sync)
        self.next_token, self.cache = NextTokenPane(dispatch, change_settings), CachePane(dispatch)
        self.budget = BudgetPane(dispatch)
        self.attention, self.causes = AttentionPane(dispatch), CausesPane(dispatch)
        self.panes = (self.chat, self.stack, self.next_token, self.cache, self.budget, self.memory)
        self._lens: Pane | None = None  # it takes the right-hand column while it is open
        self.named: dict[str, QWidget] = {
            "chat": self.chat,
            "stack": self.stack,
            "next_token": self.next_token,
            "cache": self.cache,
            "budget": self.budget,
            "memory": self.memory,
            "turns": self.turns,
        }
        self.targets = self.named | {  # all that a lesson can point at
            "recall": self.budget.recall,
            "message_box": self.composer.box,
            "grow_button": self.turns.grow,
            "slider": self.budget.bar,
            "wipe_button": self.cache.wipe,
        }
        centre = _Split(Qt.Orientation.Vertical, {self.stack: 62, self.memory: 38})
        self._right = right = _Split(
            Qt.Orientation.Vertical,
            {self.next_token: 59, self.cache: 41, self.attention: 99, self.causes: 99},
        )
        middle = _Split(Qt.Orientation.Horizontal, {self.chat: 29, centre: 39, right: 32})
        self._splits = (centre, right, middle)  # the inner ones first
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(_GAP)
        fill(layout, middle, self.budget, self.turns)
        layout.setStretchFactor(middle, 1)
        layout.addStretch(0)  # these two centre the budget when it is alone
        layout.insertStretch(0, 0)
        self.shown: frozenset[str] = frozenset()
        self._view_for: object = None
        self.show_only(USUAL)

    def show_only(self, names: Collection[str], low: bool = False) -> None:
        """On a `low` board the odds and the cache stand side by side, and the notes are few."""
        self.shown = frozenset("budget" if name == "recall" else name for name in names)
        self._right.setOrientation(Qt.Orientation.Horizontal if low else Qt.Orientation.Vertical)
        self.memory.setMaximumHeight(
            _FEW_NOTES if low and "stack" in names else self.maximumHeight()
        )
        self._arrange()

    def _arrange(self) -> None:
        shown = self.shown - {"next_token", "cache"} if self._lens else self.shown
        wanted = {*(self.named.get(name) for name in shown), self._lens}
        panes = (*self.named.values(), self.attention, self.causes)
        for pane in sorted(panes, key=lambda pane: pane in wanted):  # room is made first
            pane.setVisible(pane in wanted)
        for split in self._splits:
            split.settle()

    def show_view(self, view: str, step: object) -> None:
        """Chooses the stack's view once for each step, so that the user can still change it."""
        if (view, step) != self._view_for:
            self._view_for = (view, step)
            self.stack.unfold.setChecked(False)
            self.chat.unfold.setChecked(False)
            self.stack.views[view.capitalize() or "Blocks"].setChecked(True)

    def show_display(self, display: DisplayState) -> None:
        for part in (self.composer, self.turns, *self.panes):
            part.show_display(display)
        lens: Pane | None = self.attention if display.state.why.attending else None
        if (lens := self.causes if causes_key(display.of_chat) else lens) is not self._lens:
            self._lens = lens
            self._arrange()
        if lens:
            lens.show_display(display)


class _Split(QSplitter):
    def __init__(self, orientation: Qt.Orientation, shares: dict[QWidget, int]) -> None:
        super().__init__(orientation, childrenCollapsible=False, handleWidth=_GAP)
        self._shares = shares
        self._settled_for: object = None
        for widget in shares:
            self.addWidget(widget)

    @property
    def _columns(self) -> int:
        across = self.orientation() == Qt.Orientation.Horizontal
        return sum(not widget.isHidden() for widget in self._shares) if across else 1

    def settle(self) -> None:
        """Shares the room out afresh when other panes show, and goes away if none does."""
        self.setHidden(all(widget.isHidden() for widget in self._shares))
        sizes = [
            100 * share * (widget._columns if isinstance(widget, _Split) else 1)
            for widget, share in self._shares.items()
        ]
        layout = (sizes, self.orientation(), [widget.isHidden() for widget in self._shares])
        if layout != self._settled_for:
            self._settled_for = layout
            self.setSizes(sizes)
