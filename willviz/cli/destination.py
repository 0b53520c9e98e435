"""Where a command writes. It never replaces an original unless it is told to."""

import os.path
from itertools import count
from pathlib import Path

import click

from willviz.cli import terminal
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.formats import documents

_ORIGINALS = (".willviz", ".json", ".toml", ".recording")
_REMADE = (".html", ".htm", ".md", ".csv")  # made from another file, which can make them again

force = click.option(
    "--force", is_flag=True, help="Replace an existing chat, lesson, recording or JSON file."
)


def same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _is_original(path: Path) -> bool:
    """Under a name of any other kind, a file that isn't empty may be one too."""
    suffix = path.suffix.lower()
    if suffix in _REMADE or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        return False
    return suffix in _ORIGINALS or path.stat().st_size > 0


def check(path: Path, force: bool) -> None:
    """Refuses what is sure to go wrong, before the model has spent any time."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise Refusal(f"Can't write {path}: it is a folder.")
    if not os.path.lexists(path.parent):
        raise Refusal(f"Can't write {path}: there is no folder {path.parent}.")
    if _is_original(path) and not force:
        raise Refusal(f"{path} already exists. Choose another name, or give --force to replace it.")


def still_free(path: Path, force: bool) -> Path:
    """The path, or one beside it if a file has appeared there since `check`. Neither is lost."""
    if force or not _is_original(path):
        return path
    others = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    other = next(other for other in others if not os.path.lexists(other))
    terminal.tell(f"Another program has written {path} in the meantime, so it is left as it is.")
    return other


def tell_saved(document: Document, path: Path) -> None:
    terminal.tell(documents.saved_as(document, str(path)))
