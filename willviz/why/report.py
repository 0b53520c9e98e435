"""A verdict in plain words, for every place that shows one. It claims only what was measured."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call
from willviz.core.prompt.source import Added, Section, Source, section_of
from willviz.core.units import plural
from willviz.why.app_drops import UNCHECKED_REQUESTS, app_drop, is_in_doubt, may_begin_earlier
from willviz.why.dependence import words_of
from willviz.why.findings import Correction, Fate, Outcome, Score, Verdict, original
from willviz.why.forms import forms

_METHOD = (
    "The same reply is scored again with earlier turns taken out, and the question is asked"
    " again with dropped ones put back and the likeliest ones quoted. A word whose probability"
    " falls a long way depends on them. This shows what the reply rests on, not whether it is"
    " right."
)
_OVERLOOKED_METHOD = (
    "The question is asked again with this passage quoted before it. Any quote changes a small"
    " model's answer, so the control quotes something else, and takes out every turn that has the"
    " word. This doesn't show that the passage or the new answer is right."
)
_FACT_METHOD = (
    "The reply is begun for the model, and its probability of going on with the fact is read."
    " Each bar is a separate run, in which only the fact's place in the prompt differs."
)
_UNCLEAR_METHOD = (
    "The model is given only the sentences that matter and the question. The reply is scored with"
    " the fact in them, and then with a blank or a later value in its place."
)
_CONTROL = "Control: another quote, and the word taken out."
_NOTHING_FOUND = "Nothing that was checked decides it."
_UNSHIFTED = "It is measured on a fresh reading, not on the shifted cells."
_PLACES = {
    Section.SYSTEM: "the system prompt",
    Section.TEMPLATE: "the template's own prompt",
    Section.TOOLS: "the tools' descriptions",
    Section.EXAMPLE: "a worked example",
    Section.DOCUMENT: "the document",
    Section.NOTE: "a note",
    Section.SUMMARY: "the summary",
    Section.RECALLED: "a recalled turn",
}
_FACT_WAS: dict[Fate, str] = {
    "cut": "{what} was dropped to fit the budget",
    "summed_up": "{what} was in the turns that were summed up, and the summary left it out",
    "history_off": "{what} was dropped, because history is off",
    "left_out": "{what} was dropped by hand",
    "dropped_by_app": "{what} came earlier in the conversation, but wasn't in this request",
    "reasoning": "{what} wasn't sent, because it was only in old reasoning",
    "unused_note": "{what} is in a note that wasn't sent",
    "not_retrieved": "{what} is in the document, but its passage wasn't retrieved",
}
_CAUSE_WAS: dict[Fate, str] = _FACT_WAS | {
    "summed_up": "{what} was in the turns that the summary replaced",
    "unused_note": "{what} wasn't sent",
    "not_retrieved": "{what} wasn't retrieved",
}
_MATTERS = 2  # times the probability; less is what any rewording of a prompt can do
_LONGEST_QUOTE = 120  # characters
_LONGEST_STEM, _LONGEST_WORD = 8, 30  # words, and characters


class ProofBar(NamedTuple):
    label: str
    p: float


@dataclass(frozen=True)
class VerdictReport:
    status: Literal["empty", "working", "done", "failed"]
    title: str
    sentence: str
    measured: str = ""  # what the bars are the probability of
    bars: tuple[ProofBar, ...] = ()
    legend: str = ""  # explains a bar whose label can't
    other: tuple[str, str] | None = None  # what was changed, and the answer then
    words: str = ""  # to mark in that answer
    doing: str = ""
    progress: float = 0
    method: str = ""
    whose: str = ""  # says whose answer it is, where the question has an imported one too


def report(
    verdict: Verdict, call: Call, history: Sequence[Block], imported: bool = False, budget: int = 0
) -> VerdictReport:
    """`history` is all that precedes the reply. An unfinished verdict reports what it has.

    `budget` is the larger budget that puts the cause back, where the proof is taken from the curve.
    """
    shown = VerdictReport("done", title(verdict, history), sentence(verdict))
    if drop := app_drop(verdict, call.prompt, history):
        shown = replace(shown, title=drop.heading, sentence=drop.after(shown.sentence))
    if is_in_doubt(verdict, call, history):
        heading = _NOTHING_FOUND if verdict.outcome == Outcome.INDEPENDENT else shown.title
        shown = replace(shown, title=heading, sentence=f"{shown.sentence} {UNCHECKED_REQUESTS}")
    shown = replace(shown, whose=whose(call) if imported else "")
    if verdict.other_reply is not None:
        shown = replace(shown, other=(_other_answer(verdict, budget), verdict.other_reply))
    if proof := verdict.proof:
        bars = tuple(
            ProofBar(
                f"Budget {budget:,}" if budget and score is verdict.restored else label, score.p
            )
            for label, score in proof.items()
        )
        word, stem = proof["As sent"].word, proof["As sent"].stem
        shown = replace(shown, measured="".join(measured(word, stem)), bars=bars, words=word)
        if verdict.passage and verdict.removed:
            shown = replace(shown, legend=_CONTROL)
    if (work := verdict.progress) is None:
        method = _METHOD if not verdict.fact else _FACT_METHOD if proof else _UNCLEAR_METHOD
        method = _OVERLOOKED_METHOD if verdict.passage else method
        return replace(shown, method=f"{method} {_UNSHIFTED}" if call.cache.shifted else method)
    if verdict.causes:
        shown = replace(shown, title=f"So far: {shown.title}")
    else:
        heading = f"Measuring “{verdict.fact}”…" if verdict.fact else "Measuring…"
        shown = replace(shown, title=heading, sentence=_known_at_once(call, history))
    progress = (work.done + 0.5) / work.total
    return replace(shown, status="working", doing=f"{work.doing}…", progress=progress)


def whose(call: Call) -> str:
    return f"This explains {call.model.name}'s own answer, not the reply that was imported."


def dependent_words(verdict: Verdict, call: Call) -> list[str]:
    return [word.text for word in words_of(call.steps) if word.steps.start in verdict.dependent]


def turn_of(history: Sequence[Block], source: int) -> int:
    """Turns count from 1. A block that comes before them all gives 0."""
    return bisect_right(exchange_starts(history), source)


def _known_at_once(call: Call, history: Sequence[Block]) -> str:
    unsent = sum(start not in call.prompt.parts for start in exchange_starts(history)[:-1])
    if unsent == 1:
        return "1 earlier turn was dropped."
    if unsent:
        return f"{unsent:,} earlier turns were dropped."
    if call.prompt.dropped_by_app:
        return "Your app stopped sending part of the chat."
    if may_begin_earlier(call.settings):
        return "All that this request held was sent to the model."
    return "The whole chat was sent to the model."


def title(verdict: Verdict, history: Sequence[Block]) -> str:
    if verdict.cut_short:
        return "Cut short."
    outcome, source = verdict.outcome, verdict.source
    in_reasoning = any(copy.fate == "reasoning" for copy in verdict.copies)
    if outcome == Outcome.NOT_SENT and isinstance(source, int) and not in_reasoning:
        outcome = Outcome.CUT  # a turn is "dropped", whatever dropped it
    if outcome == Outcome.DROPPED_BY_APP:
        outcome = Outcome.CUT  # its own heading takes the call's record of the requests
    return _capital(outcome.heading.format(place=_place(source, history)))


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _place(source: Source | None, history: Sequence[Block]) -> str:
    if not isinstance(source, int):
        return "it" if source is None else _added(source, "the prompt")
    starts = exchange_starts(history)
    if starts and source >= starts[-1]:
        return "the tool's result"
    return f"turn {turn}" if (turn := bisect_right(starts, source)) else _PLACES[Section.SYSTEM]


def _added(source: Source, otherwise: str) -> str:
    """Names a block that the app added to the chat."""
    if isinstance(source, Added) and source.section == Section.PASSAGE:
        return f"passage {source.number + 1:,}"
    return _PLACES.get(section_of(source), otherwise)


def measured(word: str, stem: str) -> tuple[str, str, str]:
    """Names a probability wherever it is shown: the text before its word, the word, the rest."""
    word = word if len(word) <= _LONGEST_WORD else f"{word[:_LONGEST_WORD]}…"
    if not (lead := stem.split()):
        return "Probability of “", word, "” as the reply's opening"
    words = " ".join(lead[-_LONGEST_STEM:])
    return "Probability of “", word, f"” after “{'…' if lead[_LONGEST_STEM:] else ''}{words}”"


def _other_answer(verdict: Verdict, budget: int) -> str:
    """What `other_reply` is the answer to."""
    alone = set(verdict.changed) <= set(verdict.because)
    if budget:
        return f"Its answer with a budget of {budget:,}"
    if verdict.outcome == Outcome.UNLUCKY_SAMPLE or verdict.cut_short:
        return "The likeliest answer"
    if verdict.passage:
        return "Its answer with that quoted"
    if verdict.repeated:
        return "Its answer after a reminder"
    if verdict.outcome == Outcome.RESTS_ON_CHAT:
        return "Its answer without that" if alone else "Its answer without that, or what follows"
    return "Its answer with that put back" if alone else "Its answer with that and more put back"


def sentence(verdict: Verdict) -> str:
    return _on_the_fact(verdict) if verdict.fact else _on_the_reply(verdict)


def _on_the_reply(verdict: Verdict) -> str:
    if not verdict.causes:
        return f"{_nothing_found(verdict)} {_quoted_in_vain(len(verdict.quoted))}".rstrip()
    cause, *others = verdict.causes
    what = _added(cause.sources[0], "an earlier part of the chat")
    if quote := verdict.quote:
        text = " ".join(quote.text.split()).removesuffix(".")
        if len(text) > _LONGEST_QUOTE:
            text = f"{text[:_LONGEST_QUOTE]}…"
        what = f"“{text}”" if isinstance(quote.source, int) else f"“{text}” in {what}"
    if verdict.passage:
        return _overlooked(verdict, what)
    if cause.fate != "sent":
        missing = _capital(_CAUSE_WAS[cause.fate].format(what=what))
        word, other = verdict.sent.word if verdict.sent else "", verdict.other_reply or ""
        if not (word in other or forms(other, word)):
            return f"{missing}; put back, it makes “{word}” far likelier, but the answer lacks it."
        return f"{missing}; put back, it changes the answer."
    if others:
        return f"The reply rests on {what}, and on {plural(len(others), 'more place')}."
    return f"The reply rests on {what}."


def _nothing_found(verdict: Verdict) -> str:
    if verdict.outcome == Outcome.UNCLEAR:
        return "The measurements are too weak to say what this reply rests on."
    if verdict.untried:
        return (
            "Nothing earlier that was sent decides this reply, nor do the likeliest of the"
            f" parts that weren't; {verdict.untried:,} more went untried."
        )
    return (
        "No earlier turn, note or summary decides this reply: it came from the message that it"
        " answers, and the model's weights."
    )


def _quoted_in_vain(passages: int) -> str:
    if passages == 1:
        return "Quoting the likeliest passage showed no miss, but that test doesn't find them all."
    if passages:
        return (
            f"Quoting the {passages} likeliest passages showed no miss, but that test doesn't"
            " find them all."
        )
    return ""


def _overlooked(verdict: Verdict, what: str) -> str:
    if verdict.sent is None:  # while its proof is measured
        return f"The reply passes over {what}."
    word = verdict.sent.word
    if verdict.quote and verdict.quote.text.strip() == verdict.passage:
        said = f"Pointed to {what}, it says “{word}”, which the reply lacks."
    else:
        said = f"Pointed to the passage with {what}, it says “{word}”."
    if _raises(verdict.repeated, verdict.sent):
        return said
    if verdict.sent.p > 1 / 2:
        return f"{said} Given these opening words, it needs no quote to find the word."
    return f"{said} After these opening words, the quote makes it little or no likelier."


def _on_the_fact(verdict: Verdict) -> str:
    fact, said = f"“{verdict.fact}”", bool(forms(verdict.reply, verdict.fact))
    answered = bool(forms(verdict.other_reply or "", verdict.fact))
    if verdict.correction:
        return _corrected(verdict, verdict.correction, fact, said)
    if said and verdict.steered:
        return f"{fact} was forced on the reply, so it shows nothing about the model."
    if verdict.cut_short:
        return f"{fact} was sent, but the reply was cut short; left to go on, the model says it."
    match verdict.outcome:
        case Outcome.NEVER_SAID if said:
            return f"{fact} was never said before this reply: the model knew it, or guessed."
        case Outcome.NEVER_SAID:
            return f"{fact} was never said before this reply, so there was nothing to remember."
        case Outcome.RECALLED:
            return _recalled(verdict, fact)
        case Outcome.UNLUCKY_SAMPLE:
            chance = "words forced on it" if verdict.steered else "a roll of the dice"
            return f"The likeliest answer has {fact}, but {chance} took this reply elsewhere."
        case Outcome.UNCLEAR:
            return (
                f"The reply doesn't spell out {fact}, but it is likelier because of it. The model"
                " may have followed it, or put it in other words."
            )
        case Outcome.PRESENT_UNUSED if answered and _raises(verdict.repeated, verdict.sent):
            return f"{fact} was sent but went unused; repeating it in the question fixes that."
        case Outcome.PRESENT_UNUSED if answered:
            return (
                f"{fact} was sent but went unused. After a reminder the model says it, though that"
                " makes it little or no likelier after these opening words."
            )
        case Outcome.PRESENT_UNUSED:
            return f"{fact} was sent but went unused; repeating it in the question doesn't help."
    missing = _FACT_WAS[original(verdict.copies).fate].format(what=fact)
    if answered:
        return f"{missing}; put back, the model says it."
    if _raises(verdict.restored, verdict.sent):
        return f"{missing}; putting it back makes it likelier, but the answer still lacks it."
    return f"{missing}, but putting it back doesn't help the model say it."


def _corrected(verdict: Verdict, correction: Correction, fact: str, said: bool) -> str:
    value = f"“{correction.value}”"
    if not correction.sure:
        return f"The reply has {value}, from a later message that may or may not replace {fact}."
    told = f"A later message replaced {fact} with {value}"
    if forms(verdict.reply, correction.value):
        return f"{told}, and the reply has the newer one."
    if not correction.sent and said:
        return f"{told}, but that message was dropped, so the old one came back."
    if not correction.sent:
        return f"{told}, but that message was dropped."
    return f"{told}, but the reply keeps the old one." if said else f"{told}."


def _recalled(verdict: Verdict, fact: str) -> str:
    sent = [copy for copy in verdict.copies if copy.fate == "sent"]
    if not sent:
        return f"The reply has {fact} though no copy was sent: the model knew it, or guessed."
    if not _raises(verdict.sent, verdict.removed):
        return f"{fact} was in the prompt and is in the reply, but is about as likely without it."
    if all(copy.echo for copy in sent) and not original(verdict.copies).echo:
        return f"The message with {fact} was dropped, but the model read it in its own older reply."
    return f"The model read {fact} in the prompt; with every copy taken out, its probability falls."


def _raises(more: Score | None, less: Score | None) -> bool:
    return bool(more and less and more.p >= _MATTERS * less.p)
