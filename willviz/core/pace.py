"""Estimates the time that a piece of work has left, from how fast it has gone so far."""

from willviz.core.units import time_left

_LEAST_WATCHED = 3  # seconds
_LEAST_SEEN = 0.02  # of the work


class Pace:
    """Each stage is timed by itself, from its first report: it may go on from an earlier try."""

    def __init__(self) -> None:
        self._stage, self._began, self._first = "", 0.0, 0.0

    def left(self, stage: str, share: float | None, now: float) -> str:
        """In words, which are empty until there is enough to go by."""
        if share is None:
            self._stage = ""
            return ""
        if stage != self._stage or share < self._first:
            self._stage, self._began, self._first = stage, now, share
        watched, seen = now - self._began, share - self._first
        if watched < _LEAST_WATCHED or seen < _LEAST_SEEN:
            return ""
        return time_left(watched * (1 - share) / seen)
