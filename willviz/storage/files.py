"""File access: lock files, careful reading, and system errors in plain words."""

import errno
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec

from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.storage import home

if TYPE_CHECKING:
    from filelock import FileLock

P = ParamSpec("P")

# Translators: in every message, {reason} is a clause with no capital and no full stop.
CANT_OPEN = Later("Can't open {path}: {reason}.")
CANT_WRITE = Later("Can't write {path}: {reason}.")
CANT_DELETE = Later("Can't delete {path}: {reason}.")
CANT_OPEN_LESSON = Later("Can't open the lesson {path}: {reason}.")
CANT_OPEN_MODEL = Later("Can't open the model {path}: {reason}.")
CANT_OPEN_NOTES = Later("Can't open the notes in {path}: {reason}.")
CANT_OPEN_RECORDING = Later("Can't open the recording {path}: {reason}.")

_REASONS = {
    errno.ENOSPC: Later("the disk is full"),
    errno.EDQUOT: Later("the disk is full for this user"),
    errno.ENOENT: Later("no such file or folder"),
    errno.EISDIR: Later("it is a folder"),
    errno.EACCES: Later("permission denied"),
    errno.EROFS: Later("read-only file system"),
}
# Windows' own numbers for its errors. Replacing a file that is open gives the first.
_IN_USE = {
    5: Later("access is denied, or another program has it open"),
    32: Later("another program has it open"),
}
_LONGEST_ON_WINDOWS = 259  # characters of a path, unless long paths are turned on
_PATIENCE = 2.0  # seconds


@contextmanager
def explained(failure: Later, path: Path) -> Iterator[None]:
    """Turns the system's errors into a refusal. `failure` takes a `path` and a `reason`."""
    try:
        yield
    except OSError as error:
        raise Refusal(failure(path=path, reason=_reason(error, path))) from error


def _reason(error: OSError, path: Path) -> str:
    is_too_long = sys.platform == "win32" and len(str(path.absolute())) > _LONGEST_ON_WINDOWS
    if is_too_long and error.errno == errno.ENOENT:
        return tr("no such file or folder, or its path is too long for Windows")
    known = _in_use(error) or _REASONS.get(error.errno or 0)
    return known() if known else (error.strerror or str(error)).lower()


def _in_use(error: OSError) -> Later | None:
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


def lock_at(path: Path, timeout: float = -1) -> "FileLock":
    """A private lock file, not yet held. Any thread may release it, and so does a crash."""
    from filelock import FileLock  # slow to import, and most commands lock nothing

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


def read_bytes(path: Path, failure: Later, most: int = -1) -> bytes:
    """An ordinary file's bytes, or its first `most`. `failure` is as for `explained`."""
    with explained(failure, path):
        if path.exists() and not path.is_file():  # opening a pipe can wait for ever
            raise Refusal(failure(path=path, reason=_why_not_a_file(path)))
        with path.open("rb") as file:
            return file.read(most)


def _why_not_a_file(path: Path) -> str:
    if path.is_fifo():
        return tr("it is a pipe, not an ordinary file")
    if path.is_dir():
        return tr("it is a folder, not an ordinary file")
    return tr("it is a device, not an ordinary file")
