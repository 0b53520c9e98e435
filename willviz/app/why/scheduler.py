"""Decides what the engine measures next, while it has no reply to write."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import Curve, curve_at
from willviz.app.why.proof import proof_at
from willviz.app.why_state import question_key
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.why import probes as p
from willviz.why.findings import Point, Ranking, Stem, is_whole
from willviz.why.keys import digest, prompt_id
from willviz.why.spans import BudgetSpan
from willviz.worker.protocol import Investigate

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
    return f"attention {digest([model.fingerprint, ids])}" if ids and model else ""


def _owed_probes(state: State) -> Iterator[OwedProbe]:
    why, info, counted_by = state.why, state.engine.info, state.counted_by
    if not (why.fact or why.verdict or why.ranking or why.attending):
        return
    if not (info and counted_by and info.fingerprint == counted_by.fingerprint):
        return
    if key := attention_key(resolve(state)):
        yield key, partial(p.Attend, attended(resolve(state)))
    display = resolve(state).of_chat
    curve, asked = curve_at(display), display.verdict_request
    if display.own_call and asked and asked.probe:
        yield from _verdict(display, asked.key, asked.probe)
    if curve and not curve.stem:
        yield why.stem_key(curve.question), partial(_find_stem, display)
    if (ranked := display.ranking_request) and ranked.probe and not why.ranking_stopped:
        known = why.found(ranked.key, Ranking)
        yield ranked.key, partial(replace, ranked.probe, known=known.losses if known else ())
    if curve and curve.stem:
        yield from _proof(curve, curve.stem)
        yield from _points(curve, curve.stem)


def _verdict(display: DisplayState, key: str, probe: p.FindVerdict) -> Iterator[OwedProbe]:
    """The stem and the scores that it shares with the curve come first, so the two agree."""
    why, curve = display.state.why, curve_at(display)
    if probe.fact and probe.fact == why.fact:
        question = question_key(display.fitter, display.state.counted_by)
        if (stem := why.stem_of(question)) is None:
            yield why.stem_key(question), partial(_find_stem, display)
        elif curve:
            yield _here(curve, stem)
            if curve.copies[-1] and prompt_id(display.prompt) == prompt_id(curve.spans[-1].prompt):
                yield _untold(curve, stem)
        scores = filter(None, [curve.here, curve.untold]) if curve else ()
        probe = replace(probe, stem=stem, scores=tuple(scores))
    yield key, partial(replace, probe, known=display.verdict)


def _proof(curve: Curve, stem: Stem) -> Iterator[OwedProbe]:
    """The scores that a finished verdict waits for."""
    display, proof = curve.display, proof_at(curve.display)
    if not (proof and (key := proof.owed)):
        return
    if key == curve.here_key:
        yield _here(curve, stem)
    elif key in curve.keys:
        yield key, partial(_score_cut, display, curve.spans[curve.keys.index(key)], stem, key)
    else:
        case, found = _case(display, display.prompt), proof.verdict
        yield key, partial(p.ScoreChanged, case, stem, found.changed, found.passage)


def _here(curve: Curve, stem: Stem) -> OwedProbe:
    display, call = curve.display, curve.display.own_call
    assert call is not None
    return curve.here_key, lambda: p.ScorePrompt(_case(display, call.prompt), stem, call)


def _untold(curve: Curve, stem: Stem) -> OwedProbe:
    widest = curve.spans[-1].prompt
    return curve.untold_key, lambda: p.ScoreUntold(_case(curve.display, widest), stem)


def _points(curve: Curve, stem: Stem) -> Iterator[OwedProbe]:
    """The cut in view and the cliffs come first. The rest is all drawn before it is answered."""

    def cut(index: int) -> OwedProbe:
        key = curve.keys[index]
        return key, partial(_score_cut, curve.display, curve.spans[index], stem, key)

    def unscored(indexes: Iterable[int]) -> Iterator[OwedProbe]:
        # A long, whole curve's caches can't all be saved, so later answers would read them again.
        if curve.is_cheap or not (curve.why.whole_curve or curve.why.literal):
            yield from (cut(at) for at in indexes if curve.keys[at] not in curve.why.findings)

    if curve.display.own_call:
        yield _here(curve, stem)
    if curve.at is not None:
        yield cut(curve.at)
    if curve.why.paused:
        return
    yield from unscored(curve.cliff_sides)
    yield from map(cut, curve.cliff_sides)
    yield _untold(curve, stem)
    yield from unscored(curve.wanted)
    # The last to be scored are the ones still saved.
    yield from map(cut, sorted(curve.wanted, reverse=True))


def _case(display: DisplayState, prompt: Prompt) -> p.Case:
    state, why = display.state, display.state.why
    notes = state.notes_for_the_fact
    return p.Case(why.fact, display.history, prompt, state.settings, notes, why.literal)


def _find_stem(display: DisplayState) -> p.Probe:
    chat = display.chat
    nodes = chat.children.get(chat.node_before(len(display.history)), [])
    calls = [display.call, *(chat.nodes[node].call for node in nodes)]
    replies = tuple(dict.fromkeys(call.reply for call in calls if call))
    return p.FindStem(replace(_case(display, display.prompt), settings=display.settings), replies)


def _score_cut(display: DisplayState, span: BudgetSpan, stem: Stem, key: str) -> p.Probe:
    state = display.state
    # Near the top of the span, where the reply has most room, but clear of its edge.
    budget = span.high - min(4, (span.high - span.low) // 2)
    settings = replace(state.settings, budget=budget, cache="reuse")
    question = TurnRequest(
        display.history, settings, "what_if", extra_inputs=state.extra_inputs(display.chat)
    )
    point = state.why.found(key, Point)
    return p.ScoreCut(_case(display, span.prompt), stem, question, point.score if point else None)
