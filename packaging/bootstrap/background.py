"""The process that sets the engine up beside willviz. It gives way to it, and never outlives it."""

import json
import os
import sys
from contextlib import suppress
from threading import Thread

import psutil

from bootstrap import engine, steps
from bootstrap.causes import cause
from bootstrap.environment import ROOT, Environment
from bootstrap.steps import SetupFailed

_NICENESS = 10


def main(building: bool, portable: bool) -> int:
    # On Windows, a read that waits on standard input itself blocks the start of other programs.
    line = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    Thread(target=_end_with, args=(line,), daemon=True).start()
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    try:
        engine.provide(Environment(ROOT, building, portable), _tell)
    except SetupFailed as failure:
        log = f"The details are in {engine.log_path()}"
        _tell({"problem": str(failure) if failure.of_the_machine else f"{failure} {log}"})
    except OSError as error:
        _tell({"problem": f"Set-up stopped. {cause(f'error: {error}').words}"})
    else:
        return 0
    return 1


def _tell(news: engine.News) -> None:
    with suppress(OSError):  # willviz has gone, and the other thread is ending this
        print(json.dumps(news), flush=True)


def _end_with(line: int) -> None:
    os.read(line, 1)
    steps.going_on.acquire()  # or a step that is ended would pass for one that failed
    ended = [each for child in psutil.Process().children() for each in _end(child)]
    psutil.wait_procs(ended if sys.platform == "win32" else [], timeout=2)  # for their files
    os._exit(1)


def _end(process: psutil.Process) -> list[psutil.Process]:
    """Ends it and all that it started. It is halted first, so that it starts no more."""
    ended = []
    with suppress(psutil.Error):
        process.suspend()
    with suppress(psutil.Error):
        ended = [each for child in process.children() for each in _end(child)]
        process.kill()
    return [*ended, process]
