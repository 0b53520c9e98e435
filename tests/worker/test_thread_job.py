"""A job on a thread delivers what one in a process does."""

from queue import SimpleQueue
from threading import Event

from willviz.core.errors import Refusal
from willviz.worker.jobs import Finished, ThreadJob


def test_it_delivers_its_news_and_then_its_result():
    def job(emit, text):
        emit(0.5)
        return text.upper()

    inbox = SimpleQueue()
    ThreadJob(job, ("read",), inbox.put)
    assert [inbox.get(timeout=30), inbox.get(timeout=30)] == [0.5, Finished("READ")]


def test_running_out_of_memory_is_a_refusal():
    def job(_):
        raise MemoryError

    inbox = SimpleQueue()
    ThreadJob(job, (), inbox.put)
    assert str(inbox.get(timeout=30)) == "There isn't enough memory for that."


def test_once_closed_it_ends_at_its_next_news_and_delivers_nothing():
    closed, met, inbox = Event(), SimpleQueue(), SimpleQueue()

    def job(emit):
        closed.wait()
        try:
            emit(0.5)
        except Refusal as refusal:
            met.put(refusal)
            raise

    ThreadJob(job, (), inbox.put).close()
    closed.set()
    assert str(met.get(timeout=30)) == "It was cancelled."
    assert inbox.empty()
