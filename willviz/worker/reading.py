"""The jobs that read a user's file. The user waits while a child imports this, so it is light."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from willviz.formats import attachments, documents
from willviz.formats.signature import is_chat_file
from willviz.storage.paths import CHAT_SUFFIX
from willviz.worker.garbage import uncollected
from willviz.worker.jobs import Emit, sparingly

if TYPE_CHECKING:
    from willviz.formats.importers import Listing


@dataclass(frozen=True)
class Transcript:
    """Text whose reading is a guess, for the user to check."""

    text: str


@uncollected()  # reading makes a great many objects and few cycles
def look_inside(emit: Emit, path: Path) -> "documents.Opened | Transcript | list[Listing]":
    """A file's one chat, or the list of its several."""
    from willviz.formats import importers  # the window starts without them

    only = None
    if not is_chat_file(path) and path.suffix.lower() != CHAT_SUFFIX:
        try:
            listings, only = importers.survey(path, sparingly(emit))
        except importers.Unclear:
            text = importers.read_file_text(path)
            if len(text) > importers.limits.UNCLEAR_CHARACTERS:
                raise
            return Transcript(text)
        if only is None:
            return listings
    opened = documents.from_import(only) if only else documents.open_chat(path)
    return Transcript(importers.read_file_text(path)) if opened.guessed else _indexed(opened)


@uncollected()
def open_one(emit: Emit, path: Path, number: int) -> documents.Opened:
    return _indexed(documents.open_chat(path, number, sparingly(emit)))


def read_attachment(emit: Emit, path: Path) -> attachments.ReadAttachment:
    return attachments.read(path, sparingly(emit))


def _indexed(opened: documents.Opened) -> documents.Opened:
    """Fills the chat's cached properties here, so a long one can't stall the window."""
    chat = opened.document.chat
    _ = chat.turns, chat.children, chat.marks, chat.summaries
    _ = opened.document.log and opened.document.log.cache_misses
    return opened
