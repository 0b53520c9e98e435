"""Lets long work on another thread give way to the window.

Python's threads take equal turns, so a frame takes twice as long beside an autosave.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread
from time import monotonic, sleep

_LONGEST_HOLD = 0.1  # seconds, so that the main thread can itself wait for the work
_OPENING, _PAINTING, _NAP = 0.4, 0.015, 0.005  # seconds

_held_until = _reserved_until = 0.0


@contextmanager
def first() -> Iterator[None]:
    """Holds the other threads' long work back during a frame, and while it is painted."""
    global _held_until
    _held_until = (began := monotonic()) + _LONGEST_HOLD
    try:
        yield
    finally:
        now = monotonic()  # a frame that took long has changed much, and takes long to paint
        _held_until = now + min(_LONGEST_HOLD, _PAINTING + now - began)


def reserve() -> None:
    """Holds the work back through the several frames that first show a long chat."""
    global _reserved_until
    _reserved_until = monotonic() + _OPENING


def release() -> None:
    """For when the window itself waits for the work."""
    global _held_until, _reserved_until
    _held_until = _reserved_until = 0.0


def give_way() -> None:
    """Long work calls this often."""
    while monotonic() < max(_held_until, _reserved_until) and current_thread() is not main_thread():
        sleep(_NAP)
