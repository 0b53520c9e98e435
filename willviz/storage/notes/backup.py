"""Notes as JSON: a backup, or the list that `willviz memory list --json` prints."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, get_args

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.escapes import readable_json
from willviz.core.language import tr
from willviz.core.notes import Author, Note
from willviz.storage.notes.database import LATEST
from willviz.storage.text import Undecodable
from willviz.storage.text import decode as decode_text

FORMAT = "willviz-notes"
VERSION = 1


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def record(note: Note) -> dict[str, Any]:
    return {"id": note.id, "text": note.text, "author": note.author, "created": iso(note.created)}


def encode(notes: Iterable[Note]) -> bytes:
    backup = {"format": FORMAT, "version": VERSION, "notes": [record(note) for note in notes]}
    return readable_json(backup).encode()


def decode(data: bytes, name: str) -> list[Note]:
    """Reads a backup. Its notes get their ids when they are stored."""
    try:
        listed = _listed(json.loads(decode_text(data)), name)
        return [_note(saved, number) for number, saved in enumerate(listed, 1)]
    except (json.JSONDecodeError, Undecodable, RecursionError) as error:
        cause = tr("it isn't valid JSON ({reason})", reason=error)
    except ValueError as error:
        cause = str(error)
    raise Refusal(
        tr("Can't restore notes from {name}: {reason}. No note was added.", name=name, reason=cause)
    )


def _listed(value: object, name: str) -> list[object]:
    if isinstance(value, dict) and value.get("format") == FORMAT:
        version = value.get("version")
        if isinstance(version, str | float):  # an editor or a script can write "1" or 1.0
            spelt = re.fullmatch(r"\s*(\d{1,9})(?:\.0+)?\s*", str(version))
            version = spelt and int(spelt[1])
        if type(version) is not int or version < 1:
            raise ValueError(tr("it doesn't state its version"))
        if version > VERSION:
            raise Refusal(
                tr(
                    "{name} was written by a newer willviz. Update willviz to restore it.",
                    name=name,
                )
            )
        value = value.get("notes")
    if not isinstance(value, list):
        raise ValueError(tr("it isn't a backup or a list of notes"))
    return value


def _note(saved: object, number: int) -> Note:
    fields = saved if isinstance(saved, dict) else {}
    text, author = fields.get("text"), fields.get("author", "")
    if not (isinstance(text, str) and text.strip()):
        raise ValueError(tr("note {number:,} has no text", number=number))
    if author not in get_args(Author):
        raise ValueError(tr("the author of note {number:,} isn't “user” or “model”", number=number))
    if not 0 <= (created := _seconds(fields.get("created"))) < LATEST:
        raise ValueError(
            tr("note {number:,} has no ISO 8601 time between 1970 and 2984", number=number)
        )
    return Note(0, encodable(text.strip()), author, created)


def _seconds(text: object) -> float:
    try:
        time = datetime.fromisoformat(str(text))
    except ValueError:
        return -1
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
