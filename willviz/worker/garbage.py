"""Keeps Python's search for garbage cycles away from bad moments."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Objects made and not freed. A frame makes thousands, so Python's 700 would search in every one.
_BETWEEN_COLLECTIONS = 8000

_holders: list[None] = []  # of any thread


@contextmanager
def uncollected() -> Iterator[None]:
    """For work whose objects are nearly all kept. Only a full collection looks at them later."""
    _holders.append(None)
    gc.disable()
    try:
        yield
    finally:
        _holders.pop()
        if not _holders:
            gc.freeze()
            gc.unfreeze()  # which puts them in the oldest generation, without walking them
            gc.enable()


def collect_less_often() -> None:
    gc.set_threshold(_BETWEEN_COLLECTIONS)
