"""Decides what the engine measures next, in the time that the user leaves it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from willviz.app.state import State
from willviz.app.view.display_state import Moment
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import Curve, Span, curve_at
from willviz.app.why_state import prompt_key, question_key, reply_key
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import Question
from willviz.why import probes as p
from willviz.why.facts import mentions
from willviz.why.findings import Blame, is_whole
from willviz.worker.protocol import Investigate
from willviz.worker.replay.keys_v1 import digest

Wish = tuple[str, Callable[[], p.Probe]]


def next_probe(state: State, running: str = "") -> Investigate:
    """The most urgent measurement that is still owed, or one with no probe."""
    if state.engine.status != "ready" or state.inquiry.held:
        return Investigate()
    findings = state.inquiry.findings
    owed = [wish for wish in _wishes(state) if not is_whole(findings.get(wish[0]))]
    if state.gesture == "drag":  # to follow the handle would be to finish nothing
        owed.sort(key=lambda wish: wish[0] != running)
    return Investigate(owed[0][0], owed[0][1]()) if owed else Investigate()


def busy(state: State) -> bool:
    return next_probe(state).probe is not None


def obstacle(state: State) -> str:
    """Why nothing is being measured, if that is so."""
    if state.engine.status in ("missing", "failed"):
        return "There is no model to ask."
    return "It is waiting for the experiment to end." if state.inquiry.held else ""


def verdict_key(moment: Moment) -> str:
    """Empty unless the reply in view is being explained, and its stem is known."""
    state, call = moment.state, moment.own_call
    if not (call and state.inquiry.fact and state.inquiry.explaining == reply_key(call)):
        return ""
    question = question_key(moment.cuts, state.counted_by)
    noted = [note.text for note in state.notes if mentions(note.text, state.inquiry.fact)]
    return state.inquiry.key("verdict", question, digest(reply_key(call), noted))


def blame_key(moment: Moment) -> str:
    call, wanted = moment.own_call, moment.state.inquiry.blaming
    return f"blame {wanted}" if call and wanted == reply_key(call) else ""


def attended(moment: Moment) -> tuple[int, ...]:
    """The tokens before the selected one, or else before the reply's token in focus."""
    call, position = moment.call, moment.position
    if not moment.state.inquiry.attending or moment.too_long or (call and not moment.own_call):
        return ()
    if position is None and moment.focus is not None:
        position = moment.prompt.tokens + moment.focus
    return (call.ids if call else moment.prompt.ids)[: position or 0]


def attention_key(moment: Moment) -> str:
    ids, model = attended(moment), moment.state.counted_by
    return f"attention {digest(model.fingerprint, ids)}" if ids and model else ""


def _wishes(state: State) -> Iterator[Wish]:
    inquiry, info, counted_by = state.inquiry, state.engine.info, state.counted_by
    if not (inquiry.fact or inquiry.blaming or inquiry.attending):
        return
    if not (info and counted_by and info.fingerprint == counted_by.fingerprint):
        return
    if key := attention_key(resolve(state)):
        yield key, partial(p.Attend, attended(resolve(state)))
    moment = resolve(state).of_chat
    curve, call = curve_at(moment), moment.own_call
    if curve or (call and inquiry.fact and inquiry.explaining == reply_key(call)):
        question = question_key(moment.cuts, counted_by)
        if (stem := inquiry.stem_of(question)) is None:
            yield inquiry.stem_key(question), partial(_find_stem, moment)
        elif call and (key := verdict_key(moment)):
            sent = untold = None
            if curve:
                sent = curve.here
                yield curve.here_key, partial(p.ScorePrompt, call, stem.text, inquiry.fact)
            if curve and prompt_key(call.prompt) == curve.spans[-1].key and curve.copies[-1]:
                untold = curve.untold
                yield (
                    curve.untold_key,
                    partial(p.ScoreUntold, _case(moment, call.prompt), stem.text),
                )
            yield key, partial(p.Judge, _case(moment, call.prompt), call, stem, sent, untold)
    if call and (key := blame_key(moment)) and not inquiry.blame_stopped:
        known = inquiry.found(key, Blame)
        yield key, partial(p.FindCause, moment.history, call, known.losses if known else ())
    if curve and curve.stem:
        yield from _points(curve, curve.stem.text)


def _points(curve: Curve, stem: str) -> Iterator[Wish]:
    moment, fact = curve.moment, curve.inquiry.fact
    if moment.own_call:
        yield curve.here_key, partial(p.ScorePrompt, moment.own_call, stem, fact)
    for index in curve.order():
        if curve.inquiry.paused and (index is None or index != curve.at):
            return
        if index is None:
            case = _case(moment, curve.spans[-1].prompt)
            yield curve.untold_key, partial(p.ScoreUntold, case, stem)
        else:
            yield curve.keys[index], partial(_score_cut, moment, curve.spans[index], stem)


def _case(moment: Moment, prompt: Prompt) -> p.Case:
    state = moment.state
    return p.Case(state.inquiry.fact, moment.history, prompt, moment.settings, state.notes)


def _find_stem(moment: Moment) -> p.Probe:
    chat = moment.chat
    nodes = chat.children.get(chat.node_before(len(moment.history)), [])
    calls = [moment.call, *(chat.nodes[node].call for node in nodes)]
    replies = tuple(dict.fromkeys(call.reply for call in calls if call))
    return p.FindStem(_case(moment, moment.prompt), replies)


def _score_cut(moment: Moment, span: Span, stem: str) -> p.Probe:
    state = moment.state
    # Near the top of the span, where the reply has most room, but clear of its edge.
    budget = span.high - min(4, (span.high - span.low) // 2)
    settings = replace(state.settings, budget=budget, cache="reuse")
    question = Question(moment.history, settings, "what_if", material=state.material(moment.chat))
    return p.ScoreCut(question, stem, state.inquiry.fact)
