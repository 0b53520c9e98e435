"""Keeps Python from looking for garbage cycles at a bad moment."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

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
