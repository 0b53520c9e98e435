"""A prompt: the one list of token ids that a model is given, and which block each came from."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate, chain, islice
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple, TypeVar

from willviz.core.attachment import Attachment
from willviz.core.blocks import Block, Mark
from willviz.core.prompt.source import SUMMARY, Source

Why = Literal["budget", "history_off"]
WhyUnsent = Literal["budget", "history_off", "left_out", "summary", "dropped_by_app"]
Replacement = Literal["", "summary", "text"]

T = TypeVar("T")

_IDS, _SOURCE = attrgetter("part.ids"), itemgetter(0)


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

    def __reduce__(self) -> tuple[object, ...]:
        return Part, attrgetter(*self.__slots__)(self)  # see Block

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


class Withheld(NamedTuple):
    """A block of a conversation that another app has stopped sending to willviz's server."""

    source: Source
    request: int  # the number of the first that lacked it
    replaced_by: Replacement = ""  # what the app put in its place


Stack = tuple[Placed, ...]


def count(stack: Stack) -> int:
    return sum(map(len, map(_IDS, stack)))


def offsets(stack: Stack, first: int = 0) -> list[int]:
    """Where each part begins, and then where the last one ends."""
    return list(accumulate(map(len, map(_IDS, stack)), initial=first))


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
    sources: list[int]  # in order
    before: list[int]  # the tokens of the whole history that stand before each
    tokens: int
    markers: int
    system_tokens: int  # how many of those tokens, and of those markers, are in system blocks
    system_markers: int
    uncounted: int  # blocks with no tokens yet


class _BySource(Mapping[Source, T]):
    """A value for each block of a long prompt. A dictionary would take a frame's time to fill."""

    def __init__(self, sources: list[Source], bulk: Bulk, value_at: Callable[[int], T]) -> None:
        self._sources, self._bulk, self._value_at = sources, bulk, value_at
        others = chain(range(bulk.start), range(bulk.stop, len(sources)))
        self._others = {sources[at]: at for at in others}

    def __getitem__(self, source: Source) -> T:
        if isinstance(source, int):
            sources, at = self._bulk.sources, bisect_left(self._bulk.sources, source)
            if at < len(sources) and sources[at] == source:
                return self._value_at(self._bulk.start + at)
        return self._value_at(self._others[source])

    def __iter__(self) -> Iterator[Source]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


@dataclass(frozen=True)
class Prompt(CachingValue):
    """The parts of `stack` tile the ids exactly, and the last is the open assistant block.

    A block of the history that isn't in the stack was left out by hand, withheld by another app, or
    left out for the reason `why`. An extra that isn't in the stack was withheld, or didn't fit.
    """

    stack: Stack
    why: Why = "budget"
    extras: tuple[Extra, ...] = ()
    marks: tuple[tuple[int, Mark], ...] = ()
    covers: int = 0  # a summary stands for, or is due for, the history before this source
    bulk: Bulk | None = field(default=None, compare=False)
    withheld: tuple[Withheld, ...] = ()  # one that the user has pinned is sent all the same
    attachment: Attachment | None = field(default=None, compare=False)  # with its unsent passages

    @cached_property
    def dropped_by_app(self) -> dict[Source, Withheld]:
        return {each.source: each for each in self.withheld if each.source not in self.mark}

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
    def _outer_offsets(self) -> list[int]:
        """Where each part before the bulk begins, and the bulk, each part after it, and the end."""
        stack, bulk = self.stack, self.bulk
        if bulk is None:
            return offsets(stack)
        head = offsets(stack[: bulk.start])
        return head + offsets(stack[bulk.stop :], head[-1] + bulk.tokens)

    @cached_property
    def sources(self) -> list[Source]:
        stack, bulk = self.stack, self.bulk
        if bulk is None:
            return list(map(_SOURCE, stack))
        return [
            *map(_SOURCE, stack[: bulk.start]),
            *bulk.sources,
            *map(_SOURCE, stack[bulk.stop :]),
        ]

    @cached_property
    def history(self) -> list[int]:
        """The sources of the history's blocks that it holds, in order."""
        sources, bulk = self.sources, self.bulk
        others = sources[: bulk.start] + sources[bulk.stop :] if bulk else sources
        return sorted([s for s in others if isinstance(s, int)] + (bulk.sources if bulk else []))

    @cached_property
    def runs(self) -> list[range]:
        """Those, as unbroken runs."""
        sent, runs, at = self.history, [], 0
        while at < len(sent):
            # Within a run, a source less its place in the list stays the same.
            stop = bisect_right(range(len(sent)), sent[at] - at, at, key=lambda i: sent[i] - i)
            runs.append(range(sent[at], sent[stop - 1] + 1))
            at = stop
        return runs

    @cached_property
    def tokens(self) -> int:
        return self._outer_offsets[-1]

    @cached_property
    def parts(self) -> Mapping[Source, Part]:
        if self.bulk:
            return _BySource(self.sources, self.bulk, partial(_part_at, self.stack))
        return dict(self.stack)

    @cached_property
    def starts(self) -> Mapping[Source, int]:
        """The position of each source's first token."""
        if self.bulk:
            return _BySource(
                self.sources, self.bulk, partial(_offset, self._outer_offsets, self.bulk)
            )
        return dict(zip(self.sources, self._outer_offsets, strict=False))

    def uncounted(self) -> Iterator[Block]:
        """The blocks that have no tokens yet, the newest first."""
        stack, bulk = self.stack, self.bulk
        if bulk and not bulk.uncounted:
            stack = stack[: bulk.start] + stack[bulk.stop :]
        return (part.block for _, part in stack[-2::-1] if not part.ids)

    @property
    def text(self) -> str:
        return "".join(part.text for _, part in self.stack)

    @cached_property
    def known_ids(self) -> tuple[int, ...]:
        """The tokens that come before the newest block's content."""
        source, newest = self.stack[-2]
        return self.ids[: self.starts[source] + newest.head]

    def why_unsent(self, source: Source) -> WhyUnsent:
        if source in self.dropped_by_app:
            return "dropped_by_app"
        if not isinstance(source, int):
            return "budget"
        if self.mark.get(source) == "left_out":
            return "left_out"
        return "summary" if source < self.covers and SUMMARY in self.parts else self.why

    def locate(self, position: int) -> tuple[Source, int]:
        """The source that holds a position, and the offset in it. The reply counts as OPEN."""
        source = self.sources[bisect_right(self.sources, position, key=self.starts.__getitem__) - 1]
        return source, position - self.starts[source]


def _offset(outer: list[int], bulk: Bulk, at: int) -> int:
    if at >= bulk.stop:
        return outer[bulk.start + 1 + at - bulk.stop]
    inside = bulk.before[at - bulk.start] - bulk.before[0] if at > bulk.start else 0
    return outer[min(at, bulk.start)] + inside


def _part_at(stack: Stack, at: int) -> Part:
    return stack[at].part


def shared_start(a: Sequence[int], b: Sequence[int]) -> int:
    """How many tokens two lists begin with in common: the cache cells that one can lend."""
    differences = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))
