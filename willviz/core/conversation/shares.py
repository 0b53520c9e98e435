"""What filled each call of a log: its recorded size, apportioned among the kinds of text.

The growth from one call to the next is shared among the blocks that came between them, by their
length. What those blocks can't account for is unrecorded, so the shares always add up.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple, TypeVar

from willviz.core.caching import cached_on_first
from willviz.core.conversation.kinds import (
    SHARE_KINDS,
    UNRECORDED,
    ShareKey,
    ShareKind,
    share_key,
    size_in_bytes,
)
from willviz.core.conversation.log import ContextEdit, Log

K = TypeVar("K")

_REASONING: ShareKey = ("reasoning", "")
_UNSEEN = -1  # stands for reasoning that a usage counts, and that the log has no text of
_MARKERS = 4  # tokens around a block
_DENSEST = 3  # times its estimate that a text can take: digits and hashes are that dense
_LEAST_UNSEEN = 100  # tokens by which a reply must exceed its text for the rest to be reasoning
_MEDIA = ("[image]", "[audio]", "[video]", "[file]")  # their text says nothing of their size
_SMALL_FALL = 0.02  # of a prompt, which comes off what is unrecorded
_TELLING = 2000  # bytes between two calls, enough to show how many make a token


class CallShares(NamedTuple):
    tokens: Mapping[ShareKey, int]  # they add up to the call's recorded size
    added: tuple[tuple[int, int], ...]  # each block that is new in this call, and its tokens
    resent: int  # tokens that the call before was sent too

    @property
    def by_kind(self) -> dict[ShareKind, int]:
        kinds = dict.fromkeys(SHARE_KINDS, 0)
        for (kind, _), tokens in self.tokens.items():
            kinds[kind] += tokens
        return kinds

    @property
    def by_tool(self) -> dict[str, int]:
        """Each tool's results, the largest first."""
        tools = ((name, n) for (kind, name), n in self.tokens.items() if kind == "tool_result")
        return dict(sorted(tools, key=lambda tool: -tool[1]))


@cached_on_first
def shares(log: Log) -> tuple[CallShares, ...]:
    if log.counted:
        sizes = pairwise([0, *(call.prompt_tokens for call in log.calls)])
        return tuple(
            CallShares(tokens, added, min(last, size - sum(n for _, n in added)))
            for (tokens, added), (last, size) in zip(log.counted, sizes, strict=True)
        )
    walk, found = _Walk(log), []
    for joined, step in log.steps():
        walk.new |= dict.fromkeys(joined)
        if isinstance(step, ContextEdit):
            walk.edit(step)
        elif step < len(log.calls):
            found.append(walk.call(step))
    return tuple(found)


def divided(total: int, weights: Mapping[K, float]) -> dict[K, int]:
    """Whole numbers in proportion to the weights, which add up to the total if any weighs."""
    whole = sum(weights.values())
    if not whole:
        return dict.fromkeys(weights, 0)
    edges = [0, *(round(total * upto / whole) for upto in accumulate(weights.values()))]
    return {key: high - low for key, (low, high) in zip(weights, pairwise(edges), strict=True)}


def _tokens_per_byte(log: Log, sizes: list[int]) -> float:
    """As this log's own growth shows it, within what tokenizers differ by."""
    upto = [0, *accumulate(sizes)]
    steps = (
        (call.prompt_tokens - last.prompt_tokens, upto[call.asked] - upto[last.asked])
        for last, call in pairwise(log.calls)
    )
    rates = [grown / text for grown, text in steps if text >= _TELLING and grown > 0]
    return min(0.4, max(0.2, median(rates))) if len(rates) > 2 else 0.25


class _Walk:
    def __init__(self, log: Log) -> None:
        self._log = log
        sizes = [size_in_bytes(block) for block in log.blocks]
        rate = _tokens_per_byte(log, sizes)
        self._estimates = [round(size * rate) + _MARKERS for size in sizes]
        self._keys = [*map(share_key, log.blocks), _REASONING]  # the last is `_UNSEEN`'s
        self.new: dict[int, None] = {}  # the blocks that no call has been sent yet
        self._held: dict[int, int] = {}  # the others, with their tokens
        self._totals: Counter[ShareKey] = Counter()  # of `_held`
        self._unrecorded = self._last = 0
        self._anew = True  # the growth says nothing, at the first call and after a compaction
        self._edited = False

    def edit(self, edit: ContextEdit) -> None:
        for index in edit.removed:
            self.new.pop(index, None)
        self._edited = self._edited or not self._held.keys().isdisjoint(edit.removed)
        self._release([*edit.removed, *([_UNSEEN] if edit.is_compaction else [])])
        self.new |= dict.fromkeys([*edit.added, *([] if edit.summary is None else [edit.summary])])
        self._anew = self._anew or edit.is_compaction

    def call(self, number: int) -> CallShares:
        call = self._log.calls[number]
        size, estimates = call.prompt_tokens, {i: self._estimates[i] for i in self.new}
        if not call.has_true_size:
            return self._guess(size, estimates)
        room = size - self._unrecorded - self._totals.total()
        if self._anew:
            added = estimates
        else:
            written = self._log.calls[number - 1].written_tokens or 0
            added = self._share_out(room, estimates, written)
        if sum(added.values()) > size:
            added = divided(size, added)
        self._make_room(size - sum(added.values()), size)
        self._hold(added)
        self._unrecorded = size - self._totals.total()
        resent = min(self._last, size - sum(added.values()))
        self.new, self._last, self._anew, self._edited = {}, size, False, False
        listed = tuple((index, n) for index, n in added.items() if index != _UNSEEN)
        return CallShares(+Counter({**self._totals, UNRECORDED: self._unrecorded}), listed, resent)

    def _guess(self, size: int, estimates: dict[int, int]) -> CallShares:
        """A figure that isn't one call's size moves nothing, and its excess is unrecorded."""
        tokens = self._totals.copy()
        for index, estimate in estimates.items():
            tokens[self._keys[index]] += estimate
        if tokens.total() > size:
            tokens = Counter(divided(size, tokens))
        tokens[UNRECORDED] = size - tokens.total()
        return CallShares(+tokens, (), min(self._last, size))

    def _share_out(self, room: int, estimates: dict[int, int], written: int) -> dict[int, int]:
        keys, expected = self._keys, sum(estimates.values())
        if room < 0.8 * expected and any(keys[index][0] == "user" for index in estimates):
            # A new turn left out the reasoning of those before it.
            estimates = {i: 0 if keys[i] == _REASONING else n for i, n in estimates.items()}
            expected = sum(estimates.values())
            if room < expected / 2 and (thought := self._totals[_REASONING]):
                self._release([index for index in self._held if keys[index] == _REASONING])
                return self._fit(min(room + thought, expected), estimates)
        reply = {i: n for i, n in estimates.items() if self._log.blocks[i].role == "assistant"}
        rest = {index: n for index, n in estimates.items() if index not in reply}
        shown, spare = sum(reply.values()), room - sum(rest.values()) // 2
        if not (shown and shown / 2 <= written <= spare):  # it wasn't sent back as it was written
            return self._fit(room, estimates)
        if written > 2 * shown + _LEAST_UNSEEN:
            return reply | {_UNSEEN: written - shown} | self._fit(room - written, rest)
        return divided(written, reply) | self._fit(room - written, rest)

    def _fit(self, room: int, estimates: dict[int, int]) -> dict[int, int]:
        """The blocks' tokens: all of the room, if their text can have taken just that."""
        expected, blocks = sum(estimates.values()), self._log.blocks
        if room > _DENSEST * expected:
            media = {i: 1 for i in estimates if any(mark in blocks[i].text for mark in _MEDIA)}
            extra = divided(room - expected, media)
            return {index: n + extra.get(index, 0) for index, n in estimates.items()}
        if room >= expected / 2:
            return divided(room, estimates)
        results = {index: n for index, n in estimates.items() if blocks[index].role == "tool"}
        others = expected - sum(results.values())
        if results and room > others and not self._edited:  # the app cut them short
            each = (room - others) / len(results)
            return estimates | divided(room - others, {i: min(n, each) for i, n in results.items()})
        return estimates

    def _make_room(self, room: int, size: int) -> None:
        """Nothing says what left a prompt that shrank, so every share shrinks alike."""
        held = self._totals.total()
        is_explained = self._anew or self._edited
        excess = held + self._unrecorded - room
        if excess <= 0 or (held <= room and (is_explained or excess <= _SMALL_FALL * size)):
            return
        scaled = divided(room * held // (held + self._unrecorded), self._held)
        self._release(list(self._held))
        self._hold({index: tokens for index, tokens in scaled.items() if tokens})

    def _hold(self, tokens: Mapping[int, int]) -> None:
        for index, count in tokens.items():
            self._held[index] = self._held.get(index, 0) + count
            self._totals[self._keys[index]] += count

    def _release(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self._totals[self._keys[index]] -= self._held.pop(index, 0)
