"""Has llama.cpp set up in an environment that `packaging/run.py` made without it.

run.py leaves an order there, which holds the command. The command deletes the order once the engine
has decoded, so an engine that is half installed is never loaded. No other install has an order.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

from willviz.core.errors import Refusal
from willviz.core.language import Later, clauses, tr
from willviz.core.pace import Pace
from willviz.core.restating import restated
from willviz.storage.files import explained

_HEARTBEAT = 0.5  # seconds
# The set-up runs before any library is installed, so it names its stages in English.
STAGES = (
    Later("Starting", "a piece of work"),
    Later("Looking for a compiler"),
    Later("Downloading llama.cpp"),
    Later("Getting a compiler"),
    Later("Getting the build tools"),
    Later("Getting llama.cpp's source"),
    Later("Preparing the compiler"),
    Later("Preparing the compiler, which can take two minutes"),
    Later("Compiling llama.cpp"),
    Later("Checking the engine"),
    Later("Finishing", "a piece of work"),
)


class NoEngine(Refusal):
    pass


@dataclass(frozen=True)
class BuildProgress:
    stage: str = "Starting"
    share: float | None = None
    left: str = ""

    def __str__(self) -> str:
        stage = restated(self.stage, STAGES)
        if self.share is None:
            return f"{stage}…"
        done = tr("{stage}: {share:.0%}", stage=stage, share=self.share)
        return clauses(filter(None, [done, self.left]))


def order() -> Path:
    return Path(sys.prefix, "willviz-engine-order.json")


def is_due() -> bool:
    return order().exists()


def require() -> None:
    if is_due():
        raise NoEngine(tr("The engine that runs the model isn't set up yet."))


def build(emit: Callable[[BuildProgress], object]) -> None:
    """Returns when the engine is ready. If `emit` raises, the work is ended, and kept for later."""
    if not is_due():
        return
    with explained(Later("Can't start the set-up in {path}: {reason}."), order()):
        process = subprocess.Popen(
            json.loads(order().read_bytes())["command"],
            stdin=subprocess.PIPE,  # the set-up ends when this closes, however willviz ends
            stdout=subprocess.PIPE,
            # These keep it from Ctrl+C. A session of its own would have its own share of the CPU.
            process_group=None if sys.platform == "win32" else 0,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    assert process.stdin and process.stdout
    lines: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_read, args=(process.stdout, lines), daemon=True).start()
    try:
        problem = _follow(lines, emit)
        process.wait()
    finally:
        process.stdin.close()
        process.wait()
    if is_due():
        raise NoEngine(
            problem or tr("The set-up was ended (exit code {code}).", code=process.returncode)
        )


def _read(pipe: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")


def _follow(lines: SimpleQueue[bytes], emit: Callable[[BuildProgress], object]) -> str:
    """Returns the problem, if the set-up names one."""
    pace, progress = Pace(), BuildProgress()
    while True:
        emit(progress)
        try:
            line = lines.get(timeout=_HEARTBEAT)
        except Empty:
            continue
        if not line.endswith(b"\n"):
            return ""
        if "problem" in (news := json.loads(line)):
            return str(news["problem"])
        stage, share = news["stage"], news["share"]
        progress = BuildProgress(stage, share, pace.left(stage, share, time.monotonic()))
