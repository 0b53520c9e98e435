"""What the “Why?” pane says about the reply in view, and the remedy that it offers."""

from dataclasses import dataclass
from typing import NamedTuple

from willviz.app.actions.conversation import Edit, Regenerate
from willviz.app.actions.options import SendHistory, SetMark
from willviz.app.actions.why import AskHere, Explain, ExplainFact
from willviz.app.state import Action, State
from willviz.app.view.display_state import DisplayState
from willviz.app.why.elsewhere import as_checked
from willviz.app.why.proof import Proof, proof_at
from willviz.core.caching import cached_on_first
from willviz.core.language import Later, sentences, tr, tr_as
from willviz.core.prompt.source import Source
from willviz.why.findings import Failed, Outcome, Verdict, VerdictStage
from willviz.why.forms import forms
from willviz.why.passages import with_quote
from willviz.why.report import VerdictReport, report, turn_of

_AUTHORS = {
    "imported": Later("Another model wrote this reply."),
    "filler": Later("This reply is prepared filler."),
    "typed": Later("You wrote this reply."),
}
_UNRECORDED = Later("This reply's tokens weren't recorded.")


def is_explaining(display: DisplayState) -> bool:
    return display.of_chat.verdict_request is not None or display.state.awaits_explanation


def is_pared_down(display: DisplayState) -> bool:
    """Beside a verdict, the simple view keeps only the controls that follow from it."""
    return not display.state.details and is_explaining(display)


def _has_reply(display: DisplayState) -> bool:
    return display.answer is not None and not (display.call and display.call.stop is None)


@cached_on_first
def report_at(display: DisplayState) -> VerdictReport:
    display = display.of_chat
    state, request, verdict = display.state, display.verdict_request, display.verdict
    if state.awaits_explanation:
        sentence = tr("It is explained as soon as it ends.")
        return VerdictReport("working", tr("Waiting for the reply"), sentence)
    if not _has_reply(display):
        sentence = tr("Once this question has a reply, this can measure what the reply rests on.")
        return VerdictReport("empty", "", sentence)
    if request is None:
        sentence = tr(
            "Find out which part of the chat this reply rests on, or what it was missing."
        )
        return VerdictReport("empty", "", sentence)
    call, probe, finished = display.call, request.probe, verdict and verdict.complete
    if not (call and probe and (finished or display.own_call)):
        return _by_another(display)
    failed = state.why.found(request.key, Failed)
    if not finished and (reason := failed.reason if failed else state.obstacle):
        return VerdictReport("failed", tr("Not measured."), reason)
    starting = Verdict(
        Outcome.UNCLEAR,
        call.reply,
        probe.fact,
        progress=VerdictStage(tr_as("a verdict's progress", "Starting"), 0, 5),
    )
    chat = display.chat
    answers = chat.children.get(chat.node_before(len(display.history)), [])
    imported = any(chat.nodes[node].block.origin == "imported" for node in answers)
    proof = proof_at(display) or Proof(starting)
    shown = report(proof.verdict, call, display.history, imported, proof.budget)
    return as_checked(shown, display)


def _by_another(display: DisplayState) -> VerdictReport:
    assert display.answer is not None
    call, here = display.call, display.state.engine.info
    author = _AUTHORS.get(display.answer.block.origin, _UNRECORDED)
    if here:
        offer = tr(
            "{model} can answer the same question here, and that answer is then explained.",
            model=here.name,
        )
    else:
        offer = tr(
            "A model on this computer can answer the same question here, and that answer is then"
            " explained."
        )
    return VerdictReport(
        "failed",
        tr("{model} wrote this reply.", model=call.model.name) if call else author(),
        sentences(tr("Only the model that wrote a reply can be measured on it."), offer),
    )


class Remedy(NamedTuple):
    label: str
    action: Action


def remedy_at(display: DisplayState) -> Remedy | None:
    """The one click that takes the user on from the report."""
    display, why = display.of_chat, display.state.why
    status, verdict = report_at(display).status, display.verdict
    if status == "empty":
        return Remedy(tr("Why?"), Explain()) if _has_reply(display) else None
    if status == "failed":
        if display.own_call is None:
            return Remedy(tr("Ask it here"), AskHere())
        if why.about_fact:
            return Remedy(tr("Try again"), ExplainFact())
        if display.own_call.model.recorded and why.fact:
            return Remedy(tr("Check “{fact}”", fact=why.fact), ExplainFact())
        return Remedy(tr("Try again"), Explain())
    model = display.state.engine.info
    if status == "working" or verdict is None or (model and model.recorded):
        return None  # the other remedies ask again, which takes the live model
    if verdict.outcome == Outcome.UNLUCKY_SAMPLE:
        return Remedy(tr("Ask again"), Regenerate(display.turn))
    if verdict.passage and (node := display.chat.node_before(len(display.history))) is not None:
        question = with_quote(verdict.passage, display.history[-1].text)
        return Remedy(tr("Ask with it quoted"), Edit(node, question))
    verdict = proof.verdict if (proof := proof_at(display)) else verdict
    helped = verdict.outcome.is_missing and forms(verdict.other_reply or "", verdict.fact)
    if verdict.causes or verdict.correction or helped:
        return _bring_back(display, verdict.source)
    return None


@dataclass(frozen=True)
class _ThenAskAgain:
    change: Action
    turn: int | None

    def apply(self, state: State) -> State:
        return Regenerate(self.turn).apply(self.change.apply(state))


def _bring_back(display: DisplayState, source: Source | None) -> Remedy | None:
    """Returns None if no single change would get the block sent."""
    if not isinstance(source, int) or source in display.prompt.parts:
        return None
    turn = turn_of(display.history, source)
    change: Action
    if not display.settings.history:
        label, change = tr("Send history"), SendHistory(True)
    elif display.prompt.mark.get(source) == "left_out":
        label, change = tr("Bring turn {turn} back", turn=turn), SetMark(source, "")
    else:
        label, change = tr("Pin turn {turn}", turn=turn), SetMark(source, "pinned")
    return Remedy(label, _ThenAskAgain(change, display.turn))
