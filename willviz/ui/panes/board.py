"""The panes, laid out. The window has one board and the stage another."""

from collections.abc import Collection, Mapping
from pkgutil import resolve_name
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle, QWidget

from willviz.app.pane_registry import PANES, Area, PaneSpec, default_panes
from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import panes_for, shows_log
from willviz.app.why.report import is_explaining, is_pared_down
from willviz.ui.panes import resend_band
from willviz.ui.panes.budget.pane import BudgetPane
from willviz.ui.panes.chat.pane import ChatPane
from willviz.ui.panes.memory.pane import MemoryPane
from willviz.ui.panes.pane import BarePane, Pane, PaneContext
from willviz.ui.panes.stack.pane import StackPane
from willviz.ui.panes.turns.pane import TurnsPane
from willviz.ui.panes.why.attention import AttentionPane
from willviz.ui.panes.why.ranking import RankingPane
from willviz.ui.widgets.controls import column, fill

_GAP = 10
_LOW_PLOT = 70  # pixels of the budget's plot, while another pane is featured
_TALL = 840  # pixels of a board whose right-hand column has room for all the details
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_FEATURED = {_ACROSS: 1.35, _DOWN: 2.2}  # times the size of the largest neighbour
_Kind = TypeVar("_Kind", bound=BarePane)


class Board(QWidget):
    """Builds every registered pane, and places it in its area."""

    def __init__(self, context: PaneContext) -> None:
        super().__init__()
        self.named: dict[str, BarePane] = {
            spec.name: resolve_name(f"willviz.ui.panes.{spec.widget}")(context) for spec in PANES
        }
        self.panes = [pane for pane in self.named.values() if isinstance(pane, Pane)]
        # All that a lesson can point at.
        self.targets: dict[str, QWidget] = {
            s.name: self.named[s.name] for s in PANES if s.in_lessons
        }
        for pane in self.named.values():
            self.targets |= pane.targets
        self.chat, self.stack = self.pane(ChatPane), self.pane(StackPane)
        self.budget, self.memory = self.pane(BudgetPane), self.pane(MemoryPane)
        self.turns, self.composer = self.pane(TurnsPane), self.chat.composer
        self.composer.grow_asked.connect(self.turns.add_filler)
        fill(self.budget.header, self.turns.grow)
        self.attention, self.causes = AttentionPane(context.dispatch), RankingPane(context.dispatch)
        self._overlay: Pane | None = None  # one of those two, in place of the right-hand column
        self._explaining = False  # the verdict appears even where “Why?” isn't among the panes
        self._details = False
        self._state: State | None = None  # it can call for other panes than those chosen
        self.display: DisplayState | None = None  # the latest
        self._arranged: frozenset[str] = frozenset()
        self._featured: BarePane | None = None
        left, centre, right, bottom = _Split(_DOWN), _Split(_DOWN), _Split(_DOWN), _Split(_ACROSS)
        self._areas: dict[Area, _Split] = {
            "left": left,
            "centre": centre,
            "right": right,
            "bottom": bottom,
        }
        self._main, self._top = main, top = _BandSplit(_ACROSS), _Split(_ACROSS)
        main.hold({left: 34, centre: 39})
        top.hold({main: 73, right: 27})
        for moved, other in ((top, bottom), (bottom, top)):
            moved.splitterMoved.connect(lambda *_, a=moved, b=other: b.line_up_with(a))
        band = main.handle(1)
        assert isinstance(band, resend_band.ResendBand)
        self.band = band
        self._gap = QWidget(minimumHeight=_GAP, maximumHeight=_GAP)
        foot = (self.named[spec.name] for spec in PANES if spec.area == "foot")
        # The foot may be empty, so each row brings its own gap.
        self._rows = column(top, self._gap, bottom, *foot, spacing=0)
        self.setLayout(self._rows)
        self.shown: frozenset[str] = frozenset()
        self._view_for: object = None
        self.show_only(default_panes())

    def pane(self, kind: type[_Kind]) -> _Kind:
        return next(pane for pane in self.named.values() if isinstance(pane, kind))

    def show_only(self, names: Collection[str], featured: str = "") -> None:
        """The `featured` pane gets more room than any other."""
        self.shown = frozenset(spec.name for spec in PANES if {spec.name, spec.alias} & {*names})
        self._featured, recall = self.named.get(featured), self.budget.recall
        for pane in self.named.values():
            pane.featured = pane is self._featured
        low = featured == "why" or (featured not in ("", "budget") and "recall" not in names)
        recall.setMinimumHeight(_LOW_PLOT if low else recall.full_height)
        self._arrange()

    def _area_of(self, spec: PaneSpec, shown: Collection[str]) -> Area:
        """The bottom row is the budget's. A low window's details need a place in it too."""
        if spec.name == "compaction" and not {"stack", "recorded_stack"} & {*shown}:
            return "centre"
        raised = spec.name == "why" and self.named["why"] is self._featured
        if raised or ("budget" not in shown and "calls" not in shown):
            return "right" if spec.area == "bottom" else spec.area
        crowded = self._details and "next_token" in shown and self.height() < _TALL
        return "bottom" if spec.name == "cache" and crowded else spec.area

    def _panes(self) -> frozenset[str]:
        chosen = self.shown | {"why"} if self._explaining else self.shown
        return panes_for(self._state, chosen) if self._state else chosen

    def _arrange(self) -> None:
        shown = self._arranged = self._panes()
        covered = {spec.name for spec in PANES if spec.area == "right" and self._overlay}
        wanted = {self._overlay, *(self.named[name] for name in shown - covered)}
        for area, split in self._areas.items():
            here = [spec for spec in PANES if self._area_of(spec, shown) == area]
            here.sort(key=lambda spec: spec.area != area)  # a guest comes last
            guest = 36 if area == "bottom" else 60
            shares: dict[QWidget, int] = {
                self.named[spec.name]: spec.share if spec.area == area else guest for spec in here
            }
            overlays = (self.attention, self.causes) if area == "right" else ()
            split.hold(dict.fromkeys(overlays, 99) | shares)
        if "turns" not in shown or not (self.display and is_pared_down(self.display)):
            self.turns.grow.setVisible("turns" in shown)
        self.turns.sliders.set_opened(self._details or not self.shown >= default_panes())
        panes = (*self.named.values(), self.attention, self.causes)
        for pane in sorted(panes, key=lambda pane: pane in wanted):  # room is made first
            pane.setVisible(pane in wanted)
        for spec in PANES:
            if spec.on_demand and isinstance(pane := self.named[spec.name], Pane):
                pane.save_figure.setVisible(pane in wanted)
        self._main.setHandleWidth(resend_band.WIDTH if {"chat", "stack"} <= shown else _GAP)
        for split in (*self._areas.values(), self._main, self._top):  # the inner ones first
            split.settle(self._featured)
        below = self._areas["bottom"]
        share = 38 if not self._featured else 66 if below.isAncestorOf(self._featured) else 1
        self._gap.setHidden(self._top.isHidden() or below.isHidden())
        self._rows.setStretchFactor(self._top, 62)
        self._rows.setStretchFactor(below, share)
        self._rows.activate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._details and (event.oldSize().height() < _TALL) != (self.height() < _TALL):
            self._arrange()

    def show_view(self, view: str, step: object) -> None:
        """Chooses the stack's view once for each step, so that the user can still change it."""
        if (view, step) != self._view_for:
            self._view_for = (view, step)
            self.stack.unfold.setChecked(False)
            self.chat.unfold.setChecked(False)
            self.stack.views[view or "blocks"].setChecked(True)

    def make_room_for(self, state: State) -> None:
        self._state = state
        if self._panes() != self._arranged:
            self._arrange()

    def show_display(self, display: DisplayState) -> None:
        self.display = display
        self.make_room_for(display.state)
        for name, pane in self.named.items():
            if name in self._arranged or not shows_log(display.state):  # a log can be huge
                pane.show_display(display)
        self.band.show_display(display.of_chat)
        overlay: Pane | None = self.attention if display.state.why.attending else None
        overlay = self.causes if display.of_chat.ranking_request else overlay
        asked = (overlay, is_explaining(display), display.state.details)
        if asked != (self._overlay, self._explaining, self._details):
            self._overlay, self._explaining, self._details = asked
            self._arrange()
        self.turns.grow.setVisible("turns" in self._arranged and not is_pared_down(display))
        if overlay:
            overlay.show_display(display)


class _Split(QSplitter):
    def __init__(self, orientation: Qt.Orientation) -> None:
        super().__init__(orientation, childrenCollapsible=False, handleWidth=_GAP)
        self._shares: Mapping[QWidget, int] = {}
        self._settled_for: object = None

    def hold(self, shares: Mapping[QWidget, int]) -> None:
        """Takes these widgets, in order, from wherever they were."""
        self._shares = shares
        for at, widget in enumerate(shares):
            if self.indexOf(widget) != at:
                self.insertWidget(at, widget)

    def _weight(self, widget: QWidget) -> float:
        """A row of panes is as wide as they are together, and one that lacks a pane is narrower."""
        if not isinstance(widget, _Split) or widget.orientation() == _DOWN:
            return self._shares[widget]
        shown = [share for each, share in widget._shares.items() if not each.isHidden()]
        return sum(shown) if isinstance(widget, _BandSplit) else self._shares[widget] * len(shown)

    def settle(self, featured: QWidget | None) -> None:
        """Shares the room out afresh when other panes show, and goes away if none does."""
        self.setHidden(all(widget.isHidden() for widget in self._shares))
        sizes = [round(100 * self._weight(widget)) for widget in self._shares]
        for at, widget in enumerate(self._shares):
            if featured and (widget is featured or widget.isAncestorOf(featured)):
                sizes[at] = round(_FEATURED[self.orientation()] * max(sizes))
        layout = (sizes, self.orientation(), [widget.isHidden() for widget in self._shares])
        if layout != self._settled_for:
            self._settled_for = layout
            self.setSizes(sizes)

    def line_up_with(self, other: QSplitter) -> None:
        if self.count() == other.count() and all((*self.sizes(), *other.sizes())):
            self.setSizes(other.sizes())


class _BandSplit(_Split):
    def createHandle(self) -> QSplitterHandle:
        return resend_band.ResendBand(self)
