"""Writes files whole or not at all: under another name first, and then renamed into place."""

import os
import re
import secrets
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.storage import home
from willviz.storage.files import CANT_WRITE, explained, patiently

_UNFINISHED = re.compile(r"\.(?:willviz-(\d{1,10})-)?[0-9a-f]{8}\.part")


def unfinished_in(folder: Path) -> Path:
    """A new hidden name. It holds the writer's process id, so that a leftover can be told."""
    return folder / f".willviz-{os.getpid()}-{secrets.token_hex(4)}.part"


def remove_leftovers(files: Iterable[Path]) -> None:
    """Deletes those of the files that a process was killed in the middle of writing."""
    for path in files:
        if (name := _UNFINISHED.fullmatch(path.name)) and not _is_running(name[1]):
            with suppress(OSError):
                path.unlink()


def _is_running(pid: str | None) -> bool:
    import psutil  # the window starts without it

    return pid is not None and int(pid) < 2**31 and psutil.pid_exists(int(pid))


def publish(finished: Path, path: Path) -> None:
    """Flushes a finished file to the disk, and renames it to `path`."""
    _flush(finished)
    if home.contains(path):
        home.keep_private(finished)
    patiently(finished.replace, path)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_atomically(path: Path, data: bytes, private: bool = False) -> None:
    write_together({path: data}, private)


def write_together(files: Mapping[Path, bytes], private: bool = False) -> None:
    """All the files change, or none does. Only its owner can read one that is `private`, or that
    is in the home."""
    with ExitStack() as tidying:
        ready = {path: _prepared(path, data, private, tidying) for path, data in files.items()}
        with ExitStack() as undoing:
            for number, (path, (finished, target)) in enumerate(ready.items(), 1):
                with explained(CANT_WRITE, path):
                    if number < len(ready):
                        _make_undoable(target, undoing, tidying)
                    patiently(finished.replace, target)
            undoing.pop_all()


def _prepared(path: Path, data: bytes, private: bool, tidying: ExitStack) -> tuple[Path, Path]:
    """The data, safely on the disk under another name, and the file that it is to become."""
    with explained(CANT_WRITE, path):
        target = Path(os.path.realpath(path))  # a link stays a link
        if target.exists() and not target.is_file():
            # Renaming over a device or a pipe would destroy it.
            reason = tr("it is a folder") if target.is_dir() else tr("it is not an ordinary file")
            raise Refusal(CANT_WRITE(path=path, reason=reason))
        remove_leftovers(target.parent.glob(".willviz-*.part"))
        mode = target.stat().st_mode if target.is_file() else None
        private = private or home.contains(path)
        unfinished = unfinished_in(target.parent)
        unfinished.touch(home.FILE_MODE if private or mode else 0o666)
        tidying.callback(patiently, unfinished.unlink, missing_ok=True)
        unfinished.write_bytes(data)
        _flush(unfinished)
        if mode and not private:
            unfinished.chmod(mode)
        return unfinished, target


def _make_undoable(target: Path, undoing: ExitStack, tidying: ExitStack) -> None:
    """Renaming takes no room on the disk, so the old file can always be put back."""
    if not target.exists():
        undoing.callback(patiently, target.unlink, missing_ok=True)
        return
    old = unfinished_in(target.parent)
    patiently(target.replace, old)
    tidying.callback(patiently, old.unlink, missing_ok=True)
    undoing.callback(patiently, old.replace, target)
