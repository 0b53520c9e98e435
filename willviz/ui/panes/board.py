"""The panes, laid out. The window has one board and the stage another."""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from willviz.app.pane_registry import PANES, Area, default_panes
from willviz.app.view.display_state import DisplayState
from willviz.app.why.report import is_explaining
from willviz.app.why.scheduler import causes_key
from willviz.ui.panes.budget.pane import BudgetPane
from willviz.ui.panes.chat.pane import ChatPane
from willviz.ui.panes.memory.pane import MemoryPane
from willviz.ui.panes.pane import BarePane, Pane, PaneContext
from willviz.ui.panes.stack.pane import StackPane
from willviz.ui.panes.turns.pane import TurnsPane
from willviz.ui.panes.why.attention import AttentionPane
from willviz.ui.panes.why.causes import CausesPane
from willviz.ui.widgets.controls import fill

_GAP = 7
_FEW_NOTES = 125  # pixels
_Kind = TypeVar("_Kind", bound=BarePane)


class Board(QWidget):
    """Builds every registered pane, and places it in its area."""

    def __init__(self, context: PaneContext) -> None:
        super().__init__()
        self.named: dict[str, BarePane] = {
            spec.name: resolve_name(f"willviz.ui.panes.{spec.widget}")(context) for spec in PANES
        }
        self.panes = [pane for pane in self.named.values() if isinstance(pane, Pane)]
        self.targets: dict[str, QWidget] = dict(self.named)  # all that a lesson can point at
        for pane in self.named.values():
            self.targets |= pane.targets
        self.chat, self.stack = self.pane(ChatPane), self.pane(StackPane)
        self.budget, self.memory = self.pane(BudgetPane), self.pane(MemoryPane)
        self.turns, self.composer = self.pane(TurnsPane), self.chat.composer
        self.composer.grow_asked.connect(self.turns.add_filler)
        self.attention, self.causes = AttentionPane(context.dispatch), CausesPane(context.dispatch)
        self._overlay: Pane | None = None  # one of those two, in place of the right-hand column
        self._explaining = False  # the verdict appears even where “Why?” isn't among the panes
        left = _Split(Qt.Orientation.Vertical, self._shares("left"))
        centre = _Split(Qt.Orientation.Vertical, self._shares("centre"))
        self._right = right = _Split(
            Qt.Orientation.Vertical, self._shares("right") | {self.attention: 99, self.causes: 99}
        )
        middle = _Split(Qt.Orientation.Horizontal, {left: 29, centre: 39, right: 32})
        self._splits = (left, centre, right, middle)  # the inner ones first
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(_GAP)
        fill(layout, middle, *self._shares("bottom"))
        layout.setStretchFactor(middle, 1)
        layout.addStretch(0)  # these two centre the budget when it is alone
        layout.insertStretch(0, 0)
        self.shown: frozenset[str] = frozenset()
        self._view_for: object = None
        self.show_only(default_panes())

    def pane(self, kind: type[_Kind]) -> _Kind:
        return next(pane for pane in self.named.values() if isinstance(pane, kind))

    def _shares(self, area: Area) -> dict[QWidget, int]:
        return {self.named[spec.name]: spec.share for spec in PANES if spec.area == area}

    def show_only(self, names: Collection[str], low: bool = False) -> None:
        """On a `low` board the right-hand panes stand side by side, and the notes are few."""
        self.shown = frozenset(spec.name for spec in PANES if {spec.name, spec.alias} & {*names})
        self._right.setOrientation(Qt.Orientation.Horizontal if low else Qt.Orientation.Vertical)
        is_short = low and "stack" in names
        self.memory.setMaximumHeight(_FEW_NOTES if is_short else self.maximumHeight())
        self._arrange()

    def _arrange(self) -> None:
        covered = self._shares("right") if self._overlay else {}
        shown = self.shown | {"why"} if self._explaining else self.shown
        wanted = {self._overlay, *(self.named[name] for name in shown)} - {*covered}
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
        for pane in self.named.values():
            pane.show_display(display)
        if self._explaining != is_explaining(display):
            self._explaining = not self._explaining
            self._arrange()
        overlay: Pane | None = self.attention if display.state.why.attending else None
        if (overlay := self.causes if causes_key(display.of_chat) else overlay) != self._overlay:
            self._overlay = overlay
            self._arrange()
        if overlay:
            overlay.show_display(display)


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
