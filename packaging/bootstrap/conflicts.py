"""Finds the markers of an unfinished merge. Inside a docstring or a page, no linter sees them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_MARKER = re.compile(rb"^[ \t]*(?:<{7}|>{7}|\|{7})(?:[ \r]|$)|^[ \t]*={7}\r?$", re.MULTILINE)
_NOT_SOURCE = re.compile(r"\.(?!ci$|github$).*|__pycache__|build|dist")
_LARGEST = 2_000_000  # bytes; a model may be kept in the checkout


def markers(root: Path) -> Iterator[str]:
    """Where each stands, as "path:line"."""
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if not _NOT_SOURCE.fullmatch(name))
        for path in (Path(folder, name) for name in sorted(names)):
            if not path.is_file() or path.stat().st_size > _LARGEST:
                continue
            if b"\0" not in (data := path.read_bytes()):
                for found in _MARKER.finditer(data):
                    line = data.count(b"\n", 0, found.start()) + 1
                    yield f"{path.relative_to(root).as_posix()}:{line}"
