import gc
import weakref

from willviz.worker import garbage


class Cycle:
    def __init__(self):
        self.me = self


def test_what_a_long_reading_made_is_left_out_of_the_young_generations():
    with garbage.uncollected():
        kept = [[] for _ in range(100_000)]
    assert len(gc.get_objects(0) + gc.get_objects(1)) < len(kept) / 10


def test_nothing_stays_frozen_so_every_cycle_is_freed_in_the_end():
    with garbage.uncollected():
        cycle = Cycle()
    freed = weakref.ref(cycle)
    del cycle
    gc.collect()
    assert freed() is None


def test_collecting_waits_for_the_last_holder():
    with garbage.uncollected():
        with garbage.uncollected():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()
