"""Opens the chat and finds the model that a user names, and says what was read."""

import logging
import os.path
from contextlib import suppress
from pathlib import Path

from willviz.core.errors import Refusal
from willviz.formats import documents
from willviz.formats.documents import Opened
from willviz.session.status import Status
from willviz.storage.models import catalog
from willviz.storage.models.hub import hub_path

remarks = logging.getLogger("willviz")  # the commands print these on standard error

# Counting the chats in a file means reading all of it.
_QUICK_TO_LIST = 5_000_000  # bytes


def read_with_status(path: Path, number: int) -> Opened:
    with Status() as status:
        return documents.open_chat(
            path, number, lambda share: status.set(f"Reading {path.name}: {share:.0%}")
        )


def open_chat(path: Path, number: int) -> Opened:
    opened = read_with_status(path, number)
    if opened.warning:
        remarks.warning(opened.warning)
    if not opened.digest:
        if which := _which(path, number, opened.document.name):
            remarks.info(which)
        remarks.info(opened.report)
        if opened.guessed:
            remarks.info("Who said what is a guess. Open the file in the window to correct it.")
    return opened


def _which(path: Path, number: int, title: str) -> str:
    from willviz.formats import importers  # the window starts without them

    with suppress(OSError, Refusal):
        if path.stat().st_size > _QUICK_TO_LIST:
            return f"This is chat {number:,}, “{title}”. If there are more, --chat N picks one."
        if (chats := len(importers.list_chats(path))) > 1:
            return f"This is chat {number:,} of {chats:,}, “{title}”. --chat N picks another."
    return ""


def locate(name: str | None) -> Path:
    """Never downloads: a missing model is refused with the command that gets it."""
    name = catalog.default() if name is None else name
    downloaded = hub_path(name)
    if downloaded and not (os.path.lexists(name) or os.path.lexists(downloaded)):
        raise catalog.NotDownloaded(
            f"Can't open the model {name}: no such file. If it is on Hugging Face,"
            f" get it with: willviz models get {name}"
        )
    return catalog.locate(name)
