"""Finds a fact's stem: the words of a reply that lead up to it, such as "Your name is"."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from willviz.engine.interface import Engine
from willviz.why import counterfactuals, facts
from willviz.why.facts import LONGEST, Finder, mentions
from willviz.why.findings import Stem, StemSource
from willviz.why.probes import Case
from willviz.why.scores import joined, score

_WHOLE = 60  # characters; after a longer run-up, only the fact's own sentence is kept
_BREAK = re.compile(rf"(?<=\S)(?=\s)|(?<=[{facts.UNSPACED}])")
_MOST_BREAKS = 12


def stem_for(engine: Engine, case: Case, replies: Iterable[str]) -> Stem:
    """It comes from the first of the model's answers that has the fact, if any does."""
    fact, replies = case.fact, list(replies)
    found = [stem for reply in replies if (stem := lead_up(reply, fact, "answer", case.find))]
    if found:
        best = max(found, key=lambda stem: bool(stem.text))
        return best if best.text or not case.literal else _as_told(case)
    if not case.copies:
        return _before_an_invention(fact, replies)
    prompt = (counterfactuals.repeated if case.present else counterfactuals.restored)(engine, case)
    answer = counterfactuals.short_reply(engine, case, prompt)
    stem = lead_up(answer, fact, "restored", case.find)
    if case.literal:
        return stem if stem and stem.text else _as_told(case)
    if stem:
        return stem
    prompt = counterfactuals.bare(engine, case, case.told_sentence)
    answer = counterfactuals.short_reply(engine, case, prompt)
    return lead_up(answer, fact, "restored", case.find) or _best_start(
        fact, answer, lambda start: score(engine, prompt, start, fact).p
    )


def lead_up(text: str, fact: str, source: StemSource, find: Finder = mentions) -> Stem | None:
    """What a text says before its first copy of the fact."""
    text = text.strip()
    if not (spans := find(text, fact)):
        return None
    start, stop = spans[0]
    begin = 0 if start <= _WHOLE else facts.sentence_around(text, start, stop)[0]
    lead, written = text[max(begin, start - LONGEST) : start], text[start:stop]
    lead = lead.rstrip(" ") if joined(lead.rstrip(" "), "") == lead else lead
    return Stem(fact, lead, source, "" if mentions(written, fact) else written)


def _best_start(fact: str, answer: str, probability: Callable[[str], float]) -> Stem:
    """The start of an answer that lacks the fact, after which the fact is likeliest."""
    answer = answer.strip()
    starts = [answer[: found.start()] for found in _BREAK.finditer(answer)][:_MOST_BREAKS]
    best = max(["", *starts], key=probability)
    return Stem(fact, best, "restored" if best else "none")


def _as_told(case: Case) -> Stem:
    text = facts.turned_around(case.told.text, case.fact) if case.copies else ""
    return Stem(case.fact, text, "told" if text else "none")


def _before_an_invention(fact: str, replies: list[str]) -> Stem:
    """A fact that was never told belongs where the reply made something up."""
    invented = ((reply, word) for reply in replies for word in facts.candidates(reply[:_WHOLE]))
    stems = (lead_up(reply, word, "answer") for reply, word in invented)
    return next((replace(stem, fact=fact) for stem in stems if stem), Stem(fact, "", "none"))
