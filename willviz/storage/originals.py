"""Nothing that a user can't make again is replaced, unless they say so."""

import os.path
from itertools import count
from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.storage.files import CANT_WRITE

_EVEN_IF_EMPTY = (".willviz", ".json", ".toml", ".recording")


class AlreadyThere(Refusal):
    pass


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _is_there(path: Path) -> bool:
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
    return is_file and (path.suffix.lower() in _EVEN_IF_EMPTY or path.stat().st_size > 0)


def check(path: Path, may_replace: bool) -> None:
    """Refuses what is sure to go wrong, before the model has spent any time."""
    if os.path.isdir(path):  # noqa: PTH112
        raise Refusal(CANT_WRITE(path=path, reason=tr("it is a folder")))
    if not os.path.lexists(path.parent):
        reason = tr("there is no folder {folder}", folder=path.parent)
        raise Refusal(CANT_WRITE(path=path, reason=reason))
    if _is_there(path) and not may_replace:
        raise AlreadyThere(
            tr(
                "{path} already exists. Choose another name, or give --force to replace it.",
                path=path,
            )
        )


def free_beside(path: Path) -> Path:
    """The next name that nothing has."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in others if not os.path.lexists(other))
