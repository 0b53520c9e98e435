"""Chooses the cuts that decide a recall curve's shape. Each costs a reading of its whole prompt."""

from collections.abc import Sequence
from itertools import pairwise

_ALIKE = 0.05  # two probabilities; without the fact, a stretch between them is taken to be flat


def sides_of_copies(copies: Sequence[int]) -> list[int]:
    """The cuts on each side of every budget at which a copy of the fact is dropped."""
    steps = [at for at in reversed(range(1, len(copies))) if copies[at] != copies[at - 1]]
    return list(dict.fromkeys(side for at in steps for side in (at, at - 1)))


def deciding_cuts(known: Sequence[float | None], copies: Sequence[int]) -> list[int]:
    """Most urgent first. There may be more once these are known.

    `known` has the probability at each cut that has been measured, and `copies` the number of
    blocks that hold the fact there.
    """
    measured = [(at, p) for at, p in enumerate(known) if p is not None]
    gaps = [
        (abs(first - second), (low + high) // 2)
        for (low, first), (high, second) in pairwise(measured)
        if high - low > 1
    ]
    # While the fact is sent, one more turn can move it by twenty points, and the next move it back.
    middles = [at for step, at in sorted(gaps, reverse=True) if step > _ALIKE or copies[at]]
    return list(dict.fromkeys([*sides_of_copies(copies), len(known) - 1, 0, *middles]))
