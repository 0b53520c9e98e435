"""Keeps Python's search for garbage cycles short, and away from bad moments."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Objects made and not freed. A frame makes thousands and frees them itself, so it stays below this.
_BETWEEN_COLLECTIONS = 8000
_WHILE_STARTING = 1_000_000  # more than the imports and the first window make

_holders: list[None] = []  # of any thread


@contextmanager
def uncollected() -> Iterator[None]:
    _holders.append(None)
    gc.disable()
    try:
        yield
    finally:
        _holders.pop()
        if not _holders:
            gc.enable()


def wait_for_start() -> None:
    """Puts off the first search until `collect_briefly`. What a launch makes is still in use."""
    gc.set_threshold(_WHILE_STARTING)


def collect_briefly() -> None:
    """From now on each object is searched once at most, so no search walks all of a long chat.

    A frozen object is still freed with its last reference, and the chat's values form no cycles.
    """
    gc.freeze()
    gc.set_threshold(_BETWEEN_COLLECTIONS)
    if _freeze not in gc.callbacks:
        gc.callbacks.append(_freeze)


def collect_all() -> None:
    """Searches even what was frozen. A closed window is one large cycle."""
    gc.unfreeze()
    gc.collect()


def _freeze(phase: str, _: dict[str, int]) -> None:
    """Freezes the survivors of a search, and all that piled up while there was none."""
    if phase == "stop" or gc.get_count()[0] > 2 * _BETWEEN_COLLECTIONS:
        gc.freeze()
