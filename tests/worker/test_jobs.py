"""A job on a thread delivers what one in a process does."""

import os
from threading import Event

import pytest

from willviz.core.errors import Refusal
from willviz.worker import jobs
from willviz.worker.mailbox import Mailbox

both_ways = pytest.mark.parametrize("on_thread", [False, True])


def shout(emit, text):
    print("A library may print.")
    emit(0.5)
    return text.upper()


def run_out_of_memory(_):
    raise MemoryError


def crash(_):
    os._exit(6)


def heard_of(work, *args, on_thread):
    heard, job = [], jobs.Job((mailbox := Mailbox()).post)
    job.start(
        work, *args, done=heard.append, failed=heard.append, heard=heard.append, on_thread=on_thread
    )
    while job.running:
        mailbox.run_next()
    return heard


@both_ways
def test_it_delivers_its_progress_and_then_its_result(on_thread):
    assert heard_of(shout, "read", on_thread=on_thread) == [0.5, "READ"]


@both_ways
def test_running_out_of_memory_is_a_refusal(on_thread):
    [refusal] = heard_of(run_out_of_memory, on_thread=on_thread)
    assert str(refusal) == "There isn't enough memory for that."


def test_a_crash_is_a_refusal():
    with pytest.raises(Refusal, match=r"crashed \(exit code 6\)"):
        jobs.run(crash)


def test_once_cancelled_a_thread_tidies_up_and_delivers_nothing():
    began, heard = Event(), []

    def work(emit):
        try:
            while True:
                emit(0.5)
                began.set()
        finally:
            heard.append("tidied")

    job = jobs.Job((mailbox := Mailbox()).post)
    job.start(work, done=heard.append, failed=heard.append, heard=heard.append, on_thread=True)
    began.wait()
    job.cancel(wait=True)
    mailbox.run_waiting()
    assert heard == ["tidied"] and not job.running
