"""Which cells to cut out of a cache, so that the blocks after a dropped one needn't be read again.

The cells that slide down were computed while the dropped text was in view, and so is everything
that is later built on them. That makes it a different computation from reading the prompt.
"""

from collections.abc import Sequence
from typing import NamedTuple

from willviz.core.prompt.prompt import Prompt, shared_start
from willviz.core.prompt.source import OPEN


class Shift(NamedTuple):
    gaps: tuple[range, ...]  # as the cache stands now, in order
    reused: int  # how many cells to keep once they are gone


def plan_shift(
    cached_ids: Sequence[int], unshifted: int, prompt: Prompt, ids: Sequence[int]
) -> Shift:
    """`ids` begin with the prompt's. Only a whole block of it is worth being different for.

    `unshifted` is how many of the cached cells owe nothing to an earlier shift.
    """
    left, removed = tuple(cached_ids), 0
    gaps: list[range] = []
    while (reused := shared_start(left, ids)) < min(len(left), len(ids)):
        source, offset = prompt.locate(reused)
        if source == OPEN:
            break
        start, block = reused - offset, prompt.parts[source].ids
        copies = (
            at
            for at in range(start + 1, len(left))
            if left[at] == block[0] and left[at : at + len(block)] == block
        )
        stop = max(copies, key=lambda at: shared_start(left[at:], ids[start:]), default=None)
        if stop is None:
            break
        gaps.append(range(start + removed, stop + removed))
        left, removed = left[:start] + left[stop:], removed + stop - start
    if reused > unshifted and not gaps and prompt.locate(reused)[1] >= reused - unshifted:
        reused = unshifted
    return Shift(tuple(gaps), reused)
