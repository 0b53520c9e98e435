"""Applies the messages of the engine's process to the state."""

from dataclasses import dataclass, replace

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.note_edits import AddNotes
from willviz.app.actions.requests import give_back, interrupt, keep_reply, try_this_cut
from willviz.app.actions.why import watch_proof
from willviz.app.state import Cursor, Notice, PendingTurn, State
from willviz.app.why_state import WhyState
from willviz.core.calls import Began, Call, Ended, Event, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.prompt import Placed
from willviz.core.prompt.token_counts import TokenCounts
from willviz.storage.models.catalog import NotDownloaded
from willviz.why.findings import Point, PreparedAnswer, Verdict
from willviz.worker import protocol as m
from willviz.worker.process import Died

_MOST_CRASHES = 3


@dataclass(frozen=True)
class EngineEvent:
    message: object

    def apply(self, state: State) -> State:
        match message := self.message:
            case m.Happened(request, event):
                return _happened(state, request, event)
            case m.Measured():
                return _measured(state, message)
            case m.Found(key, finding):
                if isinstance(finding, Point | PreparedAnswer) and finding.call:
                    call = _sharing_parts(finding.call, state.token_counts)
                    finding = replace(finding, call=call)
                state = replace(state, why=state.why.including(key, finding))
                return watch_proof(state) if isinstance(finding, Verdict) else state
            case m.Loaded():
                return _loaded(state, message)
            case m.LoadFailed(refusal):
                return _unavailable(state, refusal)
            case m.Refused(None, refusal):
                return state.with_notice(str(refusal))
            case m.Refused(request, refusal) if state.pending and state.pending.request == request:
                notice = Notice(str(refusal), unrecorded=isinstance(refusal, m.NotRecorded))
                return replace(interrupt(state), notice=notice)
            case m.Remembered(_, note):
                return AddNotes((note,), "model").apply(state)
            case m.Wiped():
                return replace(state, engine=replace(state.engine, last=None, ahead=False))
            case Died() if state.engine.status in ("loading", "ready"):
                return _died(state, message)
        return state


def _happened(state: State, request: int, event: Event) -> State:
    if isinstance(event, Began):
        event = Began(_sharing_parts(event.call, state.token_counts))
    # Even a call that nobody wants any more has changed the cache.
    call = advance(state.engine.last, event)
    state = replace(state, engine=replace(state.engine, last=call, crashes=0, ahead=request < 0))
    pending = state.pending
    if pending is None or pending.request != request:
        return state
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


def _sharing_parts(call: Call, token_counts: TokenCounts) -> Call:
    """The same call, holding no second copy of the blocks that every turn sends again."""
    stack = tuple(
        Placed(source, known if (known := token_counts.part(part.block)) == part else part)
        for source, part in call.prompt.stack
    )
    return replace(call, prompt=replace(call.prompt, stack=stack))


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


def _measured(state: State, measured: m.Measured) -> State:
    if measured.purpose == "draft":
        return replace(state, draft_part=measured.parts[0])
    counts = TokenCounts(measured.frame) if measured.purpose == "first" else state.token_counts
    counts = counts.including(measured.parts)
    return replace(state, token_counts=counts, counted_by=state.engine.info)


def _loaded(state: State, loaded: m.Loaded) -> State:
    info, before = loaded.info, state.counted_by
    engine = replace(state.engine, status="ready", info=info, context=loaded.context)
    state = replace(state, engine=engine).within_context()
    if is_new := before is not None and before.fingerprint != info.fingerprint:
        state = replace(state, why=replace(state.why, head=None))
    if info.warnings:
        if state.notice and state.notice.problem:
            return state.adding(Notice(" ".join(info.warnings)))
        return state.with_notice(" ".join(info.warnings))
    if is_new and state.chat.turns and not state.pending:
        text = f"The chat is now counted with the tokenizer of {info.name}."
        notice = Notice(text, False, ("Ask it the last question", Regenerate()))
        return replace(state.adding(notice), cursor=Cursor(ahead=True))
    return state


def _unavailable(state: State, refusal: Refusal) -> State:
    state = give_back(state, state.pending) if state.pending else state
    missing = isinstance(refusal, NotDownloaded)
    engine = replace(state.engine, status="missing" if missing else "failed", problem=str(refusal))
    return replace(state, engine=replace(engine, info=None, last=None))


def _died(state: State, death: Died) -> State:
    engine = state.engine
    loading = engine.status == "loading"
    # An accelerator's driver is the likeliest cause, so the next try does without it.
    suspect = loading or (engine.info is not None and not engine.info.backend.startswith("CPU"))
    setup = replace(engine.setup, gpu=engine.setup.gpu and not suspect)
    state = interrupt(state)
    if engine.crashes:  # twice with no call in between: a measurement may be the cause
        state = replace(state, why=WhyState(findings=state.why.findings))
    if engine.crashes + 1 >= _MOST_CRASHES:
        doing = "loading" if loading else "running"
        problem = f"llama.cpp keeps crashing ({death}) while {doing} {setup.model}."
        return _unavailable(state, Refusal(f"{problem} The file may be damaged, or too large."))
    # Reading ahead would start again by itself, and may be what killed it.
    state = replace(state, ahead_crashed=state.ahead_crashed or engine.ahead)
    state = replace(state, engine=engine.restarted(setup, engine.crashes + 1))
    if loading:
        return state
    return state.with_notice(
        f"The engine stopped ({death}) and was restarted. The chat is intact: the model kept"
        " nothing but its cache."
    )
