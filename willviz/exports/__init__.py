"""Writes a chat or a lesson for other programs and people. See docs/reference/exporting.md."""

from pathlib import Path

from willviz.app.state import State
from willviz.core.blocks import exchange_starts
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.escapes import readable_json
from willviz.exports.branch import blocks_of, calls_of
from willviz.storage.files import write_atomically

FORMATS: dict[str, str] = {
    ".html": "Handout for a browser",
    ".md": "Markdown",
    ".json": "OpenAI messages",
    ".csv": "Tokens and probabilities",
}


def suffix_of(path: Path) -> str:
    """The key of FORMATS that a file's name asks for."""
    if (suffix := path.suffix.lower()) not in FORMATS:
        *others, last = FORMATS
        raise Refusal(
            f"Can't export to {path.name or path}: the name must end in"
            f" {', '.join(others)} or {last}."
        )
    return suffix


def export(document: Document, path: Path, notes: bool = False, seen: State | None = None) -> str:
    """Writes the file whole or not at all. Returns what the user should know about it, or "".

    A handout shows the words of the user's notes only with `notes`. `seen` is the window's state.
    """
    # The window lists FORMATS as it starts, and has no use for the writers until now.
    from willviz.exports.handout import to_handout
    from willviz.exports.markdown import to_markdown
    from willviz.exports.openai import to_openai
    from willviz.exports.table import to_csv
    from willviz.lessons.slideshow.hidden_notes import has_notes

    note = ""
    match suffix_of(path):
        case ".json":
            text = readable_json({"messages": to_openai(blocks_of(document))})
        case ".md":
            text = to_markdown(document)
        case ".csv":
            text = to_csv(document)
            if not calls_of(document):
                note = (
                    "No reply in this chat was recorded by willviz, so there are no probabilities:"
                    " the table has only its header."
                )
        case _:
            text, uncounted = to_handout(document, notes, seen)
            if uncounted:
                turns = len(exchange_starts(document.chat.history))
                note = (
                    f"No model has counted the tokens of {uncounted:,} of the"
                    f" {turns:,} turns, and the handout says so."
                )
            if not notes and any(has_notes(call) for _, call in calls_of(document)):
                note = f"{note} The handout hides the private notes that were sent.".lstrip()
    write_atomically(path, text.encode("utf-8", "replace"))
    return note
