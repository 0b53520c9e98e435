"""What the “Why?” pane says about the reply in view."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.why import Explain
from willviz.app.state import Action
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import as_in_view
from willviz.app.why.remedies import Remedy, bring_back
from willviz.app.why.scheduler import obstacle, verdict_key
from willviz.app.why_state import question_key, reply_key
from willviz.why import copies, verdict_text
from willviz.why.findings import Failed, Verdict, Working

_FACT_METHOD = (
    "The reply is begun for the model, and the probability that it goes on with the fact is read."
    " Each bar is a separate run, and only the fact's place in the prompt differs."
)
_UNSHIFTED = " This is measured on a fresh reading, not on the shifted cells."


class Bar(NamedTuple):
    label: str
    p: float


@dataclass(frozen=True)
class Report:
    status: Literal["empty", "working", "done", "failed"]
    title: str
    sentence: str
    measured: str = ""  # what the bars are the probability of
    bars: tuple[Bar, ...] = ()
    other: tuple[str, str] | None = None  # what was changed, and the answer then
    words: str = ""  # to mark in that answer
    progress: float = 0
    remedy: Remedy | None = None
    method: str = ""


def verdict_on(display: DisplayState) -> Verdict | Working | Failed | None:
    """Returns None unless the reply in view is being checked for a named fact."""
    call, why = display.own_call, display.state.why
    if not (call and why.fact and why.explaining == reply_key(call)):
        return None
    finding = why.findings.get(verdict_key(display))
    if isinstance(finding, Verdict):
        return replace(finding, sent=as_in_view(finding.sent, display, finding.stem))
    if isinstance(finding, Failed):
        return finding
    question = question_key(display.fitter, display.state.counted_by)
    if not why.stem_of(question) and (failed := why.found(why.stem_key(question), Failed)):
        return failed
    if reason := obstacle(display.state):
        return Failed(reason)
    return finding if isinstance(finding, Working) else Working("Measuring its probability", 0, 3)


def is_explaining(display: DisplayState) -> bool:
    return verdict_on(display.of_chat) is not None


def report_at(display: DisplayState) -> Report:
    display = display.of_chat
    match verdict_on(display):
        case Verdict() as verdict:
            return _on_fact(display, verdict)
        case Working(doing, done, total):
            title = f"Measuring “{display.state.why.fact}”"
            return Report("working", title, f"{doing}…", progress=(done + 0.5) / total)
        case Failed(reason):
            return Report("failed", "Not measured", reason, remedy=Remedy("Try again", Explain()))
    if display.answer is None or display.state.pending:
        return Report("empty", "", "Once there is a reply, this can measure what it rests on.")
    sentence = "Measure which part of the chat this reply rests on."
    return Report("empty", "", sentence, remedy=Remedy("Explain this reply", Explain()))


def _on_fact(display: DisplayState, verdict: Verdict) -> Report:
    lead, other = " ".join(verdict.stem.text.split()), verdict.other_reply
    after = f"after “{lead}”" if lead else "as the reply's first words"
    shifted = display.call is not None and display.call.cache.shifted > 0
    return Report(
        "done",
        verdict_text.title(verdict),
        verdict_text.sentence(verdict) + _UNSHIFTED * shifted,
        f"Probability of “{verdict.fact}” {after}",
        tuple(Bar(label, score.p) for label, score in verdict_text.evidence(verdict)),
        None if other is None else (verdict_text.other_answer(verdict), other),
        verdict.fact,
        remedy=_fact_remedy(display, verdict),
        method=_FACT_METHOD,
    )


def _fact_remedy(display: DisplayState, verdict: Verdict) -> Remedy | None:
    if verdict.outcome in ("cut", "not_sent", "lost_in_summary"):
        return bring_back(display, copies.original(verdict.copies).source)
    again: Action = Regenerate(display.turn)
    return Remedy("Ask again", again) if verdict.outcome == "unlucky_sample" else None
