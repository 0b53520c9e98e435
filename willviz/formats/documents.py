"""Opens any chat file as a document, and saves one without overwriting another's work."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from willviz.core.conversation.chat import Chat, Node, split_system
from willviz.core.conversation.document import Document
from willviz.core.conversation.original import Original
from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr, tr_count
from willviz.core.settings import Settings
from willviz.formats.signature import is_chat_file
from willviz.storage import paths
from willviz.storage.files import CANT_OPEN, CANT_WRITE, explained, lock_if_possible
from willviz.storage.writing import write_atomically

# The file formats are imported on first use: the window starts with this module.
if TYPE_CHECKING:
    from willviz.formats.importers import Imported


@dataclass(frozen=True)
class Opened:
    document: Document
    digest: str = ""  # of a saved chat's bytes; empty for an import
    report: str = ""  # what an import read and what it left out
    guessed: bool = False
    warning: str = ""


class ChangedOnDisk(Refusal):
    pass


def from_import(imported: "Imported") -> Opened:
    from willviz.formats.importers.results import tally

    system, blocks = split_system(imported.blocks)
    settings = Settings(system=system, date=date.today().isoformat())
    read = tr_count(
        "Read {count:,} block ({format}).",
        "Read {count:,} blocks ({format}).",
        len(imported.blocks),
        format=imported.format,
    )
    skipped = tr("Skipped: {list}.", list=tally(imported.skipped)) if imported.skipped else ""
    report = sentences(read, imported.assumption, skipped)
    edits = imported.log.edits if imported.log else ()
    hidden = {index for edit in edits if edit.kind == "hidden" for index in edit.removed}
    nodes = tuple(
        Node(source - 1, block, None, "left_out" if source + bool(system) in hidden else "")
        for source, block in enumerate(blocks)
    )
    chat = Chat(nodes, len(nodes) - 1)
    original = imported.original or Original(bool(imported.skipped))
    document = Document(chat, settings, title=imported.title, log=imported.log, original=original)
    return Opened(document, report=report, guessed=imported.guessed)


def open_chat(
    path: Path, number: int = 1, progress: Callable[[float], None] = lambda _: None
) -> Opened:
    """`progress` hears the share of another app's file that has been read."""
    if not is_chat_file(path):
        from willviz.formats import importers

        try:
            imported = importers.read_chat(path, number, progress)
        except Refusal as refusal:
            if path.suffix.lower() != paths.CHAT_SUFFIX:
                raise
            raise Refusal(
                tr(
                    "{file} is damaged and was left as it is. {refusal}",
                    file=path.name,
                    refusal=refusal,
                )
            ) from refusal
        return from_import(imported)
    from willviz.formats import chatfile

    if number != 1:
        raise Refusal(
            tr(
                "{file} holds one chat, so there is no chat {number}.",
                file=path.name,
                number=number,
            )
        )
    with explained(CANT_OPEN, path):
        data = path.read_bytes()
    document = chatfile.decode(data, path.name)
    warning = tr(
        "The text in {file} was edited, but its token ids still spell the old words."
        " Whoever gets this file can read them. What is made from it holds only the new text.",
        file=path.name,
    )
    return Opened(document, _digest(data), warning=warning if document.edited else "")


def save(document: Document, path: Path, expected: str = "") -> str:
    """Returns the new digest. With `expected`, refuses if someone has changed the file since."""
    from willviz.formats import chatfile

    data = chatfile.encode(document)
    # Saving elsewhere is the way out when the home folder is read-only.
    with explained(CANT_WRITE, path), lock_if_possible(paths.home() / "saving.lock"):
        if expected and path.exists() and _digest(path.read_bytes()) != expected:
            raise ChangedOnDisk(
                tr(
                    "{file} was changed by another window or program since it was opened here."
                    " It was not overwritten: save this chat under another name.",
                    file=path.name,
                )
            )
        write_atomically(path, data)
    return _digest(data)


def saved_as(document: Document, name: str) -> str:
    """What to tell whoever saved a chat by hand. It must hold its notes to show its prompts."""
    if not (notes := len(document.chat.notes)):
        return tr("Saved {file}.", file=name)
    return tr_count(
        "Saved {file}. It holds {count:,} private note from its prompts: to share it without notes,"
        " export it.",
        "Saved {file}. It holds {count:,} private notes from its prompts: to share it without"
        " notes, export it.",
        notes,
        file=name,
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
