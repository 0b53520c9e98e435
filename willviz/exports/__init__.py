"""Writes a chat or a lesson for other programs and people. See docs/reference/exporting.md."""

from collections.abc import Callable
from pathlib import Path

from willviz.core.blocks import exchange_starts
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.escapes import readable_json
from willviz.core.language import ENGLISH, Later, one_of, sentences, speaking, tr, tr_count
from willviz.core.notes import Note
from willviz.exports.branch import blocks_of, calls_of
from willviz.storage.writing import write_atomically

_NAMES = {
    ".html": Later("Handout for a browser"),
    ".md": Later("Markdown"),
    ".json": Later("OpenAI messages"),
    ".csv": Later("Tokens and probabilities"),
}
FORMATS = {suffix: name.message for suffix, name in _NAMES.items()}  # as JSON names them


def format_name(suffix: str) -> str:
    return _NAMES[suffix]()


def suffix_of(path: Path) -> str:
    """The key of FORMATS that a file's name asks for."""
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise wrong_suffix(path, one_of(FORMATS))
    return suffix


def wrong_suffix(path: Path, wanted: str) -> Refusal:
    return Refusal(
        tr(
            "Can't export to {file}: the name must end in {suffixes}.",
            file=path.name or path,
            suffixes=wanted,
        )
    )


def export(
    document: Document,
    path: Path,
    notes: bool = False,
    store: tuple[Note, ...] = (),
    progress: Callable[[float], object] = lambda share: None,
) -> str:
    """Writes the file whole or not at all. Returns what the user should know about it, or "".

    The user's notes are hidden, unless `notes` is set. A handout then needs those of the
    `store` to work out a question's other cuts. Only a handout is in the user's language.
    """
    # The window lists FORMATS as it starts, and has no use for the writers until now.
    from willviz.privacy.veil import for_others

    shown, note = for_others(document, notes), ""
    if (suffix := suffix_of(path)) == ".html":
        from willviz.exports.handout import to_handout

        text, uncounted = to_handout(shown, store if notes else (), progress)
        if uncounted:
            note = tr(
                "No model has counted the tokens of {uncounted:,} of the {turns:,} turns, and the"
                " handout says so.",
                uncounted=uncounted,
                turns=len(exchange_starts(shown.chat.history)),
            )
    else:
        with speaking(ENGLISH):
            text = _as_data(shown, suffix)
        if suffix == ".csv" and not calls_of(shown):
            note = tr(
                "No reply in this chat was recorded by willviz, so there are no probabilities:"
                " the table has only its header."
            )
    progress(1)  # the last moment at which a job can be cancelled
    write_atomically(path, text.encode("utf-8", "replace"))
    return sentences(note, _what_is_hidden(document, shown, suffix))


def _as_data(document: Document, suffix: str) -> str:
    from willviz.exports.markdown import to_markdown
    from willviz.exports.openai import to_openai
    from willviz.exports.table import to_csv

    if suffix == ".json":
        return readable_json({"messages": to_openai(blocks_of(document))})
    return to_markdown(document) if suffix == ".md" else to_csv(document)


def _what_is_hidden(whole: Document, shown: Document, suffix: str) -> str:
    if whole.edited:
        return tr("The chat's file was edited by hand, so its recorded tokens are left out.")
    pairs = zip(whole.chat.history, shown.chat.history, strict=True)
    hidden = sum(block != other for block, other in pairs)
    noted = any(a is not b for (_, a), (_, b) in zip(calls_of(whole), calls_of(shown), strict=True))
    said = []
    if noted and suffix == ".html":
        said.append(tr("The handout hides the private notes that were sent."))
    if noted and suffix in (".html", ".csv"):
        said.append(
            tr("The other candidates of a reply that was written beside a note are hidden.")
        )
    if hidden:
        said.append(
            tr_count(
                "One message repeats a word of a private note, and is hidden.",
                "{count:,} messages repeat a word of a private note, and are hidden.",
                hidden,
            )
        )
    return sentences(*said)
