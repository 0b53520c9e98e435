"""Decides what the engine measures next, while it has no reply to write."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.explained import explanation_key, is_asked, notes_key
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import Curve, Span, curve_at
from willviz.app.why_state import prompt_key, question_key, reply_key
from willviz.core.notes import Note
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.privacy.unsent import only_those_sent
from willviz.why import probes as p
from willviz.why.facts import mentions
from willviz.why.findings import Causes, Explanation, Point, Stem, is_whole
from willviz.why.forms import forms
from willviz.worker.protocol import Investigate
from willviz.worker.replay.keys_v1 import digest

OwedProbe = tuple[str, Callable[[], p.Probe]]


def next_probe(state: State, running: str = "") -> Investigate:
    """Returns the most urgent measurement still to make. Its probe is None if there is none."""
    if state.engine.status != "ready" or state.why.suspended:
        return Investigate()
    findings = state.why.findings
    owed = [probe for probe in _owed_probes(state) if not is_whole(findings.get(probe[0]))]
    if state.gesture == "drag":  # restarting at every move would finish nothing
        owed.sort(key=lambda probe: probe[0] != running)
    return Investigate(owed[0][0], owed[0][1]()) if owed else Investigate()


def busy(state: State) -> bool:
    return next_probe(state).probe is not None


def verdict_key(display: DisplayState) -> str:
    """The key is empty unless the reply in view is being checked for a fact with a known stem."""
    state, why = display.state, display.state.why
    if not (display.own_call and why.fact and why.about_fact and is_asked(display)):
        return ""
    question = question_key(display.fitter, state.counted_by)
    if why.literal:
        noted = [note.text for note in _notes_in_reach(state) if mentions(note.text, why.fact)]
        return why.key("verdict", question, digest(why.explaining, noted))
    holding = tuple(note for note in _notes_in_reach(state) if forms(note.text, why.fact))
    return why.key("verdict", question, digest(why.explaining, notes_key(holding), why.fact))


def _notes_in_reach(state: State) -> tuple[Note, ...]:
    """What is measured of the watched fact is saved, so it mustn't draw on an unsent note."""
    if not state.notes_are_planted and not state.why.from_a_note:
        return only_those_sent(state.notes, state.chat)
    return state.notes


def causes_key(display: DisplayState) -> str:
    call, wanted = display.own_call, display.state.why.finding_causes
    return f"blame {wanted}" if call and wanted and wanted == reply_key(call) else ""


def attended(display: DisplayState) -> tuple[int, ...]:
    """Returns the ids that attention is shown over: those before the selected or focused token."""
    call, position = display.call, display.position
    if not display.state.why.attending or display.too_long or (call and not display.own_call):
        return ()
    if position is None and display.focus is not None:
        position = display.prompt.tokens + display.focus
    return (call.ids if call else display.prompt.ids)[: position or 0]


def attention_key(display: DisplayState) -> str:
    ids, model = attended(display), display.state.counted_by
    return f"attention {digest(model.fingerprint, ids)}" if ids and model else ""


def _owed_probes(state: State) -> Iterator[OwedProbe]:
    why, info, counted_by = state.why, state.engine.info, state.counted_by
    if not (why.fact or why.explaining or why.finding_causes or why.attending):
        return
    if not (info and counted_by and info.fingerprint == counted_by.fingerprint):
        return
    if key := attention_key(resolve(state)):
        yield key, partial(p.Attend, attended(resolve(state)))
    display = resolve(state).of_chat
    curve, call = curve_at(display), display.own_call
    if call and (key := explanation_key(display)):
        so_far = why.found(key, Explanation)
        yield key, partial(p.ExplainReply, display.history, call, state.notes, so_far)
    if curve or (call and why.fact and why.about_fact and is_asked(display)):
        question = question_key(display.fitter, counted_by)
        if (stem := why.stem_of(question)) is None:
            yield why.stem_key(question), partial(_find_stem, display)
        elif call and (key := verdict_key(display)):
            case = _case(display, call.prompt)
            sent = untold = None
            form = stem.form or why.fact
            if curve:
                sent = curve.here
                yield curve.here_key, partial(p.ScorePrompt, call, stem.text, form)
            if curve and prompt_key(call.prompt) == curve.spans[-1].key and curve.copies[-1]:
                untold = curve.untold
                yield curve.untold_key, partial(p.ScoreUntold, case, stem.text, form)
            yield key, partial(p.Judge, case, call, stem, sent, untold)
    if call and (key := causes_key(display)) and not why.causes_stopped:
        known = why.found(key, Causes)
        yield key, partial(p.FindCause, display.history, call, known.losses if known else ())
    if curve and curve.stem:
        yield from _points(curve, curve.stem)


def _points(curve: Curve, found: Stem) -> Iterator[OwedProbe]:
    """The cut in view and the cliffs come first. The rest is all drawn before it is answered."""
    display, stem, fact = curve.display, found.text, found.form or curve.why.fact

    def cut(index: int) -> OwedProbe:
        key = curve.keys[index]
        return key, partial(_score_cut, display, curve.spans[index], stem, fact, key)

    def unscored(indexes: Iterable[int]) -> Iterator[OwedProbe]:
        return (cut(index) for index in indexes if curve.keys[index] not in curve.why.findings)

    if display.own_call:
        yield curve.here_key, partial(p.ScorePrompt, display.own_call, stem, fact)
    if curve.at is not None:
        yield cut(curve.at)
    if curve.why.paused:
        return
    every = range(len(curve.spans))
    yield from unscored(curve.cliff_sides)
    yield from map(cut, curve.cliff_sides)
    case = _case(display, curve.spans[-1].prompt)
    yield curve.untold_key, partial(p.ScoreUntold, case, stem, fact)
    yield from unscored(every)
    yield from map(cut, reversed(every))  # the last to be scored are the ones still saved


def _case(display: DisplayState, prompt: Prompt) -> p.Case:
    why, notes = display.state.why, _notes_in_reach(display.state)
    return p.Case(why.fact, display.history, prompt, display.settings, notes, why.literal)


def _find_stem(display: DisplayState) -> p.Probe:
    chat = display.chat
    nodes = chat.children.get(chat.node_before(len(display.history)), [])
    calls = [display.call, *(chat.nodes[node].call for node in nodes)]
    replies = tuple(dict.fromkeys(call.reply for call in calls if call))
    return p.FindStem(_case(display, display.prompt), replies)


def _score_cut(display: DisplayState, span: Span, stem: str, fact: str, key: str) -> p.Probe:
    state = display.state
    # Near the top of the span, where the reply has most room, but clear of its edge.
    budget = span.high - min(4, (span.high - span.low) // 2)
    settings = replace(state.settings, budget=budget, cache="reuse")
    question = TurnRequest(
        display.history, settings, "what_if", extra_inputs=state.extra_inputs(display.chat)
    )
    point = state.why.found(key, Point)
    return p.ScoreCut(question, stem, fact, point.score if point else None)
