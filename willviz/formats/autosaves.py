"""Autosave files. Each chat has its own, which only the window that holds its lock may write."""

import os.path
import re
import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.storage import home, paths
from willviz.storage.files import CANT_DELETE, explained, lock_at, patiently
from willviz.storage.writing import unfinished_in, write_atomically

_CANT_AUTOSAVE = Later("Can't autosave in {path}: {reason}.")


def folder() -> Path:
    return paths.home() / "chats"


def newest_first() -> list[Path]:
    dated = []
    for path in folder().glob(f"*{paths.CHAT_SUFFIX}"):
        with suppress(OSError):
            dated.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(dated, reverse=True)]


def name_of(path: Path) -> str:
    """When the chat began, and its first words."""
    return path.stem.rpartition(" ")[0] or path.stem


def trouble() -> str:
    """Why chats can't be autosaved, or "" if they can. It tries to write a file."""
    nearest = next(filter(os.path.exists, (folder(), *folder().parents)), folder())
    try:
        with explained(_CANT_AUTOSAVE, folder()):
            (probe := unfinished_in(nearest)).touch()
            patiently(probe.unlink)
    except Refusal as refusal:
        return str(refusal)
    return ""


class Slot:
    """One chat's autosave. Its file is named, and made, at the first write."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self._lock: FileLock | None = None

    def claim(self, path: Path) -> bool:
        """Takes over an earlier autosave, unless it is something else or another window has it.

        Raises OSError if the folder can't be written.
        """
        if path.resolve().parent != folder().resolve():
            return False
        lock = lock_at(folder() / ".locks" / path.stem)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self.path, self._lock = path, lock
        return True

    def write(self, document: Document) -> None:
        from willviz.formats import chatfile  # slow to import, and the window starts without it

        with explained(_CANT_AUTOSAVE, folder()):
            home.make_folder(folder())
            while self.path is None:
                words = " ".join(re.findall(r"\w+", document.name))[:40].strip()
                name = f"{datetime.now():%Y-%m-%d %H.%M} {words} {secrets.token_hex(3)}"
                self.claim(folder() / f"{name}{paths.CHAT_SUFFIX}")
        write_atomically(self.path, chatfile.encode(document))

    def delete(self) -> None:
        """Deletes the file, and its lock, whose name holds the chat's first words."""
        if not (self.path and self._lock):
            return
        with explained(CANT_DELETE, self.path):
            patiently(self.path.unlink, missing_ok=True)
        self._lock.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()
        self.path = self._lock = None

    def release(self) -> None:
        if self._lock:
            self._lock.release()


def delete(path: Path) -> None:
    """Refuses one that a window has open, which would only write it again."""
    slot = Slot()
    with explained(CANT_DELETE, path):
        if not slot.claim(path):
            raise Refusal(
                tr("“{name}” is open in another window. Close that one first.", name=name_of(path))
            )
    try:
        slot.delete()
    finally:
        slot.release()
