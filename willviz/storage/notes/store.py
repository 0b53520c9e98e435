"""The notes that outlast a chat, in SQLite. Any number of processes may use the store at once.

Whatever finds the store damaged sets it aside and raises SetAside.
"""

import os.path
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import Later, sentences, tr, tr_count
from willviz.core.notes import Author, Note
from willviz.storage import paths
from willviz.storage.files import CANT_OPEN_NOTES, explained, lock_if_possible, read_bytes
from willviz.storage.notes import backup
from willviz.storage.notes.database import SetAside, locked, transact
from willviz.storage.writing import write_atomically


def path() -> Path:
    return paths.home() / "notes.sqlite"


def load() -> tuple[Note, ...]:
    """Oldest first. A sound store is left exactly as it is."""
    if not os.path.lexists(store := path()):
        return ()
    with explained(CANT_OPEN_NOTES, store), lock_if_possible(store.with_suffix(".lock")):
        # Another process may just have set it aside.
        return transact(store, lambda _, kept: kept, writes=False) if store.exists() else ()


def add(text: str, author: Author, once: bool = False) -> Note:
    """A damaged store doesn't cost the note: it starts the new one, and SetAside says so.

    With `once`, a note that already says the same is returned instead.
    """
    if once and (same := _with_text(_checked(text))):
        return same
    return _insert([Note(0, _checked(text), author, round(time.time(), 6))], unique=False)[0]


def _with_text(text: str) -> Note | None:
    store = path()
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as database,
    ):
        query = "SELECT id, text, author, created FROM notes WHERE text = ?"
        return next((Note(*row) for row in database.execute(query, (text,))), None)
    return None  # if the store is damaged, adding to it finds that out


def edit(id: int, text: str) -> None:
    _change(id, "UPDATE notes SET text = ? WHERE id = ?", _checked(text))


def delete(id: int) -> None:
    _change(id, "DELETE FROM notes WHERE id = ?")


def export(file: Path) -> int:
    """Writes a backup, and returns how many notes it holds."""
    if os.path.realpath(file) == os.path.realpath(path()):
        raise Refusal(
            tr("{name} is the store itself. Choose another name for the backup.", name=file.name)
        )
    kept = load()
    write_atomically(file, backup.encode(kept), private=True)
    return len(kept)


def restore(file: Path) -> int:
    """Adds all of a backup's notes that aren't here yet, or none. Returns how many."""
    data = read_bytes(file, Later("Can't open the backup {path}: {reason}."))
    return len(_insert(backup.decode(data, file.name), unique=True))


def _checked(text: str) -> str:
    if not text.strip():
        raise Refusal(tr("A note can't be empty."))
    return encodable(text.strip())


def _insert(new: Sequence[Note], unique: bool) -> tuple[Note, ...]:
    def work(database: sqlite3.Connection, kept: tuple[Note, ...]) -> tuple[Note, ...]:
        added, sql = [], "INSERT INTO notes (text, author, created) VALUES (?, ?, ?)"
        for note in _unseen(new, kept) if unique else new:
            row = database.execute(sql, (note.text, note.author, note.created))
            added.append(replace(note, id=row.lastrowid or 0))
        return tuple(added)

    with locked(store := path()):
        try:
            return transact(store, work, writes=True)
        except SetAside as damage:
            try:
                added = transact(store, work, writes=True)
            except Refusal as refusal:
                raise Refusal(sentences(str(damage), str(refusal))) from refusal
            holds = tr_count(
                "It holds the {count:,} note just saved.",
                "It holds the {count:,} notes just saved.",
                len(added),
            )
            report = SetAside(sentences(str(damage), holds))
            report.added = added
            raise report from damage


def _unseen(new: Sequence[Note], kept: Sequence[Note]) -> Iterator[Note]:
    def identity(note: Note) -> tuple[str, str, str]:
        return note.text, note.author, backup.iso(note.created)

    seen = set(map(identity, kept))
    for note in new:
        if identity(note) not in seen:
            seen.add(identity(note))
            yield note


def _change(id: int, sql: str, *values: str) -> None:
    def work(database: sqlite3.Connection, kept: tuple[Note, ...]) -> None:
        if all(note.id != id for note in kept):
            raise Refusal(tr("There is no note {id}.", id=id))
        database.execute(sql, (*values, id))

    with locked(store := path()):
        transact(store, work, writes=True)
