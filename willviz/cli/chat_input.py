"""Opens the chat that a command names, and reports what was read."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from willviz.cli import model_jobs, terminal
from willviz.cli.engine_work import JobInput
from willviz.cli.options import Options
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.settings import Settings
from willviz.formats import documents, importers
from willviz.formats.documents import Opened
from willviz.storage.notes import store as notes

# Counting the chats in a file means reading all of it.
_QUICK_TO_LIST = 5_000_000  # bytes


def open_chat(path: Path, number: int | None) -> Opened:
    opened = documents.open_chat(path, number or 1)
    if opened.warning:
        terminal.tell(f"Warning: {opened.warning}")
    if not opened.digest:
        if which := _which(path, number or 1, opened.document.name):
            terminal.tell(which)
        terminal.tell(opened.report)
        if opened.guessed:
            terminal.tell("Who said what is a guess. Open the file in the window to correct it.")
    return opened


def for_a_call(path: Path | None, options: Options) -> Opened:
    """The chat under the command's settings: a file brings its system prompt, date and client."""
    opened = open_chat(path, options.chat) if path else Opened(Document())
    own = opened.document.settings
    settings = Settings(system=own.system, date=own.date or date.today().isoformat())
    settings = replace(settings, client=own.client)
    return replace(opened, document=replace(opened.document, settings=options.adjust(settings)))


def job_input(document: Document, options: Options, whole: bool = False) -> JobInput:
    """The chat with the model, the template and the notes that the options ask for."""
    model, sent = model_jobs.locate(options.model), _notes(document.settings)
    return JobInput.of(document, model, options.template_source(), whole, sent)


def _notes(settings: Settings) -> tuple[Note, ...]:
    """Trouble with the store is a warning: the turn goes on without notes."""
    try:
        # With tools, damage is better reported now than in place of the result of `remember`.
        return notes.load() if settings.memory != "off" or settings.tools else ()
    except Refusal as refusal:
        terminal.tell(f"Warning: {refusal} No notes are sent.")
        return ()


def tell_whose_counts(model: Path) -> None:
    terminal.tell(f"Counts use this model's tokenizer ({model.name}); other models' differ.")


def _which(path: Path, number: int, title: str) -> str:
    with suppress(OSError, Refusal):
        if path.stat().st_size > _QUICK_TO_LIST:
            return f"This is chat {number:,}, “{title}”. If there are more, --chat N picks one."
        if (chats := len(importers.list_chats(path))) > 1:
            return f"This is chat {number:,} of {chats:,}, “{title}”. --chat N picks another."
    return ""
