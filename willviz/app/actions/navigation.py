"""Actions that move the budget, or choose the turn and token in view."""

from bisect import bisect_left
from dataclasses import dataclass, replace

from willviz.app.actions.requests import try_this_cut
from willviz.app.state import Cursor, Spot, State
from willviz.app.view.resolve import resolve, same_blocks
from willviz.core.prompt.source import OPEN


@dataclass(frozen=True)
class Drag:
    budget: int

    def apply(self, state: State) -> State:
        if state.gesture != "drag":
            if state.pending and state.pending.question.cause == "what_if":
                turn = len(state.pending.chat.turns) - 1
                state = GoToTurn(turn).apply(state.without_pending())
            # A reply being written isn't in the chat yet; its own step of undo covers this drag.
            state = state if state.pending else replace(state.undoable(), redo=state.redo)
        cursor = Cursor(state.cursor.turn, trying=True)
        state = replace(state, cursor=cursor, gesture="drag", wants_what_if=False, notice=None)
        budget = min(state.ceiling, max(resolve(state).floor, self.budget))
        return replace(state, settings=replace(state.settings, budget=budget))


@dataclass(frozen=True)
class DragByCut:
    """Moves the budget just far enough to drop, or bring back, one exchange."""

    direction: int

    def apply(self, state: State) -> State:
        start = min(state.ceiling, resolve(state).settings.budget)
        display = resolve(Drag(start).apply(state))

        def next_cut(budget: int) -> int:
            """Returns the nearest budget in this direction that sends different blocks."""
            budgets = range(budget, state.ceiling + 1 if up else display.floor - 1, 1 if up else -1)
            here = display.fitter.at(budget)[0]
            at = bisect_left(
                budgets, True, key=lambda b: not same_blocks(display.fitter.at(b)[0], here)
            )
            return budgets[min(at, len(budgets) - 1)] if budgets else budget

        up = self.direction > 0
        return Drag(next_cut(max(start, display.floor))).apply(state)


@dataclass(frozen=True)
class Release:
    def apply(self, state: State) -> State:
        if state.gesture != "drag":
            return state
        state = try_this_cut(replace(state, gesture="none"))
        unchanged = not state.pending and state.undo[-1:] == (state.snapshot,)
        return replace(state, undo=state.undo[:-1]) if unchanged else state


@dataclass(frozen=True)
class GoToTurn:
    """Shows a turn. The index after the last turn shows the next call."""

    turn: int

    def apply(self, state: State) -> State:
        last, turn = len(state.shown_chat.turns) - 1, max(0, self.turn)
        return replace(state, cursor=Cursor(turn if turn < last else None, ahead=turn > last))


@dataclass(frozen=True)
class StepTurn:
    by: int

    def apply(self, state: State) -> State:
        turn = resolve(state).turn
        turn = len(state.shown_chat.turns) if turn is None else turn
        return GoToTurn(turn + self.by).apply(state)


@dataclass(frozen=True)
class GoToStep:
    step: int

    def apply(self, state: State) -> State:
        steps = resolve(state).steps
        step = max(0, min(self.step, len(steps) - 1)) if steps else None
        return replace(state, cursor=replace(state.cursor, step=step, spot=None))


@dataclass(frozen=True)
class StepToken:
    by: int

    def apply(self, state: State) -> State:
        return GoToStep((resolve(state).focus or 0) + self.by).apply(state)


@dataclass(frozen=True)
class StepAlong:
    """Steps through the reply if one of its tokens is selected, or else through the turns."""

    by: int

    def apply(self, state: State) -> State:
        return (StepTurn if state.cursor.step is None else StepToken)(self.by).apply(state)


@dataclass(frozen=True)
class ShowSummary:
    """Shows a call that wrote the turn's summary. None shows the turn again."""

    index: int | None

    def apply(self, state: State) -> State:
        return replace(state, cursor=Cursor(state.cursor.turn, summary=self.index))


@dataclass(frozen=True)
class Select:
    """Selects a block or a token. Selecting it again, or None, clears the selection."""

    spot: Spot | None

    def apply(self, state: State) -> State:
        spot = None if self.spot == state.cursor.spot else self.spot
        return replace(state, cursor=replace(state.cursor, spot=spot, step=None))


@dataclass(frozen=True)
class SelectPosition:
    position: int

    def apply(self, state: State) -> State:
        display = resolve(state)
        prompt = display.prompt
        if self.position < prompt.tokens:
            return Select(Spot(*prompt.locate(max(0, self.position)))).apply(state)
        if self.position < prompt.tokens + len(display.steps):
            return GoToStep(self.position - prompt.tokens).apply(state)
        return Select(Spot(OPEN)).apply(state)
