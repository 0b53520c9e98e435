"""Running one step of the set-up. Standard output is left to willviz."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from bootstrap.causes import cause

Hear = Callable[[str], None]  # takes each line that a step prints

# Without -I, pip would take packages on PYTHONPATH for installed.
ISOLATED = ("-I", "-X", "utf8")
going_on = Lock()  # while another thread holds it, no step starts or returns


class SetupFailed(Exception):
    """The message names the cause and is shown as it stands."""

    def __init__(self, message: str, of_the_machine: bool = False) -> None:
        super().__init__(message)
        self.of_the_machine = of_the_machine  # so there is no use in trying another way


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def require_room(folder: Path, megabytes: int) -> None:
    """Python's venv doesn't say why it fails, so it is never given a full disk."""
    if (free := shutil.disk_usage(folder).free // 10**6) < megabytes:
        raise SetupFailed(
            f"The disk is too full: the set-up needs {megabytes:,} MB, and {free:,} MB is free.",
            of_the_machine=True,
        )


def step(
    doing: str,
    command: Sequence[str | Path],
    hear: Hear = say,
    variables: Mapping[str, str] | None = None,
) -> None:
    defaults = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1)}
    # A pip configured to install into the user's folder refuses to work in an environment.
    environment = {**defaults, **os.environ, "PIP_USER": "0", **(variables or {})}
    status, output = _run(command, environment, hear)
    if status:
        words, of_the_machine = cause(output, status)
        raise SetupFailed(f"Set-up stopped while {doing}. {words}", of_the_machine)


def _run(command: Sequence[str | Path], environment: dict[str, str], hear: Hear) -> tuple[int, str]:
    """A program's exit code and output."""
    lines = []
    with going_on:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            encoding="utf-8",
            errors="replace",
        )
    with process:
        for line in process.stdout or ():
            hear(line.rstrip())
            lines.append(line)
    with going_on:
        return process.returncode, "".join(lines)


def pip(
    doing: str,
    python: Path,
    *arguments: str | Path,
    hear: Hear = say,
    variables: Mapping[str, str] | None = None,
) -> None:
    program = Path(__file__).with_name("short_pip.py")
    command: list[str | Path] = [
        python,
        *ISOLATED,
        program,
        "--disable-pip-version-check",
        *arguments,
    ]
    step(doing, command, hear, variables)


@contextmanager
def alone(lock: Path, waiting: Callable[[], None] | None = None) -> Iterator[None]:
    """Waits for any other set-up. The system drops the lock however its holder ends."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        if not _locked(file.fileno()):
            if not waiting:
                say("Waiting for another set-up of willviz to finish.")
            while not _locked(file.fileno()):
                if waiting:
                    waiting()
                time.sleep(0.5)
        yield


def _locked(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
