"""Running one step of the set-up. Standard output is left to willviz."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class SetupFailed(Exception):
    """The message names the cause and is shown as it stands."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def step(doing: str, command: Sequence[str | Path]) -> None:
    defaults = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count() or 1)}
    # A pip configured to install into the user's folder refuses to work in an environment.
    environment = defaults | dict(os.environ) | {"PIP_USER": "0"}
    if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=2, env=environment):
        raise SetupFailed(
            f"Set-up stopped while {doing}; the cause is printed above. It needs a network and"
            " about 2 GB of free disk. Run the same command to try again."
        )


def pip(doing: str, python: Path, *arguments: str | Path) -> None:
    # -I, or pip would take packages on PYTHONPATH for installed.
    step(doing, [python, "-I", "-m", "pip", "--disable-pip-version-check", *arguments])


@contextmanager
def alone(lock: Path) -> Iterator[None]:
    """Waits for any other set-up. The system drops the lock however its holder ends."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("a") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say("Waiting for another set-up of willviz to finish.")
                fcntl.flock(file, fcntl.LOCK_EX)
        yield
