"""Actions that change the settings, switch the model or open another chat."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.requests import interrupt
from willviz.app.state import Cursor, Notice, State
from willviz.app.why_state import WhyState
from willviz.core.blocks import Mark
from willviz.core.conversation.document import Document
from willviz.core.language import tr
from willviz.core.settings import BUDGET_PRESETS, DEFAULT_BUDGET, LARGEST_WINDOW_BUDGET
from willviz.session.engine_state import EngineState
from willviz.why.findings import Kept, Point
from willviz.why.two_models import second_answer
from willviz.worker.protocol import Setup

_LARGEST_EAGER_CACHE = 8192  # tokens
_MOST_MARKERS = 32  # tokens around a block

Setting = Literal["tools", "think", "keep_reasoning", "memory", "policy"]


def _looking_ahead(state: State) -> State:
    """Shows the next call, where a changed setting can be seen."""
    return state if state.pending else replace(state, cursor=Cursor(ahead=True))


@dataclass(frozen=True)
class SendHistory:
    on: bool

    def apply(self, state: State) -> State:
        return _looking_ahead(SetSetting("history", self.on).apply(state))


def _offering_to_compare(state: State) -> State:
    if state.pending or not state.chat.turns or state.engine.status != "ready":
        return state
    offer = (tr("Ask it again"), Regenerate())
    return replace(state, notice=Notice(tr("See what this does to the last answer."), False, offer))


@dataclass(frozen=True)
class Switch:
    """Changes a setting that affects the prompt, and offers to regenerate the last reply."""

    name: Setting
    value: Any

    def apply(self, state: State) -> State:
        state = SetSetting(self.name, self.value).apply(state)
        return _looking_ahead(_offering_to_compare(state))


@dataclass(frozen=True)
class SetMark:
    """Pins a block of the history, leaves it out, or lets the budget decide again."""

    source: int
    mark: Mark

    def apply(self, state: State) -> State:
        state = interrupt(state)
        if not 0 <= self.source < len(state.chat.history):
            return state
        state = replace(state.undoable(), chat=state.chat.marked(self.source, self.mark))
        return _looking_ahead(_offering_to_compare(state))


@dataclass(frozen=True)
class SetReplyRoom:
    reserve: int
    max_tokens: int

    def apply(self, state: State) -> State:
        settings = replace(state.settings, reserve=self.reserve, max_tokens=self.max_tokens)
        return _looking_ahead(replace(state, settings=settings))


@dataclass(frozen=True)
class WipeCache:
    def apply(self, state: State) -> State:
        state = interrupt(state)
        engine = replace(state.engine, wants_wipe=True)
        return replace(state, engine=engine, cursor=Cursor(ahead=state.cursor.ahead))


@dataclass(frozen=True)
class UseModel:
    model: str

    def apply(self, state: State) -> State:
        state = interrupt(state)
        old = state.engine.setup
        engine = EngineState(Setup(self.model, old.context, old.template))
        return replace(state, engine=engine, ceiling=max(state.ceiling, old.context), notice=None)


def _with_ceiling(state: State, ceiling: int, cache: int) -> State:
    engine = state.engine
    if cache != engine.setup.context:  # a cache's size is fixed when it is made
        engine = EngineState(replace(engine.setup, context=cache))
    return replace(state, ceiling=ceiling, engine=engine).within_context()


@dataclass(frozen=True)
class SetCeiling:
    """Sets the context window's size (the top of the slider), and moves the budget there."""

    ceiling: int

    def apply(self, state: State) -> State:
        state = interrupt(state)
        settings = replace(state.settings, budget=self.ceiling)
        cursor = Cursor(state.cursor.turn, ahead=state.cursor.ahead)
        state = replace(state, settings=settings, cursor=cursor, notice=None)
        state = state.within_window()
        return _with_ceiling(state, state.settings.budget, state.settings.budget)


@dataclass(frozen=True)
class TryBudget:
    """Moves the budget and the top of the slider as a what-if: the cache stays as it is."""

    budget: int

    def apply(self, state: State) -> State:
        state, budget = interrupt(state), min(self.budget, LARGEST_WINDOW_BUDGET)
        cursor = Cursor(state.cursor.turn, state.cursor.ahead, trying=not state.cursor.ahead)
        ceiling = max(budget, min(state.runnable, state.engine.setup.context))
        settings = replace(state.settings, budget=budget)
        state = replace(state, settings=settings, ceiling=ceiling, cursor=cursor, notice=None)
        state = replace(state, log_view=replace(state.log_view, recorded=False))
        return state.within_context()


def ceiling_for(tokens: int) -> int:
    return min(max(DEFAULT_BUDGET, -(-tokens // 256) * 256), LARGEST_WINDOW_BUDGET)


def cache_for(budget: int) -> int:
    """A large budget gets no cache until the model is asked something that needs one."""
    return ceiling_for(budget) if budget <= _LARGEST_EAGER_CACHE else DEFAULT_BUDGET


def as_it_was(document: Document) -> Document:
    """An import under a budget that holds all of it, since no cut of ours ever happened to it."""
    settings = document.settings
    blocks = (*filter(None, [settings.system]), *document.chat.history)
    most = settings.max_tokens + _MOST_MARKERS
    for block in blocks:  # nothing is counted yet, but no token is shorter than a byte
        most += len(block.text.encode()) + _MOST_MARKERS
        if most > BUDGET_PRESETS[-1]:
            break
    preset = next((size for size in BUDGET_PRESETS if size >= most), BUDGET_PRESETS[-1])
    budget = ceiling_for(most) if most <= _LARGEST_EAGER_CACHE else preset
    return replace(document, settings=replace(settings, budget=budget))


@dataclass(frozen=True)
class OpenDocument:
    """Puts another chat in the window."""

    document: Document
    report: str = ""
    warning: str = ""

    def apply(self, state: State) -> State:
        document, state = self.document, interrupt(state)
        calls = [node.call for node in document.chat.nodes if node.call]
        found = {key: f for key, f in document.findings.items() if isinstance(f, Kept)}
        answers = [f.call for f in found.values() if isinstance(f, Point) and f.call]
        watched = asdict(document.watched) if document.watched else {}
        fresh = State(
            state.engine,
            document.chat,
            document.settings,
            document.token_counts,
            document.model,
            title=document.title,
            edited=document.edited,
            log=document.log,
            original=document.original,
            opened=state.opened + 1,
            beside=second_answer(document.chat),
            recordings=frozenset(calls + answers),
            notes=state.notes,
            notes_are_planted=state.notes_are_planted,
            why=WhyState(**watched, suspended=state.why.suspended, findings=found),
            draft=state.draft or document.draft,
            requests=state.requests,
            notice=Notice(self.report, problem=False) if self.report else None,
        ).viewed_like(state)
        if self.warning:
            fresh = fresh.adding(Notice(self.warning))
        fresh = fresh.within_window()
        used = ceiling_for(max((call.settings.budget for call in calls), default=0))
        cache = max(used, cache_for(document.settings.budget))
        ceiling = max(cache, fresh.settings.budget)
        kept = ceiling == state.ceiling and not state.is_what_if  # as a lesson's new chat keeps it
        return _with_ceiling(fresh, ceiling, ceiling if kept else cache)


@dataclass(frozen=True)
class SetField:
    """Sets one field of the state, and nothing else."""

    name: str
    value: Any

    def apply(self, state: State) -> State:
        return replace(state, **{self.name: self.value})


@dataclass(frozen=True)
class SetSetting(SetField):
    """Sets one field of the settings, and nothing else."""

    def apply(self, state: State) -> State:
        return replace(state, settings=replace(state.settings, **{self.name: self.value}))


NotesAre = partial(SetField, "notes")
Notify = partial(SetField, "notice")
WorkAhead = partial(SetField, "works_ahead")
ShowDetails = partial(SetField, "details")
ShowMotion = partial(SetField, "motion")
SetSampling = partial(SetSetting, "sampling")
SetCacheMode = partial(SetSetting, "cache")
