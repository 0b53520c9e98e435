"""Which of the cache's cells were read alone, so that a request can be read the same way again."""

from willviz.core.calls import Call
from willviz.core.reading_plan import ReadingPlan


class CacheRecord:
    """A new request reuses any cell, even those of a reply, which were read one at a time.

    One that comes again reads its tokens as it did the first time, whatever has come between.
    """

    def __init__(self) -> None:
        self._alone = frozenset[int]()  # in the prompt of the call that last had the cache
        self._length = 0  # of that prompt

    def plan(self, first_time: frozenset[int] | None, cells: int) -> ReadingPlan:
        """`first_time` is what `note` gave for the same request, and `cells` the most cells."""
        if first_time is None:
            return ReadingPlan()
        return ReadingPlan(first_time, min(first_time ^ self._held(cells), default=None))

    def note(self, call: Call, plan: ReadingPlan) -> frozenset[int]:
        """Takes in a call that has begun, and returns its prompt's tokens that are read alone."""
        self._alone, self._length = self._held(call.cache.reused) | plan.alone, call.prompt.tokens
        return self._alone

    def _held(self, cells: int) -> frozenset[int]:
        return frozenset((*(at for at in self._alone if at < cells), *range(self._length, cells)))
