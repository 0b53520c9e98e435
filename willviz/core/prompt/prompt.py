"""A prompt: the one list of token ids that a model is given, and which block each came from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, islice
from operator import attrgetter
from typing import Literal, NamedTuple

from willviz.core.blocks import Block, Mark
from willviz.core.prompt.source import SUMMARY, Source

Why = Literal["budget", "history_off"]

_IDS = attrgetter("part.ids")


@dataclass(frozen=True, slots=True)
class Part:
    """A block as the model gets it: `head` marker tokens, its content, and `tail` marker tokens."""

    block: Block
    ids: tuple[int, ...]
    pieces: tuple[bytes, ...]  # the bytes of each token
    head: int
    tail: int
    opener: str
    body: str  # the block's text, as the template left it
    closer: str
    note: str = ""  # set when the template could not take the block as it is

    @property
    def tokens(self) -> int:
        return len(self.ids)

    @property
    def markers(self) -> int:
        return self.head + self.tail

    @property
    def content(self) -> int:
        return len(self.ids) - self.head - self.tail

    @property
    def text(self) -> str:
        return self.opener + self.body + self.closer


class Placed(NamedTuple):
    source: Source
    part: Part


class Extra(NamedTuple):
    """A block that the app puts in beside the chat."""

    source: Source
    block: Block
    author: str = ""  # of a note
    created: float = 0.0
    score: float | None = None  # BM25, for a block that was recalled


Stack = tuple[Placed, ...]


def count(stack: Stack) -> int:
    return sum(len(part.ids) for _, part in stack)


class CachingValue:
    """A frozen dataclass with cached properties, which any number of threads may read.

    `cached_property` adds to the instance's dictionary, and pickle fails on a dictionary that grows
    while it is being walked. So pickle is handed a copy, which is made in one step.
    """

    def __getstate__(self) -> dict[str, object]:
        return vars(self).copy()


class Bulk(NamedTuple):
    """The sums of stack[start:stop], a long run of earlier turns, which the fitter already had."""

    start: int
    stop: int
    tokens: int
    markers: int
    system_tokens: int  # how many of those tokens, and of those markers, are in system blocks
    system_markers: int


@dataclass(frozen=True)
class Prompt(CachingValue):
    """The parts of `stack` tile the ids exactly, and the last is the open assistant block.

    A block of the history that isn't in the stack was left out by hand, or for the reason `why`.
    An extra that isn't in the stack didn't fit.
    """

    stack: Stack
    why: Why = "budget"
    extras: tuple[Extra, ...] = ()
    marks: tuple[tuple[int, Mark], ...] = ()
    covers: int = 0  # a summary stands for, or is due for, the history before this source
    bulk: Bulk | None = field(default=None, compare=False)

    @cached_property
    def extra(self) -> dict[Source, Extra]:
        return {extra.source: extra for extra in self.extras}

    @cached_property
    def mark(self) -> dict[Source, Mark]:
        return dict(self.marks)

    @property
    def summary_due(self) -> bool:
        return self.covers > 0 and SUMMARY not in self.extra

    @cached_property
    def ids(self) -> tuple[int, ...]:
        return self.first_ids(None)

    def first_ids(self, count: int | None) -> tuple[int, ...]:
        """A what-if can have a million, of which the cache could share only the first few."""
        return tuple(islice(chain.from_iterable(map(_IDS, self.stack)), count))

    @cached_property
    def offsets(self) -> list[int]:
        """The position of each part's first token, and then the length of the whole."""
        return list(accumulate(map(len, map(_IDS, self.stack)), initial=0))

    @cached_property
    def runs(self) -> list[range]:
        """The blocks of the history that it holds, as unbroken runs."""
        sent, runs, at = sorted([s for s in self.parts if isinstance(s, int)]), [], 0
        while at < len(sent):
            # Within a run, a source less its place in the list stays the same.
            stop = bisect_right(range(len(sent)), sent[at] - at, at, key=lambda i: sent[i] - i)
            runs.append(range(sent[at], sent[stop - 1] + 1))
            at = stop
        return runs

    @cached_property
    def tokens(self) -> int:
        return self.offsets[-1]

    @cached_property
    def parts(self) -> dict[Source, Part]:
        return dict(self.stack)

    @cached_property
    def starts(self) -> dict[Source, int]:
        """The position of each source's first token."""
        return dict(zip(self.parts, self.offsets, strict=False))

    @property
    def text(self) -> str:
        return "".join(part.text for _, part in self.stack)

    @property
    def known(self) -> int:
        """How many tokens come before the newest block's content."""
        source, newest = self.stack[-2]
        return self.starts[source] + newest.head

    def locate(self, position: int) -> tuple[Source, int]:
        """The source that holds a position, and the offset in it. The reply counts as OPEN."""
        source = next(s for s, start in reversed(self.starts.items()) if start <= position)
        return source, position - self.starts[source]


def shared_start(a: Sequence[int], b: Sequence[int]) -> int:
    """How many tokens two lists begin with in common: the cache cells that one can lend."""
    differences = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))
