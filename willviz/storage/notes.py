"""The notes that outlast a chat, in SQLite. Any number of processes may use the store at once."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.notes import Author, Note
from willviz.storage import places
from willviz.storage.files import explained

T = TypeVar("T")

VERSION = 1
_SCHEMA = """CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    created REAL NOT NULL
)"""


def path() -> Path:
    return places.home() / "notes.sqlite"


def _transaction(work: Callable[[sqlite3.Connection], T]) -> T:
    store = path()
    with explained("open the notes in", store):
        store.parent.mkdir(parents=True, exist_ok=True)
        # SQLite's own locks can't cover moving a damaged file out of the way.
        with FileLock(store.with_suffix(".lock")):
            try:
                with closing(sqlite3.connect(store, timeout=30)) as database, database:
                    database.execute("BEGIN IMMEDIATE")
                    _prepare(database)
                    return work(database)
            except sqlite3.OperationalError as error:
                raise Refusal(f"Can't use the notes in {store}: {error}.") from error
            except sqlite3.DatabaseError as error:
                aside = store.with_name(f"notes-damaged-{datetime.now():%Y%m%d-%H%M%S-%f}.sqlite")
                store.rename(aside)
                raise Refusal(
                    f"The notes were damaged ({error}), and have been set aside as {aside}."
                    " The store starts again empty."
                ) from error


def _prepare(database: sqlite3.Connection) -> None:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise Refusal(f"{path()} was written by a newer willviz. Update willviz to use it.")
    if version == 0:
        database.execute(_SCHEMA)
        database.execute(f"PRAGMA user_version = {VERSION}")


def _checked(text: str) -> str:
    if not text.strip():
        raise Refusal("A note can't be empty.")
    return encodable(text.strip())


def load() -> tuple[Note, ...]:
    """Oldest first."""
    if not path().exists():
        return ()
    query = "SELECT id, text, author, created FROM notes ORDER BY created, id"
    return _transaction(lambda database: tuple(Note(*row) for row in database.execute(query)))


def add(text: str, author: Author) -> Note:
    row = (_checked(text), author, time.time())
    sql = "INSERT INTO notes (text, author, created) VALUES (?, ?, ?)"
    return Note(_transaction(lambda database: database.execute(sql, row).lastrowid or 0), *row)


def _change(id: int, sql: str, *values: str) -> None:
    if not 0 <= id < 2**63 or not _transaction(lambda db: db.execute(sql, (*values, id)).rowcount):
        raise Refusal(f"There is no note {id}.")


def edit(id: int, text: str) -> None:
    _change(id, "UPDATE notes SET text = ? WHERE id = ?", _checked(text))


def delete(id: int) -> None:
    _change(id, "DELETE FROM notes WHERE id = ?")
