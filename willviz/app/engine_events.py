"""What the engine's news does to the state. Each kind is an action."""

from dataclasses import dataclass, replace

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.note_edits import AddNotes
from willviz.app.actions.requests import give_back, interrupt, keep_reply, try_this_cut
from willviz.app.actions.why import watch_proof
from willviz.app.state import Cursor, Notice, PendingTurn, State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why.other_curve import as_other, basis_of
from willviz.app.why_state import WhyState
from willviz.core import caveats
from willviz.core.calls import Began, Ended, Event
from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr
from willviz.core.model import ModelInfo
from willviz.core.prompt.token_counts import TokenCounts
from willviz.session.engine_state import EngineState
from willviz.session.operation import Crashed
from willviz.why.findings import Finding, Point, PreparedAnswer, Verdict
from willviz.worker.protocol import NotRecorded, Remembered

_MOST_CRASHES = 3


@dataclass(frozen=True)
class TurnAdvanced:
    """The session has already added the event to the engine's last call."""

    event: Event | Remembered

    def apply(self, state: State) -> State:
        event, pending, call = self.event, state.pending, state.engine.last
        if isinstance(event, Remembered):
            return AddNotes((event.note,), "model").apply(state)
        assert pending and call
        if not pending.began:
            state, pending = _accepted(state, pending), replace(pending, began=True)
        if call.cause == "summary":
            earlier = pending.summaries if isinstance(event, Began) else pending.summaries[:-1]
            return replace(state, pending=replace(pending, summaries=(*earlier, call)))
        if isinstance(event, Began) and (pending.summary or pending.chat is state.chat):
            state = replace(state, cursor=replace(state.cursor, step=None, spot=None))
        if isinstance(event, Ended):
            state = keep_reply(state, pending, call, event.result)
            return try_this_cut(state) if state.wants_what_if and not state.pending else state
        return replace(state, pending=replace(pending, call=call, summaries=()))


def _accepted(state: State, pending: PendingTurn) -> State:
    question = pending.question
    if question.cause == "what_if":
        return replace(state, cursor=Cursor())
    dragged = state.gesture == "drag" or state.wants_what_if
    state = replace(state.undoable(), cursor=Cursor(trying=dragged))
    if question.cause == "forced":
        return replace(state, settings=replace(state.settings, budget=question.settings.budget))
    if question.cause == "send":
        sent = question.history[-1].text if pending.from_draft else ""
        return replace(state, chat=pending.chat, draft=state.draft.removeprefix(sent), beside=None)
    return state


@dataclass(frozen=True)
class TurnRefused:
    refusal: Refusal

    def apply(self, state: State) -> State:
        notice = Notice(str(self.refusal), unrecorded=isinstance(self.refusal, NotRecorded))
        return replace(interrupt(state), notice=notice)


@dataclass(frozen=True)
class CountsAre:
    counts: TokenCounts

    def apply(self, state: State) -> State:
        return replace(state, token_counts=self.counts, counted_by=state.engine.info)


@dataclass(frozen=True)
class ProbeFound:
    key: str
    finding: Finding

    def apply(self, state: State) -> State:
        finding = self.finding
        if isinstance(finding, Point | PreparedAnswer) and finding.call:
            finding = replace(finding, call=finding.call.sharing(state.token_counts))
        state = replace(state, why=state.why.including(self.key, finding))
        return watch_proof(state) if isinstance(finding, Verdict) else state


@dataclass(frozen=True)
class EngineIs:
    engine: EngineState

    def apply(self, state: State) -> State:
        was_ready, state = state.engine.status == "ready", replace(state, engine=self.engine)
        if self.engine.problem and state.pending:
            return give_back(state, state.pending)
        return _loaded(state, info) if (info := self.engine.info) and not was_ready else state


def _loaded(state: State, info: ModelInfo) -> State:
    before, state = state.counted_by, state.within_context()
    if is_new := before is not None and before.fingerprint != info.fingerprint:
        curve = curve_at(resolve(replace(state, cursor=Cursor(state.cursor.turn))))
        other = as_other(curve, basis_of(curve.display)) if curve else None
        state = replace(state, why=replace(state.why, head=None, other_curve=other))
    if warnings := sentences(*map(caveats.shown, info.warnings)):
        if state.notice and state.notice.problem:
            return state.adding(Notice(warnings))
        return state.with_notice(warnings)
    if is_new and state.chat.turns and not state.pending:
        text = tr("The chat is now counted with the tokenizer of {model}.", model=info.name)
        notice = Notice(text, False, (tr("Ask it the last question"), Regenerate()))
        return replace(state.adding(notice), cursor=Cursor(ahead=True))
    return state


@dataclass(frozen=True)
class EngineCrashed:
    """The window starts it again, unless it keeps crashing."""

    engine: EngineState
    crash: Crashed

    def apply(self, state: State) -> State:
        before, engine, how = state.engine, self.engine, self.crash.how
        state = interrupt(state)
        if before.crashes:  # twice with no call in between: a measurement may be the cause
            state = replace(state, why=WhyState(findings=state.why.findings))
        if engine.crashes >= _MOST_CRASHES:
            named = {"how": how, "model": engine.setup.model}
            if before.status == "loading":
                crashes = tr("llama.cpp keeps crashing ({how}) while loading {model}.", **named)
            else:
                crashes = tr("llama.cpp keeps crashing ({how}) while running {model}.", **named)
            problem = sentences(crashes, tr("The file may be damaged, or too large."))
            return replace(state, engine=replace(engine, problem=problem))
        # Reading ahead would start again by itself, and may be what killed it.
        state = replace(state, ahead_crashed=state.ahead_crashed or before.ahead)
        state = replace(state, engine=EngineState(engine.setup, crashes=engine.crashes))
        if before.status == "loading":
            return state
        return state.with_notice(
            tr(
                "The engine stopped ({how}) and was restarted. The chat is intact: the model kept"
                " nothing but its cache.",
                how=how,
            )
        )
