"""Actions that move through a log's calls, and search a chat."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from willviz.app.actions.navigation import GoToTurn
from willviz.app.state import Spot, State
from willviz.app.view.recorded import log_of, source_of


@dataclass(frozen=True)
class _SetView:
    name: str
    value: Any

    def apply(self, state: State) -> State:
        return replace(state, log_view=replace(state.log_view, **{self.name: self.value}))


ShowRecorded = partial(_SetView, "recorded")
ShowMatches = partial(_SetView, "matches")
ShowEveryBlock = partial(_SetView, "every_block")
ShowFilling = partial(_SetView, "filling")
ShowElsewhere = partial(_SetView, "looked_up")


@dataclass(frozen=True)
class Search:
    opened: bool = True

    def apply(self, state: State) -> State:
        view = state.log_view
        searches, matches = (view.searches + 1, view.matches) if self.opened else (0, None)
        return replace(state, log_view=replace(view, searches=searches, matches=matches))


@dataclass(frozen=True)
class GoToBlock:
    """Selects a block of the history in its turn, and picks the first call that came after it."""

    source: int

    def apply(self, state: State) -> State:
        turn = bisect_right(state.chat.turns, self.source, key=lambda turn: turn.first) - 1
        state = GoToTurn(turn).apply(state)
        state = replace(state, cursor=replace(state.cursor, spot=Spot(self.source)))
        if state.log is None:
            return state
        index = self.source + (source_of(state, 0) is None)
        call = bisect_left(state.log.calls, index + 1, key=lambda call: call.asked)
        return replace(state, log_view=replace(state.log_view, call=call, compaction=None))


@dataclass(frozen=True)
class PickCall:
    """Shows a recorded call's stack, and its reply in the chat."""

    call: int

    def apply(self, state: State) -> State:
        if not (calls := log_of(state).calls):
            return state
        call = max(0, min(self.call, len(calls) - 1))
        if (source := source_of(state, calls[call].asked)) is not None:
            state = GoToBlock(source).apply(state)
        return replace(state, log_view=replace(state.log_view, call=call, compaction=None))


@dataclass(frozen=True)
class PickCompaction:
    """Shows a summary beside the turns that it replaced."""

    number: int

    def apply(self, state: State) -> State:
        if not 0 <= self.number < len(compactions := log_of(state).compactions):
            return state
        if state.log:
            state = PickCall(compactions[self.number].before_call).apply(state)
        return replace(state, log_view=replace(state.log_view, compaction=self.number))
