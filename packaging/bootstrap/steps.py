"""Running one step of the set-up. Standard output is left to willviz."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bootstrap.causes import cause

# Without -I, pip would take packages on PYTHONPATH for installed.
ISOLATED = ("-I", "-X", "utf8")


class SetupFailed(Exception):
    """The message names the cause and is shown as it stands."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def step(doing: str, command: Sequence[str | Path]) -> None:
    defaults = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1)}
    # A pip configured to install into the user's folder refuses to work in an environment.
    environment = defaults | dict(os.environ) | {"PIP_USER": "0"}
    status, output = _shown(command, environment)
    if status:
        raise SetupFailed(
            f"Set-up stopped while {doing}. {cause(output)} Run the same command to try again."
        )


def _shown(command: Sequence[str | Path], environment: dict[str, str]) -> tuple[int, str]:
    """A program's exit code and output, which is also shown as it comes."""
    lines = []
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            say(line.rstrip())
            lines.append(line)
    return process.returncode, "".join(lines)


def pip(doing: str, python: Path, *arguments: str | Path) -> None:
    program = Path(__file__).with_name("short_pip.py")
    step(doing, [python, *ISOLATED, program, "--disable-pip-version-check", *arguments])


@contextmanager
def alone(lock: Path) -> Iterator[None]:
    """Waits for any other set-up. The system drops the lock however its holder ends."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        if not _locked(file.fileno()):
            say("Waiting for another set-up of willviz to finish.")
            while not _locked(file.fileno()):
                time.sleep(0.2)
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
