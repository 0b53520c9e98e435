"""The passages of a chat that could answer a question, and the question with one of them quoted."""

from collections.abc import Iterator, Sequence

from willviz.core.blocks import Block
from willviz.core.chat_language import language_of
from willviz.core.prompt.bm25 import TextIndex
from willviz.core.prompt.source import Source
from willviz.why.facts import sentence_around
from willviz.why.findings import Quote
from willviz.why.suspects import BlocksBySource, merged, told

_LONGEST = 480  # characters


def with_quote(passage: str, question: str) -> str:
    wording = language_of(question, passage).says("quoted")
    return wording.format(passage=passage, question=question)


def _passages(source: Source, block: Block) -> Iterator[Quote]:
    """Whole sentences, as many as fit."""
    text, start = block.text, 0
    while start < len(text):
        stop = start + _LONGEST
        if stop < len(text):
            last = sentence_around(text[start : stop + 1], _LONGEST, _LONGEST)[0]
            stop = start + (last or _LONGEST)
        if said := text[start:stop].strip():
            first = text.index(said, start)
            yield Quote(source, first, first + len(said), said)
        start = stop


def ranked_passages(suspects: Sequence[BlocksBySource], question: str) -> dict[Quote, float]:
    """The statements, by how well they match a question. The model's replies aren't among them.

    An answer such as "Twice a year" lacks the words of what it answers, so the passage before it
    counts as its own.
    """
    blocks = merged(suspects)
    every = [each for source in sorted(blocks) for each in _passages(source, blocks[source])]
    matches = dict(TextIndex(tuple(each.text for each in every)).rank(question))
    scores = {
        each: matches.get(at, 0) + matches.get(at - 1, 0)
        for at, each in enumerate(every)
        if told({each.source: blocks[each.source]})
    }
    return dict(sorted(scores.items(), key=lambda scored: -scored[1]))
