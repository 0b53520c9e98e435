"""Keeps the home folder, and all that willviz puts in it, for its owner alone."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from willviz.storage import paths

FILE_MODE, _FOLDER_MODE = 0o600, 0o700

# WILLVIZ_HOME may name a folder that holds other things too, and those aren't willviz's to change.
_OWN_FOLDERS = ("chats", "languages", "lessons", "logs", "models", "rehearsals")
_OWN_FILES = ("notes*", "progress*", "saving.lock", "settings*", ".*.part")


def contains(path: Path) -> bool:
    """Whether the path lies in the home, by its name or by where its links lead."""
    forms = (os.path.abspath, os.path.realpath)
    return any(Path(form(path)).is_relative_to(form(paths.home())) for form in forms)


def make_folder(folder: Path) -> None:
    """Makes a folder and its parents. The home, and each one in it, is private from the start."""
    if folder.is_dir():
        return
    if not contains(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return
    make_folder(folder.parent)
    folder.mkdir(_FOLDER_MODE, exist_ok=True)
    if folder == paths.home():
        _close_home()


def make_file(path: Path) -> None:
    """Makes an empty private file, for a library that would make it readable to all."""
    make_folder(path.parent)
    with suppress(FileExistsError):
        path.touch(FILE_MODE, exist_ok=False)


def tighten() -> None:
    """Takes away other users' access to a home that an earlier release, or a copy, left open."""
    with suppress(OSError):
        _close_home()
    for path in contents():
        with suppress(OSError):
            keep_private(path)


def contents() -> Iterator[Path]:
    """Every file and folder of willviz's in the home. No link inside it is followed."""
    home = paths.home()
    for pattern in _OWN_FILES:
        yield from filter(os.path.isfile, home.glob(pattern))
    for name in _OWN_FOLDERS:
        if not os.path.islink(home / name):  # noqa: PTH114 (Path.is_symlink can raise)
            for folder, _, files in os.walk(home / name):
                yield Path(folder)
                yield from (Path(folder, file) for file in files)


def keep_private(path: Path) -> None:
    """On Windows, a file inherits its access from the home instead."""
    mode = path.lstat().st_mode
    if sys.platform != "win32" and mode & 0o077 and not stat.S_ISLNK(mode):
        path.chmod(stat.S_IMODE(mode) & ~0o077)


def _close_home() -> None:
    home = Path(os.path.realpath(paths.home()))
    # Closing /tmp, a drive or the user's own top folder would lock other programs out.
    is_shared = home.stat().st_mode & stat.S_ISVTX or home == home.parent
    if is_shared or home == Path(os.path.realpath(paths.expanded("~"))):
        return
    if sys.platform == "win32":
        from willviz.storage.windows_access import grant_only_the_user

        grant_only_the_user(home)
    keep_private(home)
