"""File access: lock files, careful reading, and system errors in plain words."""

import errno
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import ParamSpec

from filelock import FileLock

from willviz.core.errors import Refusal
from willviz.storage import home

P = ParamSpec("P")

# Windows' own numbers for its errors. Replacing a file that is open gives the first.
_IN_USE = {
    5: "access is denied, or another program has it open",
    32: "another program has it open",
}
_LONGEST_ON_WINDOWS = 259  # characters of a path, unless long paths are turned on
_PATIENCE = 2.0  # seconds


@contextmanager
def explained(doing: str, path: Path) -> Iterator[None]:
    """Turns the system's errors into a refusal such as "Can't write x: the disk is full."."""
    try:
        yield
    except OSError as error:
        causes = {
            errno.ENOSPC: "the disk is full",
            errno.EDQUOT: "the disk is full for this user",
            errno.ENOENT: "no such file or folder",
            errno.EISDIR: "it is a folder",
        }
        if sys.platform == "win32" and len(str(path.absolute())) > _LONGEST_ON_WINDOWS:
            causes[errno.ENOENT] = "no such file or folder, or its path is too long for Windows"
        known = _in_use(error) or causes.get(error.errno or 0)
        cause = known or (error.strerror or str(error)).lower()
        raise Refusal(f"Can't {doing} {path}: {cause}.") from error


def _in_use(error: OSError) -> str | None:
    return _IN_USE.get(getattr(error, "winerror", 0))


def patiently(change: Callable[P, object], *args: P.args, **options: P.kwargs) -> None:
    """Renames or deletes. Windows does neither to a file that is open, and a virus scanner, another
    window or a process that is ending may have it open for a moment."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            change(*args, **options)
            return
        except OSError as error:
            if not _in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def lock_at(path: Path, timeout: float = -1) -> FileLock:
    """A private lock file, not yet held. Any thread may release it, and so does a crash."""
    home.make_folder(path.parent)
    return FileLock(path, timeout, home.FILE_MODE, thread_local=False)


@contextmanager
def lock_if_possible(path: Path, timeout: float = 60) -> Iterator[None]:
    """Holds a lock file, or goes without one where the disk won't let it be made."""
    with ExitStack() as held:
        try:
            held.enter_context(lock_at(path, timeout))
        except TimeoutError:
            raise
        except OSError:
            pass
        yield


def read_bytes(path: Path, what: str, most: int = -1) -> bytes:
    """An ordinary file's bytes, or its first `most`. `what` names it: "the lesson"."""
    with explained(f"open {what}", path):
        if path.exists() and not path.is_file():  # opening a pipe can wait for ever
            kind = "a pipe" if path.is_fifo() else "a folder" if path.is_dir() else "a device"
            raise Refusal(f"Can't open {what} {path}: it is {kind}, not an ordinary file.")
        with path.open("rb") as file:
            return file.read(most)
