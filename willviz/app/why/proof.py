"""Makes a verdict's proof agree with the curve: one fact has one pair of figures.

The search scores a word after whatever came before it in some answer. Where that word is the named
fact, the proof is given after the curve's opening words instead. For a cause that the budget
dropped, it is two points of the curve: the one in view, and the first that sends the cause.
"""

from dataclasses import replace
from typing import NamedTuple

from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import Curve, as_in_view, curve_at
from willviz.core.caching import cached_on_first
from willviz.core.language import tr
from willviz.why.facts import mentions
from willviz.why.findings import Failed, Outcome, Point, Score, Verdict, VerdictStage, is_whole
from willviz.why.forms import forms
from willviz.why.keys import changed_key, prompt_id

_RISE = 2  # times the probability; less is what any rewording of a prompt can do


class Proof(NamedTuple):
    verdict: Verdict
    span: int | None = None  # of the curve, where its point is the other half of the proof
    budget: int = 0  # the smallest of that span
    owed: str = ""  # the key of a score that is still to be measured


@cached_on_first
def proof_at(display: DisplayState) -> Proof | None:
    if (verdict := display.verdict) is None:
        return None
    curve = curve_at(display)
    own = Proof(_with_figures_on_show(verdict, display, curve))
    if not (curve and verdict.complete and verdict.proof and _is_about_the_fact(verdict, curve)):
        return own
    if curve.stem is None or curve.here is None:
        key = curve.here_key if curve.stem else curve.why.stem_key(curve.question)
        return _awaiting(own, curve, key)
    return _from_the_curve(own, curve, curve.here) or _after_the_stem(own, curve, curve.here)


def _is_about_the_fact(verdict: Verdict, curve: Curve) -> bool:
    why, word = curve.why, verdict.fact or verdict.proof["As sent"].word
    if verdict.used_an_unsent_note and not why.from_a_note:
        return False  # what is measured of the fact is saved, and this must not be
    return bool(forms(word, why.fact) or mentions(why.fact, word))


def _with_figures_on_show(verdict: Verdict, display: DisplayState, curve: Curve | None) -> Verdict:
    """Two readings of a prompt round differently, so a figure that is on show elsewhere is used."""
    drawn = [*(point.score for point in curve.points if point), curve.here] if curve else []
    on_show = {score.quantity: score for score in drawn if score}
    sent = verdict.sent and as_in_view(verdict.sent, display)
    tried = (sent, verdict.removed, verdict.restored)
    sent, removed, restored = (score and on_show.get(score.quantity, score) for score in tried)
    return replace(verdict, sent=sent, removed=removed, restored=restored)


def _can_measure(curve: Curve, key: str) -> bool:
    state = curve.display.state
    is_ready = state.engine.status == "ready" and not state.obstacle
    return bool(is_ready and curve.display.own_call and not curve.why.found(key, Failed))


def _awaiting(own: Proof, curve: Curve, key: str) -> Proof:
    """Shows no figures that would then change. With no model, the verdict keeps its own."""
    if not _can_measure(curve, key):
        return own
    stage = VerdictStage(tr("Measuring the proof"), 4, 5)
    return Proof(replace(own.verdict, sent=None, other_reply=None, progress=stage), owed=key)


def _from_the_curve(own: Proof, curve: Curve, here: Score) -> Proof | None:
    verdict = own.verdict
    if verdict.outcome not in (Outcome.CUT, Outcome.LOST_IN_SUMMARY) or curve.at is None:
        return None
    wider = range(curve.at + 1, len(curve.spans))
    at = next((i for i in wider if verdict.source in curve.spans[i].prompt.parts), None)
    if at is None:
        return None
    key, point = curve.keys[at], curve.points[at]
    if not (is_whole(curve.why.findings.get(key)) or curve.why.paused) and _can_measure(curve, key):
        return _awaiting(own, curve, key)
    # The other turns that this budget brings back may distract the model, and then it is no proof.
    if point is None or point.score.p < _RISE * here.p:
        return None
    reply = _answer_under(curve, point)
    had_it = forms(verdict.other_reply or "", curve.why.fact)
    if reply is not None and not verdict.fact and had_it and not forms(reply, curve.why.fact):
        return None
    verdict = replace(verdict, sent=here, restored=point.score, other_reply=reply)
    if verdict.fact and reply is None:
        return None  # its sentence tells of that answer
    return Proof(verdict, at, curve.spans[at].low)


def _answer_under(curve: Curve, point: Point) -> str | None:
    """A point has no call where the chat itself holds the answer."""
    display, model = curve.display, curve.display.model
    nodes = display.chat.children.get(display.chat.node_before(len(display.history)), [])
    for call in (point.call, *(display.chat.nodes[node].call for node in nodes)):
        if call and call.stop != "stopped" and not (call.start or call.cause == "forced"):
            scored = call is point.call or prompt_id(call.prompt) == point.score.prompt
            if scored and model and call.model.fingerprint == model.fingerprint:
                return call.reply
    return None


def _after_the_stem(own: Proof, curve: Curve, here: Score) -> Proof:
    verdict, sent = own.verdict, own.verdict.proof["As sent"]
    if verdict.fact or sent.quantity[:2] == here.quantity[:2]:
        return own  # a verdict on a named fact is measured after the curve's opening words
    untold = curve.display.state.point_key(curve.question, curve.display.prompt, untold=True)
    key = changed_key(untold, verdict.changed, verdict.passage)
    if (point := curve.why.found(key, Point)) is None:
        return _awaiting(own, curve, key)
    removed, restored = (verdict.removed and point.score), (verdict.restored and point.score)
    verdict = replace(verdict, sent=here, removed=removed, restored=restored)
    if verdict.passage:  # the control was measured after other opening words
        verdict = replace(verdict, repeated=point.score, removed=None)
    return Proof(_with_figures_on_show(verdict, curve.display, curve))
