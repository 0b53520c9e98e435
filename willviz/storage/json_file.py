"""A small JSON file that several windows may change, and that the app can start without."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from willviz.storage.files import explained, write_atomically

T = TypeVar("T", bound=BaseModel)


def load(path: Path, kind: type[T]) -> T:
    """The defaults, if the file is missing or can't be read."""
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return kind()


def update(path: Path, kind: type[T], change: Callable[[T], None]) -> None:
    """Changes the file as it is now, so that two windows keep each other's changes."""
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            value = kind()
            try:
                value = kind.model_validate_json(path.read_bytes())
            except ValidationError:
                path.replace(path.with_stem(f"{path.stem}-unreadable"))
            except FileNotFoundError:
                pass
            change(value)
            write_atomically(path, value.model_dump_json(indent=2).encode())
