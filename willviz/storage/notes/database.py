"""Opens the SQLite file of notes for one transaction, and sets a damaged one aside."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar, get_args

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.notes import Author, Note
from willviz.storage import home
from willviz.storage.files import CANT_OPEN_NOTES, explained, lock_at, patiently

T = TypeVar("T")

VERSION = 1
LATEST = 32_000_000_000  # seconds; every platform can show an earlier time as a date
_SCHEMA = """CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    created REAL NOT NULL
)"""
_COLUMNS = [
    ("id", "INTEGER", 1),
    ("text", "TEXT", 0),
    ("author", "TEXT", 0),
    ("created", "REAL", 0),
]
# Any other error is the fault of the disk or of another program, and says nothing of the file.
_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PATIENCE = 60  # seconds


class SetAside(Refusal):
    """The store was damaged, and starts again. `added` is what went into the new one."""

    added: tuple[Note, ...] = ()


class _Damaged(Exception):
    pass


@contextmanager
def locked(store: Path) -> Iterator[None]:
    """SQLite's own locks can't cover moving a damaged file out of the way."""
    with explained(CANT_OPEN_NOTES, store), lock_at(store.with_suffix(".lock"), _PATIENCE):
        yield


def transact(
    store: Path, work: Callable[[sqlite3.Connection, tuple[Note, ...]], T], writes: bool
) -> T:
    """Gives `work` the checked notes, oldest first. The caller holds the lock."""
    home.make_file(store)  # SQLite gives its journal the same mode
    try:
        with closing(sqlite3.connect(store, timeout=_PATIENCE)) as database, database:
            database.text_factory = bytes.decode
            database.execute("PRAGMA secure_delete = ON")  # a deleted note leaves no trace
            database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            new = _is_new(store, database)
            if new and writes:
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA user_version = {VERSION}")
            return work(database, () if new else _notes(store, database))
    except (_Damaged, UnicodeDecodeError) as error:
        raise _set_aside(store, str(error)) from error
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            raise _set_aside(store, str(error)) from error
        raise Refusal(
            tr("Can't use the notes in {store}: {reason}.", store=store, reason=error)
        ) from error


def _is_new(store: Path, database: sqlite3.Connection) -> bool:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise Refusal(
            tr("{store} was written by a newer willviz. Update willviz to use it.", store=store)
        )
    if version != VERSION and store.stat().st_size:
        raise _Damaged(tr("it isn't a store of notes"))
    return bool(version != VERSION)


def _notes(store: Path, database: sqlite3.Connection) -> tuple[Note, ...]:
    # SQLite reads the missing end of a last page as zeros, and doesn't say so.
    if store.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0]:
        raise _Damaged(tr("it is cut short"))
    if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise _Damaged(tr("it fails SQLite's integrity check"))
    if (
        database.execute("SELECT name, type, pk FROM pragma_table_info('notes')").fetchall()
        != _COLUMNS
    ):
        raise _Damaged(tr("it has no table of notes"))
    # A cursor that an error left half read would keep the file open, and so in its place.
    query = "SELECT id, text, author, created FROM notes ORDER BY created, id"
    with closing(database.execute(query)) as rows:
        notes = tuple(Note(*row) for row in rows)
    for note in notes:
        timed = isinstance(note.created, float) and 0 <= note.created < LATEST
        if not (timed and isinstance(note.text, str) and note.author in get_args(Author)):
            raise _Damaged(tr("note {id} can't be read", id=note.id))
    return notes


def _set_aside(store: Path, cause: str) -> SetAside:
    name, number = f"notes-damaged-{datetime.now():%Y%m%d-%H%M%S}", 1
    while (aside := store.with_name(f"{name}-{number}.sqlite")).exists():
        number += 1
    patiently(store.rename, aside)
    for ending in ("-journal", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            patiently(Path(f"{store}{ending}").rename, Path(f"{aside}{ending}"))
    return SetAside(
        tr(
            "The notes were damaged ({reason}), and have been set aside as {aside}."
            " The store starts again.",
            reason=cause,
            aside=aside,
        )
    )
