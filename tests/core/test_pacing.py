from concurrent.futures import ThreadPoolExecutor

import pytest

from willviz.core import pacing


@pytest.fixture
def naps(monkeypatch):
    """A clock that moves only while a thread sleeps."""
    slept = []
    pacing.release()  # an earlier test's hold is by the real clock
    monkeypatch.setattr(pacing, "sleep", slept.append)
    monkeypatch.setattr(pacing, "monotonic", lambda: sum(slept))
    yield slept
    pacing.release()


def on_another_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(pacing.give_way).result()


def test_other_threads_wait_for_a_frame_but_not_for_ever(naps):
    with pacing.first():
        pacing.give_way()
        assert naps == []
        on_another_thread()
        assert sum(naps) == pytest.approx(0.1, abs=0.006)


def test_work_that_the_window_waits_for_goes_on(naps):
    with pacing.first():
        pass
    pacing.release()
    on_another_thread()
    assert naps == []


def test_they_wait_through_all_the_frames_that_open_a_long_chat(naps):
    with pacing.first():
        pacing.reserve()
    with pacing.first():
        pass
    on_another_thread()
    assert sum(naps) == pytest.approx(0.4, abs=0.006)
