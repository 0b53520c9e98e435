"""Actions that change what is in view, or how the next call is made."""

from dataclasses import dataclass, replace

from willviz.app.asking import interrupt, try_this_cut
from willviz.app.moment import resolve
from willviz.app.state import Cursor, Notice, Spot, State
from willviz.core.document import Document
from willviz.core.prompt import OPEN
from willviz.core.settings import DEFAULT_BUDGET, CacheMode, Sampling
from willviz.worker.messages import Setup


@dataclass(frozen=True)
class Drag:
    budget: int

    def apply(self, state: State) -> State:
        if state.gesture != "drag":
            if state.live and state.live.question.cause == "what_if":
                turn = len(state.live.chat.turns) - 1
                state = GoToTurn(turn).apply(replace(state, live=None))
            # A reply being written isn't in the chat yet; its own step of undo covers this drag.
            state = state if state.live else state.undoable()
        cursor = Cursor(state.cursor.turn, trying=True)
        state = replace(state, cursor=cursor, gesture="drag", wants_what_if=False, notice=None)
        budget = min(state.ceiling, max(resolve(state).floor, self.budget))
        return replace(state, settings=replace(state.settings, budget=budget))


@dataclass(frozen=True)
class DragByCut:
    """Moves the budget just far enough to drop, or bring back, one exchange."""

    direction: int

    def apply(self, state: State) -> State:
        start = resolve(state).settings.budget
        cuts = resolve(Drag(start).apply(state)).cuts
        kept = cuts.kept_at(start) + self.direction
        return Drag(state.ceiling if kept > cuts.most else cuts.needs(max(1, kept))).apply(state)


@dataclass(frozen=True)
class Release:
    def apply(self, state: State) -> State:
        return try_this_cut(replace(state, gesture="none")) if state.gesture == "drag" else state


@dataclass(frozen=True)
class GoToTurn:
    """One past the last turn is the next call."""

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
        return GoToStep((resolve(state).step or 0) + self.by).apply(state)


@dataclass(frozen=True)
class StepAlong:
    """Through the reply if one of its tokens is selected, and otherwise through the turns."""

    by: int

    def apply(self, state: State) -> State:
        return (StepTurn if state.cursor.step is None else StepToken)(self.by).apply(state)


@dataclass(frozen=True)
class Select:
    """A block or a token. Selecting it again, or selecting None, clears the selection."""

    spot: Spot | None

    def apply(self, state: State) -> State:
        spot = None if self.spot == state.cursor.spot else self.spot
        return replace(state, cursor=replace(state.cursor, spot=spot, step=None))


@dataclass(frozen=True)
class SelectPosition:
    position: int

    def apply(self, state: State) -> State:
        moment = resolve(state)
        prompt = moment.prompt
        if self.position < prompt.tokens:
            return Select(Spot(*prompt.locate(max(0, self.position)))).apply(state)
        if self.position < prompt.tokens + len(moment.steps):
            return GoToStep(self.position - prompt.tokens).apply(state)
        return Select(Spot(OPEN)).apply(state)


def _looking_ahead(state: State) -> State:
    """Shows the next call, where a changed setting can be seen."""
    return state if state.live else replace(state, cursor=Cursor(ahead=True))


@dataclass(frozen=True)
class SendHistory:
    on: bool

    def apply(self, state: State) -> State:
        return _looking_ahead(replace(state, settings=replace(state.settings, history=self.on)))


@dataclass(frozen=True)
class SetSampling:
    sampling: Sampling

    def apply(self, state: State) -> State:
        return replace(state, settings=replace(state.settings, sampling=self.sampling))


@dataclass(frozen=True)
class SetReplyRoom:
    reserve: int
    max_tokens: int

    def apply(self, state: State) -> State:
        settings = replace(state.settings, reserve=self.reserve, max_tokens=self.max_tokens)
        return _looking_ahead(replace(state, settings=settings))


@dataclass(frozen=True)
class SetCacheMode:
    mode: CacheMode

    def apply(self, state: State) -> State:
        return replace(state, settings=replace(state.settings, cache=self.mode))


@dataclass(frozen=True)
class WipeCache:
    def apply(self, state: State) -> State:
        state = interrupt(state)
        engine = replace(state.engine, wipes=state.engine.wipes + 1)
        return replace(state, engine=engine, cursor=Cursor(ahead=state.cursor.ahead))


@dataclass(frozen=True)
class UseModel:
    model: str

    def apply(self, state: State) -> State:
        state = interrupt(state)
        old = state.engine.setup
        engine = state.engine.restarted(Setup(self.model, old.context, old.template))
        return replace(state, engine=engine, ceiling=old.context, notice=None)


def _with_ceiling(state: State, ceiling: int) -> State:
    engine = state.engine
    if ceiling != engine.setup.context:  # a cache's size is fixed when it is made
        engine = engine.restarted(replace(engine.setup, context=ceiling))
    return replace(state, ceiling=ceiling, engine=engine).within_context()


@dataclass(frozen=True)
class SetCeiling:
    """Sets the top of the slider, and moves the budget there."""

    ceiling: int

    def apply(self, state: State) -> State:
        state = _with_ceiling(interrupt(state), self.ceiling)
        settings = replace(state.settings, budget=state.ceiling)
        cursor = Cursor(state.cursor.turn, ahead=state.cursor.ahead)
        return replace(state, settings=settings, cursor=cursor, notice=None)


def ceiling_for(tokens: int) -> int:
    return max(DEFAULT_BUDGET, -(-tokens // 256) * 256)


@dataclass(frozen=True)
class TakeUp:
    """Puts another chat in the window."""

    document: Document
    report: str = ""

    def apply(self, state: State) -> State:
        document = self.document
        calls = [node.call for node in document.chat.nodes if node.call]
        fresh = State(
            state.engine,
            document.chat,
            document.settings,
            document.ruler,
            document.model,
            document.title,
            opened=state.opened + 1,
            recordings=frozenset(calls),
            draft=state.draft,
            requests=state.requests,
            notice=Notice(self.report, problem=False) if self.report else None,
        )
        budgets = [call.settings.budget for call in calls]
        return _with_ceiling(fresh, ceiling_for(max([document.settings.budget, *budgets])))


@dataclass(frozen=True)
class Tell:
    notice: Notice | None

    def apply(self, state: State) -> State:
        return replace(state, notice=self.notice)
