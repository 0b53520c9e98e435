"""A verdict in plain words, for every place that shows one. It claims only what was measured."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Call
from willviz.core.chat_language import language_of_chat
from willviz.core.language import Later, sentences, tr, tr_count
from willviz.why.app_drops import UNCHECKED_REQUESTS, app_drop, is_in_doubt, may_begin_earlier
from willviz.why.dependence import words_of
from willviz.why.facts import UNSPACED
from willviz.why.findings import Outcome, Verdict
from willviz.why.headings import title
from willviz.why.reasons import sentence

_METHOD = Later(
    "The same reply is scored again with earlier turns taken out, and the question is asked"
    " again with dropped ones put back and the likeliest ones quoted. A word whose probability"
    " falls a long way depends on them. This shows what the reply rests on, not whether it is"
    " right."
)
_UNQUOTED_METHOD = Later(
    "The same reply is scored again with earlier turns taken out, and the question is asked"
    " again with dropped ones put back. This shows what the reply rests on, not whether it is"
    " right. willviz has no list of this language's words, so it didn't look for a turn that the"
    " model overlooked."
)
_OVERLOOKED_METHOD = Later(
    "The question is asked again with this passage quoted before it. Any quote changes a small"
    " model's answer, so the control quotes something else, and takes out every turn that has the"
    " word. This doesn't show that the passage or the new answer is right."
)
_FACT_METHOD = Later(
    "The reply is begun for the model, and its probability of going on with the fact is read."
    " Each bar is a separate run, in which only the fact's place in the prompt differs."
)
_UNCLEAR_METHOD = Later(
    "The model is given only the sentences that matter and the question. The reply is scored with"
    " the fact in them, and then with a blank or a later value in its place."
)
_BARS = {
    label.message: label
    for label in (
        # Translators: each of these labels a bar, by the prompt that the model was given.
        Later("As sent", "a bar of the proof"),
        Later("Taken out", "a bar of the proof"),
        Later("Put back", "a bar of the proof"),
        Later("Repeated", "a bar of the proof"),
        Later("Quoted", "a bar of the proof"),
        # Translators: as in an experiment's control group.
        Later("Control", "a bar of the proof"),
    )
}
_LONGEST_STEM, _LONGEST_WORD = 8, 30  # words, and characters
_ROUGH_WORD = rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+"  # Chinese words are mostly of two characters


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
        if verdict.outcome == Outcome.INDEPENDENT:
            shown = replace(shown, title=tr("Nothing that was checked decides it."))
        shown = replace(shown, sentence=sentences(shown.sentence, UNCHECKED_REQUESTS()))
    shown = replace(shown, whose=whose(call) if imported else "")
    if verdict.other_reply is not None:
        shown = replace(shown, other=(_other_answer(verdict, budget), verdict.other_reply))
    if proof := verdict.proof:
        larger = tr("Budget {budget:,}", budget=budget)
        bars = tuple(
            ProofBar(larger if budget and score is verdict.restored else _BARS[label](), score.p)
            for label, score in proof.items()
        )
        word, stem = proof["As sent"].word, proof["As sent"].stem
        shown = replace(shown, measured="".join(measured(word, stem)), bars=bars, words=word)
        if verdict.passage and verdict.removed:
            shown = replace(shown, legend=tr("Control: another quote, and the word taken out."))
    if (work := verdict.progress) is None:
        return replace(shown, method=_method(verdict, call, history))
    if verdict.causes:
        # Translators: {verdict} is a whole sentence, which may yet change.
        shown = replace(shown, title=tr("So far: {verdict}", verdict=shown.title))
    else:
        heading = tr("Measuring “{fact}”…", fact=verdict.fact) if verdict.fact else tr("Measuring…")
        shown = replace(shown, title=heading, sentence=_known_at_once(call, history))
    progress = (work.done + 0.5) / work.total
    return replace(shown, status="working", doing=f"{work.doing}…", progress=progress)


def _method(verdict: Verdict, call: Call, history: Sequence[Block]) -> str:
    if verdict.passage:
        method = _OVERLOOKED_METHOD
    elif verdict.fact:
        method = _FACT_METHOD if verdict.proof else _UNCLEAR_METHOD
    else:
        method = _METHOD if language_of_chat(history).is_known else _UNQUOTED_METHOD
    unshifted = tr("It is measured on a fresh reading, not on the shifted cells.")
    return sentences(method(), unshifted if call.cache.shifted else "")


def whose(call: Call) -> str:
    model = call.model.name
    return tr("This explains {model}'s own answer, not the reply that was imported.", model=model)


def dependent_words(verdict: Verdict, call: Call) -> list[str]:
    return [word.text for word in words_of(call.steps) if word.steps.start in verdict.dependent]


def turn_of(history: Sequence[Block], source: int) -> int:
    """Turns count from 1. A block that comes before them all gives 0."""
    return bisect_right(exchange_starts(history), source)


def _known_at_once(call: Call, history: Sequence[Block]) -> str:
    unsent = sum(start not in call.prompt.parts for start in exchange_starts(history)[:-1])
    if unsent:
        return tr_count(
            "{count:,} earlier turn was dropped.", "{count:,} earlier turns were dropped.", unsent
        )
    if call.prompt.dropped_by_app:
        return tr("Your app stopped sending part of the chat.")
    if may_begin_earlier(call.settings):
        return tr("All that this request held was sent to the model.")
    return tr("The whole chat was sent to the model.")


def measured(word: str, stem: str) -> tuple[str, str, str]:
    """Names a probability wherever it is shown: the text before its word, the word, the rest."""
    word = word if len(word) <= _LONGEST_WORD else f"{word[:_LONGEST_WORD]}…"
    if lead := _last_words(" ".join(stem.split())):
        # Translators: {opening} is the words that the reply was begun with.
        message = tr("Probability of “{word}” after “{opening}”")
    else:
        message = tr("Probability of “{word}” as the reply's opening")
    before, _, after = message.partition("{word}")
    return before.replace("{opening}", lead), word, after.replace("{opening}", lead)


def _last_words(stem: str) -> str:
    starts = [word.start() for word in re.finditer(_ROUGH_WORD, stem)]
    return f"…{stem[starts[-_LONGEST_STEM] :]}" if starts[_LONGEST_STEM:] else stem


def _other_answer(verdict: Verdict, budget: int) -> str:
    """What `other_reply` is the answer to."""
    alone = set(verdict.changed) <= set(verdict.because)
    if budget:
        # Translators: "Its" is the model's, here and in the like. The answer follows.
        return tr("Its answer with a budget of {budget:,}", budget=budget)
    if verdict.outcome == Outcome.UNLUCKY_SAMPLE or verdict.cut_short:
        return tr("The likeliest answer")
    if verdict.passage:
        return tr("Its answer with that quoted")
    if verdict.repeated:
        return tr("Its answer after a reminder")
    if verdict.outcome == Outcome.RESTS_ON_CHAT and alone:
        return tr("Its answer without that")
    if verdict.outcome == Outcome.RESTS_ON_CHAT:
        return tr("Its answer without that, or what follows")
    if alone:
        return tr("Its answer with that put back")
    return tr("Its answer with that and more put back")
