"""Bisection: finds the exchange, and then the sentence, at which a word becomes likely.

The chat is cut off at some point, and the question is asked there. Every such prompt begins like
the whole one, so a test reads only the question and the reply. It also finds where a fact was
first told, however often it was repeated later.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from willviz.core.calls import Step
from willviz.why.ablation import Ablation
from willviz.why.dependence import LEAST_LOSS, Dependence, Word
from willviz.why.facts import sentence_around
from willviz.why.findings import Quote
from willviz.why.forms import forms
from willviz.why.suspects import BlocksBySource, merged

# Nats below a word's final level. Merely having seen a word raises it from very unlikely to
# unlikely, and that mustn't outweigh the step that makes it the answer.
_DEPTH = 5.0
_LEAD = re.compile(r"[^:]{0,40}:\s")  # with which willviz introduces a note or a summary


def _steepest(count: int, level: Callable[[int], float], top: float) -> int | None:
    """Which of so many additions raises a level most. `top` is the level after them all."""

    def floored(added: int) -> float:
        return top if added == count else max(level(added), top - _DEPTH)

    low, high = 0, count
    while high - low > 1:
        middle = (low + high) // 2
        early = floored(middle) - floored(low) >= floored(high) - floored(middle)
        low, high = (low, middle) if early else (middle, high)
    return low if count and floored(high) - floored(low) >= LEAST_LOSS else None


def origin(
    ablation: Ablation,
    fixed: BlocksBySource,
    suspects: Sequence[BlocksBySource],
    steps: Sequence[Step],
    word: Word,
    top: float,
) -> BlocksBySource | None:
    """The suspect that makes a word likely, if any one does."""

    def level(count: int) -> float:
        return word.level(ablation.control(merged([fixed, *suspects[:count]]), steps))

    index = 0 if len(suspects) == 1 else _steepest(len(suspects), level, top)
    return None if index is None else suspects[index]


def quote(
    ablation: Ablation,
    fixed: BlocksBySource,
    cause: BlocksBySource,
    steps: Sequence[Step],
    key: Dependence,
) -> Quote | None:
    """The sentence of a cause that makes a word likely."""
    sentences = []
    for source in sorted(cause):
        text = cause[source].text
        lead = _LEAD.match(text) if cause[source].origin in ("memory", "summary") else None
        stop = lead.end() if lead else 0
        while stop < len(text):
            start, stop = stop, sentence_around(text, stop, stop + 1)[1]
            said = text[start:stop].rstrip()
            sentences += [Quote(source, start, start + len(said), said)] if said else []
    holding = [s for s in sentences if key.copied and forms(s.text, key.word.text)]
    if len(told := [s for s in holding if s.source == min(cause)] or sentences) == 1:
        return told[0]
    steps = steps[: key.word.steps.stop]

    def level(count: int) -> float:
        ends = {sentence.source: sentence.stop for sentence in sentences[:count]}
        # An emptied turn stays, so that roles still alternate.
        begun = {s: replace(b, text=b.text[: ends.get(s, 0)] or "…") for s, b in cause.items()}
        return key.word.level(ablation.score({**fixed, **begun}, steps))

    index = _steepest(len(sentences), level, level(len(sentences)))
    return next(iter(holding), None) if index is None else sentences[index]
