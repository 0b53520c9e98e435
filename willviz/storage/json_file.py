"""A small JSON file that several windows may change, and that the app can start without."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from willviz.storage import text
from willviz.storage.files import CANT_WRITE, explained, lock_at, patiently
from willviz.storage.writing import write_atomically

T = TypeVar("T")
StoredFields = dict[str, Any]


def _read(path: Path, parse: Callable[[StoredFields], T]) -> tuple[StoredFields, T]:
    stored = json.loads(text.decode(path.read_bytes()))
    if not isinstance(stored, dict):
        raise ValueError("it isn't a JSON object")
    return stored, parse(stored)


def load(path: Path, parse: Callable[[StoredFields], T]) -> T:
    """The file's value, or the defaults if it is missing or `parse` raises ValueError."""
    with suppress(OSError, ValueError, RecursionError):
        return _read(path, parse)[1]
    return parse({})


@contextmanager
def editing(
    path: Path, parse: Callable[[StoredFields], T], dump: Callable[[T], StoredFields]
) -> Iterator[T]:
    """Reads the file under a lock and writes it back, so that windows keep each other's changes."""
    with explained(CANT_WRITE, path), lock_at(path.with_suffix(".lock")):
        stored: StoredFields = {}
        value = parse(stored)
        try:
            stored, value = _read(path, parse)
        except (ValueError, RecursionError):
            patiently(path.replace, path.with_stem(f"{path.stem}-unreadable"))
        except FileNotFoundError:
            pass
        yield value
        # Keys that a later version added survive the rewrite.
        write_atomically(path, json.dumps(stored | dump(value), indent=2).encode())
