"""A prompt: the one list of token ids that a model is given, and which block each came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Literal, NamedTuple

from willviz.core.blocks import Block, Mark
from willviz.core.prompt.source import SUMMARY, Source

Why = Literal["budget", "history_off"]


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
        return tuple(chain.from_iterable(part.ids for _, part in self.stack))

    @cached_property
    def tokens(self) -> int:
        return count(self.stack)

    @cached_property
    def parts(self) -> dict[Source, Part]:
        return dict(self.stack)

    @cached_property
    def starts(self) -> dict[Source, int]:
        """The position of each source's first token."""
        positions = accumulate((part.tokens for _, part in self.stack), initial=0)
        return dict(zip((source for source, _ in self.stack), positions, strict=False))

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
