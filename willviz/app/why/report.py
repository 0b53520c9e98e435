"""What the “Why?” pane says about the reply in view."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.why import AskHere, Explain, ExplainFact
from willviz.app.view.display_state import DisplayState
from willviz.app.view.explained import explanation_at, is_asked, obstacle
from willviz.app.why.curve import as_in_view, curve_at
from willviz.app.why.remedies import Remedy, bring_back, turn_of
from willviz.app.why.scheduler import verdict_key
from willviz.app.why_state import question_key
from willviz.core.prompt.source import Section, Source, section_of
from willviz.why import copies, verdict_text
from willviz.why.findings import Explanation, Failed, Verdict, Working
from willviz.why.forms import forms

_FACT_METHOD = (
    "The reply is begun for the model, and its probability of going on with the fact is read."
    " Each bar is a separate run, in which only the fact's place in the prompt differs."
)
_UNCLEAR_METHOD = (
    "The model is given only the sentences that matter and the question. The reply is scored with"
    " the fact in them, and then with a blank or a later value in its place."
)
_METHOD = (
    "The same reply is scored again with earlier exchanges taken out, and the question is asked"
    " again with unsent ones put back. A word whose probability falls a long way depends on them."
    " This shows what the reply rests on, not whether it is right."
)
_UNSHIFTED = " It is measured on a fresh reading, not on the shifted cells."
_NAMES = {
    Section.SYSTEM: "the system prompt",
    Section.TEMPLATE: "the template's own prompt",
    Section.TOOLS: "the tools' descriptions",
    Section.EXAMPLE: "a worked example",
    Section.NOTE: "a note",
    Section.SUMMARY: "the summary",
    Section.RECALLED: "a recalled turn",
}
_TITLES = {
    "rests_on_chat": "It rests on {}.",
    "cut": "{} was cut.",
    "not_sent": "{} wasn't sent.",
    "lost_in_summary": "The summary lost {}.",
    "independent": "It needs nothing from the chat.",
    "unclear": "Unclear.",
}
_AUTHORS = {
    "imported": "Another model wrote this reply.",
    "filler": "This reply is prepared filler.",
    "typed": "You wrote this reply.",
}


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
    doing: str = ""
    progress: float = 0
    remedy: Remedy | None = None
    method: str = ""
    whose: str = ""  # says whose answer it is, where the question has another author's too


def verdict_on(display: DisplayState) -> Verdict | Working | Failed | None:
    """Returns None unless the reply in view is being checked for a named fact."""
    why = display.state.why
    if not (display.own_call and why.about_fact and is_asked(display)):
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
    return finding if isinstance(finding, Working) else Working("Finding how it is said", 0, 3)


def is_explaining(display: DisplayState) -> bool:
    return is_asked(display.of_chat) or display.state.awaits_explanation


def report_at(display: DisplayState) -> Report:
    display = display.of_chat
    state, call = display.state, display.call
    if state.awaits_explanation:
        return Report("working", "Waiting for the reply", "It is explained as soon as it ends.")
    if display.answer is None or (call and call.stop is None):
        return Report("empty", "", "Once there is a reply, this can measure what it rests on.")
    if not is_asked(display):
        sentence = "Find out which part of the chat this reply rests on, or what it was missing."
        return Report("empty", "", sentence, remedy=Remedy("Explain this reply", Explain()))
    verdict = verdict_on(display)
    report = _on_fact(display, verdict) if verdict else _on_reply(display)
    shifted = bool(report.method and call and call.cache.shifted)
    whose = _whose(display) if report.status != "failed" else ""
    return replace(report, method=report.method + _UNSHIFTED * shifted, whose=whose)


def _whose(display: DisplayState) -> str:
    chat, call = display.chat, display.call
    answers = chat.children.get(chat.node_before(len(display.history)), [])
    if call and any(chat.nodes[node].block.origin == "imported" for node in answers):
        return f"This explains {call.model.name}'s own answer, not the imported one."
    return ""


def _on_reply(display: DisplayState) -> Report:
    state, found = display.state, explanation_at(display)
    if isinstance(found, Explanation) and found.complete:
        return _explained(display, found)
    if display.own_call is None:
        return _by_another(display)
    if reason := found.reason if isinstance(found, Failed) else obstacle(state):
        remedy = Remedy("Try again", Explain())
        if display.own_call.model.recorded and state.why.fact:
            remedy = Remedy(f"Check “{state.why.fact}”", ExplainFact())
        return Report("failed", "Not measured.", reason, remedy=remedy)
    if not isinstance(found, Explanation) or found.progress is None:
        found = Explanation("unclear", "", progress=Working("Starting", 0, 5))
    report = Report("working", "Measuring…", _known_at_once(display))
    if found.causes:
        report = _explained(display, found)
        report = replace(report, title=f"So far: {report.title}", remedy=None, method="")
    return _under_way(report, found.progress)


def _under_way(report: Report, work: Working | None) -> Report:
    if work is None:
        return report
    progress = (work.done + 0.5) / work.total
    return replace(report, status="working", doing=f"{work.doing}…", progress=progress)


def _known_at_once(display: DisplayState) -> str:
    if unsent := display.unsent_turns(display.prompt):
        turns = "1 earlier turn wasn't" if unsent == 1 else f"{unsent:,} earlier turns weren't"
        return f"{turns} sent to the model."
    return "The whole chat was sent to the model."


def _by_another(display: DisplayState) -> Report:
    assert display.answer is not None
    call, here = display.call, display.state.engine.info
    title = _AUTHORS.get(display.answer.block.origin, "This reply's tokens weren't recorded.")
    model = here.name if here else "A model on this computer"
    return Report(
        "failed",
        f"{call.model.name} wrote this reply." if call else title,
        "Only the model that wrote a reply can be measured on it."
        f" {model} can answer the same question here, and that answer is then explained.",
        remedy=Remedy("Ask it here", AskHere()),
    )


def _name(display: DisplayState, source: Source) -> str:
    if not isinstance(source, int):
        return _NAMES.get(section_of(source), "the prompt")
    if source >= display.newest:
        return "the tool's result"
    turn = turn_of(display, source)
    return f"turn {turn}" if turn else _NAMES[Section.SYSTEM]


def _title(display: DisplayState, outcome: str, source: Source | None) -> str:
    title = _TITLES[outcome].format("it" if source is None else _name(display, source))
    return title[0].upper() + title[1:]


def _explained(display: DisplayState, found: Explanation) -> Report:
    source = found.quote.source if found.quote else next(iter(found.because), None)
    other = found.other_reply
    report = Report(
        "done",
        _title(display, found.outcome, source),
        verdict_text.sentence(found),
        other=None if other is None else (verdict_text.other_answer(found), other),
        remedy=None if source is None else bring_back(display, source),
        method=_METHOD,
    )
    if not (proof := found.proof):
        return report
    # Two readings of a prompt round differently, so a figure that the curve shows is used here.
    curve, sent, changed = curve_at(display), proof.sent, proof.changed
    stem = curve.stem.text.strip() if curve and curve.stem else None
    if curve and (curve.why.fact, stem) == (proof.word, proof.stem.strip()):
        sent = curve.here.p if curve.here else sent
        sources = display.prompt.parts.keys() ^ set(found.changed)
        for span, point in zip(curve.spans, curve.points, strict=True):
            if point and span.prompt.parts.keys() == sources and not span.prompt.covers:
                changed = point.score.p
    label = "Taken out" if found.outcome == "rests_on_chat" else "Put back"
    bars = (Bar("As sent", sent), Bar(label, changed))
    return replace(report, measured=_measured(proof.word, proof.stem), bars=bars, words=proof.word)


def _measured(words: str, stem: str) -> str:
    lead = stem.split()
    after = f"after “{'…' * (len(lead) > 5)}{' '.join(lead[-5:])}”"
    return f"Probability of “{words}” {after if lead else 'at the start'}"


def _on_fact(display: DisplayState, verdict: Verdict | Working | Failed) -> Report:
    if isinstance(verdict, Working):
        title = f"Measuring “{display.state.why.fact}”…"
        return _under_way(Report("working", title, _known_at_once(display)), verdict)
    if isinstance(verdict, Failed):
        again = Remedy("Try again", ExplainFact())
        return Report("failed", "Not measured.", verdict.reason, remedy=again)
    other, form = verdict.other_reply, verdict.stem.form or verdict.fact
    title, remedy = f"{verdict_text.title(verdict)}.", None
    if verdict.outcome in ("cut", "not_sent", "lost_in_summary"):
        source = copies.original(verdict.copies).source
        title = _title(display, verdict.outcome, source)
        remedy = bring_back(display, source) if forms(other or "", verdict.fact) else None
    elif verdict.outcome == "unlucky_sample":
        remedy = Remedy("Ask again", Regenerate(display.turn))
    elif verdict.correction:
        remedy = bring_back(display, verdict.correction.source)
    # The probability of spelling a fact out says nothing about a reply that only follows it.
    evidence = [] if verdict.outcome == "unclear" else verdict_text.evidence(verdict)
    return Report(
        "done",
        title,
        verdict_text.sentence(verdict),
        _measured(form, verdict.stem.text),
        tuple(Bar(label, score.p) for label, score in evidence),
        None if other is None else (verdict_text.other_answer(verdict), other),
        form,
        remedy=remedy,
        method=_FACT_METHOD if evidence else _UNCLEAR_METHOD,
    )
