"""A call as another app recorded it, and the signs that its figures are not one call's."""

from collections.abc import Container, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from willviz.core.blocks import Block

# Both figures, or only the cached one, add up several calls; the prompt's figure leaves out what
# was cached, is smaller than the cached one, or is larger than the model's window.
UsageFault = Literal["", "summed", "cached_summed", "fresh_only", "under_cached", "over_window"]

_PAST_WINDOW = 1.1  # an app can state a window that leaves a margin
_LEAST_LOOP = 1.8  # times one call's size: two calls, less what differed between them
_FALL_AFTER = 1.3  # a sum is at least this many times the next call's size


class RecordedCall(NamedTuple):
    """One call to a model, in the figures of the app that made it."""

    asked: int  # how many of the log's blocks came before its reply
    prompt_tokens: int  # the whole prompt, cached or not
    cached_tokens: int | None  # read from the cache; None where that wasn't recorded
    written_tokens: int | None = None  # the reply, with any reasoning that the log leaves out
    fault: UsageFault = ""

    @property
    def has_true_size(self) -> bool:
        return self.fault in ("", "cached_summed")

    @property
    def own_cached(self) -> int | None:
        """The cached tokens, unless that figure is at fault."""
        return None if self.fault else self.cached_tokens

    @property
    def billed_cached(self) -> int | None:
        """The cached tokens among `prompt_tokens`, even where both figures are sums."""
        return None if self.fault in ("cached_summed", "under_cached") else self.cached_tokens


def with_faults(
    calls: Sequence[RecordedCall],
    blocks: Sequence[Block],
    window: int | None,
    edited: Container[int] = (),
) -> tuple[RecordedCall, ...]:
    """Marks what the figures themselves give away, whichever app recorded them.

    `edited` are the calls that follow an edit to the context, whose fall has that cause.
    """
    marked, last = list(calls), 0
    most = window * _PAST_WINDOW if window else float("inf")
    for number, (_, size, cached, _, fault) in enumerate(calls):
        if fault:
            pass
        elif size >= _LEAST_LOOP * last and _is_summed(calls, number, blocks, last, edited):
            fault = "summed"
        elif size > most:
            fault = "over_window"
        elif cached and cached > size:
            fault = "cached_summed" if _steps(calls, number, blocks) > 1 else "under_cached"
        if fault:
            marked[number] = calls[number]._replace(fault=fault)
        if not fault or fault == "cached_summed":
            last = size
    return tuple(marked)


def _is_summed(
    calls: Sequence[RecordedCall],
    number: int,
    blocks: Sequence[Block],
    last: int,
    edited: Container[int],
) -> bool:
    """Whether it stands for a tool loop, and exceeds its neighbours by more than text explains."""
    size = calls[number].prompt_tokens
    if (steps := _steps(calls, number, blocks)) < 2:
        return False
    after = 0
    if (
        number + 1 < len(calls)
        and number + 1 not in edited
        and _steps(calls, number + 1, blocks) < 2
    ):
        after = calls[number + 1].prompt_tokens
    if size < _FALL_AFTER * after or size < _LEAST_LOOP / 2 * steps * last:
        return False
    start = calls[number - 1].asked if number else 0
    text = sum(len(block.text) for block in blocks[start : _end(calls, number, blocks)])
    return bool(last or after) and size - (last or after) > text / 2


def _end(calls: Sequence[RecordedCall], number: int, blocks: Sequence[Block]) -> int:
    return calls[number + 1].asked if number + 1 < len(calls) else len(blocks)


def _steps(calls: Sequence[RecordedCall], number: int, blocks: Sequence[Block]) -> int:
    """How often the model must have been called in the turn of a call that is alone in it."""
    earlier = calls[number - 1].asked if number else -1
    start = stop = min(calls[number].asked, len(blocks))
    while start > max(0, earlier) and blocks[start - 1].role != "user":
        start -= 1
    end = min(_end(calls, number, blocks), len(blocks))
    while stop < end and blocks[stop].role != "user":
        stop += 1
    if start <= earlier or (stop == end and number + 1 < len(calls)):
        return 1
    return sum(role == "assistant" for role, _ in groupby(b.role for b in blocks[start:stop]))
