"""Writes a chat or a lesson for other programs and people. See docs/reference/exporting.md."""

from pathlib import Path

from willviz.core.blocks import exchange_starts
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.escapes import readable_json
from willviz.core.notes import Note
from willviz.exports.branch import blocks_of, calls_of
from willviz.storage.writing import write_atomically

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


def export(
    document: Document, path: Path, notes: bool = False, store: tuple[Note, ...] = ()
) -> str:
    """Writes the file whole or not at all. Returns what the user should know about it, or "".

    The user's notes are hidden, unless `notes` is set. A handout then needs those of the
    `store` to work out a question's other cuts.
    """
    # The window lists FORMATS as it starts, and has no use for the writers until now.
    from willviz.exports.handout import to_handout
    from willviz.exports.markdown import to_markdown
    from willviz.exports.openai import to_openai
    from willviz.exports.table import to_csv
    from willviz.privacy.veil import for_others

    whole, document, note = document, for_others(document, notes), ""
    match suffix := suffix_of(path):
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
            text, uncounted = to_handout(document, store if notes else ())
            if uncounted:
                turns = len(exchange_starts(document.chat.history))
                note = (
                    f"No model has counted the tokens of {uncounted:,} of the"
                    f" {turns:,} turns, and the handout says so."
                )
    write_atomically(path, text.encode("utf-8", "replace"))
    return f"{note} {_what_is_hidden(whole, document, suffix)}".strip()


def _what_is_hidden(whole: Document, shown: Document, suffix: str) -> str:
    if whole.edited:
        return "The chat's file was edited by hand, so its recorded tokens are left out."
    pairs = zip(whole.chat.history, shown.chat.history, strict=True)
    hidden = sum(block != other for block, other in pairs)
    noted = any(a is not b for (_, a), (_, b) in zip(calls_of(whole), calls_of(shown), strict=True))
    said = []
    if noted and suffix == ".html":
        said.append("The handout hides the private notes that were sent.")
    if noted and suffix in (".html", ".csv"):
        said.append("The other candidates of a reply that was written beside a note are hidden.")
    if hidden == 1:
        said.append("One message repeats a word of a private note, and is hidden.")
    elif hidden:
        said.append(f"{hidden:,} messages repeat a word of a private note, and are hidden.")
    return " ".join(said)
