"""What news from the engine does to the state."""

from dataclasses import dataclass, replace

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.note_edits import AddNotes
from willviz.app.actions.requests import give_back, interrupt, keep_reply, try_this_cut
from willviz.app.state import Cursor, Live, Notice, State
from willviz.app.why_state import Inquiry
from willviz.core.calls import Began, Call, Ended, Event, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.prompt import Placed
from willviz.core.prompt.token_counts import Ruler
from willviz.storage.models.catalog import NotDownloaded
from willviz.why.findings import Point
from willviz.worker import protocol as m
from willviz.worker.process import Died

_MOST_CRASHES = 3


@dataclass(frozen=True)
class Heard:
    message: object

    def apply(self, state: State) -> State:
        match message := self.message:
            case m.Happened(request, event):
                return _happened(state, request, event)
            case m.Measured():
                return _measured(state, message)
            case m.Found(key, finding):
                if isinstance(finding, Point) and finding.call:
                    finding = replace(finding, call=_sharing_parts(finding.call, state.ruler))
                return replace(state, inquiry=state.inquiry.including(key, finding))
            case m.Loaded():
                return _loaded(state, message)
            case m.LoadFailed(refusal):
                return _unavailable(state, refusal)
            case m.Refused(None, refusal):
                return state.telling(str(refusal))
            case m.Refused(request, refusal) if state.live and state.live.request == request:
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
        event = Began(_sharing_parts(event.call, state.ruler))
    # Even a call that nobody wants any more has changed the cache.
    call = advance(state.engine.last, event)
    state = replace(state, engine=replace(state.engine, last=call, crashes=0, ahead=request < 0))
    live = state.live
    if live is None or live.request != request:
        return state
    if not live.began:
        state, live = _accepted(state, live), replace(live, began=True)
    if call.cause == "summary":
        earlier = live.summaries if isinstance(event, Began) else live.summaries[:-1]
        return replace(state, live=replace(live, summaries=(*earlier, call)))
    if isinstance(event, Began) and (live.summary or live.chat is state.chat):
        state = replace(state, cursor=replace(state.cursor, step=None, spot=None))
    if isinstance(event, Ended):
        state = keep_reply(state, live, call, event.result)
        return try_this_cut(state) if state.wants_what_if and not state.live else state
    return replace(state, live=replace(live, call=call, summaries=()))


def _sharing_parts(call: Call, ruler: Ruler) -> Call:
    """The same call, holding no second copy of the blocks that every turn sends again."""
    stack = tuple(
        Placed(source, known if (known := ruler.part(part.block)) == part else part)
        for source, part in call.prompt.stack
    )
    return replace(call, prompt=replace(call.prompt, stack=stack))


def _accepted(state: State, live: Live) -> State:
    question = live.question
    if question.cause == "what_if":
        return replace(state, cursor=Cursor())
    dragged = state.gesture == "drag" or state.wants_what_if
    state = replace(state.undoable(), cursor=Cursor(trying=dragged))
    if question.cause == "forced":
        return replace(state, settings=replace(state.settings, budget=question.settings.budget))
    if question.cause == "send":
        sent = question.history[-1].text if live.from_draft else ""
        return replace(state, chat=live.chat, draft=state.draft.removeprefix(sent), beside=None)
    return state


def _measured(state: State, measured: m.Measured) -> State:
    if measured.purpose == "draft":
        return replace(state, draft_part=measured.parts[0])
    ruler = Ruler(measured.frame) if measured.purpose == "first" else state.ruler
    return replace(state, ruler=ruler.including(measured.parts), counted_by=state.engine.info)


def _loaded(state: State, loaded: m.Loaded) -> State:
    info, before = loaded.info, state.counted_by
    engine = replace(state.engine, status="ready", info=info, context=loaded.context)
    state = replace(state, engine=engine).within_context()
    if before and before.fingerprint != info.fingerprint:
        state = replace(state, inquiry=replace(state.inquiry, head=None))
    if info.warnings:
        if state.notice and state.notice.problem:
            return state.adding(Notice(" ".join(info.warnings)))
        return state.telling(" ".join(info.warnings))
    if before and before.fingerprint != info.fingerprint and state.chat.turns and not state.live:
        text = f"The chat is now counted with the tokenizer of {info.name}."
        notice = Notice(text, False, ("Ask it the last question", Regenerate()))
        return replace(state.adding(notice), cursor=Cursor(ahead=True))
    return state


def _unavailable(state: State, refusal: Refusal) -> State:
    state = give_back(state, state.live) if state.live else state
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
        state = replace(state, inquiry=Inquiry(findings=state.inquiry.findings))
    if engine.crashes + 1 >= _MOST_CRASHES:
        doing = "loading" if loading else "running"
        problem = f"llama.cpp keeps crashing ({death}) while {doing} {setup.model}."
        return _unavailable(state, Refusal(f"{problem} The file may be damaged, or too large."))
    # Reading ahead would start again by itself, and may be what killed it.
    state = replace(state, reads_ahead=state.reads_ahead and not engine.ahead)
    state = replace(state, engine=engine.restarted(setup, engine.crashes + 1))
    if loading:
        return state
    return state.telling(
        f"The engine stopped ({death}) and was restarted. The chat is intact: the model kept"
        " nothing but its cache."
    )
