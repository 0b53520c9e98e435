"""What crosses to a child process."""

import dataclasses
import importlib
import os
import pickle
import pkgutil
import sys
from functools import cached_property
from queue import SimpleQueue

import psutil
import pytest

import willviz.core
import willviz.worker.protocol
from willviz.core.prompt.prompt import CachingValue, Prompt
from willviz.worker import head_start, process
from willviz.worker.process import Child, Died, Unsent


def echo(line):
    while True:
        line.send(line.inbox.get())


class Meanwhile:
    """Does what another thread might, in the middle of being pickled."""

    def __reduce__(self):
        assert self.prompt.tokens == 0
        return str, ("budget",)


def test_a_value_can_be_used_while_it_is_pickled():
    prompt = Prompt((), why := Meanwhile())
    why.prompt = prompt
    assert pickle.loads(pickle.dumps(prompt)) == Prompt(())


def test_every_value_that_caches_is_safe_to_share():
    names = [found.name for found in pkgutil.walk_packages(willviz.core.__path__, "willviz.core.")]
    modules = [willviz.worker.protocol, *map(importlib.import_module, names)]
    caching = {
        kind
        for module in modules
        for kind in filter(dataclasses.is_dataclass, vars(module).values())
        if isinstance(kind, type)
        and any(isinstance(member, cached_property) for member in vars(kind).values())
    }
    assert Prompt in caching
    walked = [kind for kind in caching if "__reduce__" not in vars(kind)]
    assert [kind for kind in walked if not issubclass(kind, CachingValue)] == []


def test_a_message_that_cannot_be_sent_leaves_the_child_alive():
    inbox, unsendable = SimpleQueue(), lambda: None
    child = Child(echo, (), inbox.put)
    try:
        child.send(unsendable)
        child.send("still there")
        first = inbox.get(timeout=120)
        assert isinstance(first, Unsent) and first.message is unsendable
        assert inbox.get(timeout=120) == "still there"
    finally:
        child.close()


MORE_THAN_A_PIPE_HOLDS = b"x" * 2**22


def test_a_child_killed_as_it_starts_ends_the_reader_and_the_writer():
    inbox = SimpleQueue()
    child = Child(echo, (), inbox.put)
    child.send(MORE_THAN_A_PIPE_HOLDS)
    child.close()
    assert isinstance(inbox.get_nowait(), Died)
    assert not psutil.pid_exists(child.pid)


def test_a_child_that_never_reads_its_work_is_not_waited_for(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif 'run_as_child' in sys.orig_argv[-1]: os._exit(7)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    inbox = SimpleQueue()
    Child(echo, (MORE_THAN_A_PIPE_HOLDS,), inbox.put)
    assert inbox.get(timeout=120) == Died(7)


@pytest.mark.parametrize(
    ("code", "words"), [(3, "exit code 3"), (3221225477, "Windows error 0xC0000005")]
)
def test_a_death_is_named_as_its_system_names_it(code, words):
    assert str(Died(code)) == words


def describe(line):
    line.send((os.environ["WILLVIZ_THREADS"], "llama_cpp" in sys.modules))


def test_a_head_start_has_the_engine_imported_and_hears_of_later_options(monkeypatch):
    head_start.give()
    monkeypatch.setenv("WILLVIZ_THREADS", "3")
    inbox = SimpleQueue()
    Child(describe, (), inbox.put)
    assert inbox.get(timeout=120) == ("3", True)
    assert inbox.get(timeout=120) == Died(0)
    Child(describe, (), inbox.put)  # the spare was for one child only
    assert inbox.get(timeout=120) == ("3", False)
    assert inbox.get(timeout=120) == Died(0)


def test_a_spare_that_nobody_needed_is_ended():
    before = set(psutil.Process().children())
    head_start.give()
    [spare] = set(psutil.Process().children()) - before
    process._end_spares()
    assert not spare.is_running()
