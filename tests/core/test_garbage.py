import gc
import weakref

import pytest

from willviz.core import garbage


class Cycle:
    def __init__(self):
        self.me = self


@pytest.fixture
def searched():
    """How many objects each collection had to look through."""

    def count(phase, _):
        if phase == "start":
            counts.append(len(gc.get_objects()))

    counts, threshold, callbacks = [], gc.get_threshold(), gc.callbacks[:]
    garbage.collect_briefly()
    gc.callbacks.append(count)
    yield counts
    gc.callbacks[:] = callbacks
    gc.set_threshold(*threshold)
    gc.unfreeze()


def test_no_collection_looks_through_all_of_a_long_chat(searched):
    with garbage.uncollected():
        kept = [[] for _ in range(100_000)]
    kept += [[] for _ in range(100_000)]
    assert len(searched) > 5
    assert max(searched) < 20_000


def test_cycles_are_still_freed(searched):
    cycle = weakref.ref(Cycle())
    kept = [[] for _ in range(20_000)]
    assert kept and cycle() is None


def test_collecting_waits_for_the_last_holder():
    with garbage.uncollected():
        with garbage.uncollected():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()


def test_nothing_is_searched_while_the_app_starts(searched):
    garbage.wait_for_start()
    searched.clear()
    kept = [[] for _ in range(100_000)]
    assert not searched
    garbage.collect_briefly()
    kept += [[] for _ in range(20_000)]
    assert searched
