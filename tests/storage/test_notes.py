import multiprocessing
import sqlite3
from contextlib import closing

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.systems import WINDOWS
from willviz.core.errors import Refusal
from willviz.storage.notes import store as notes
from willviz.storage.notes.database import SetAside


def texts():
    return [note.text for note in notes.load()]


def sql(script):
    with closing(sqlite3.connect(notes.path())) as database:
        database.executescript(script)


def test_notes_are_added_edited_and_deleted_and_ids_are_never_reused():
    tea, cat = notes.add(" Likes tea.\n", "user"), notes.add("Has a cat.", "model")
    assert notes.load() == (tea, cat)
    notes.edit(tea.id, "Likes coffee.")
    notes.delete(cat.id)
    assert b"Has a cat" not in notes.path().read_bytes()
    assert notes.add("New.", "user").id > cat.id
    assert texts() == ["Likes coffee.", "New."]
    assert notes.load()[0].created == tea.created


@pytest.mark.parametrize("id", [2, 0, -1, 2**70])
def test_a_missing_note_is_refused(id):
    notes.add("One.", "user")
    for change in (notes.delete, lambda id: notes.edit(id, "x")):
        with pytest.raises(Refusal, match=f"no note {id}"):
            change(id)


def test_an_empty_note_is_refused():
    with pytest.raises(Refusal, match="empty"):
        notes.add(" \n", "user")


def test_loading_creates_and_changes_nothing(home):
    assert (notes.load(), home.exists()) == ((), False)
    home.mkdir()
    notes.path().touch()  # what a crash during the first write leaves
    assert (notes.load(), notes.path().read_bytes()) == ((), b"")
    notes.add("One.", "user")
    before = notes.path().stat().st_mtime_ns, notes.path().read_bytes()
    assert texts() == ["One."]
    assert (notes.path().stat().st_mtime_ns, notes.path().read_bytes()) == before


@pytest.mark.parametrize(
    "text",
    [
        "a\0b",
        "\0",
        "'); DROP TABLE notes; --",
        '"?" :x %s',
        "007",
        "é🙂\r\n\x1b[2J",
        "x" * 5_000_000,
    ],
    ids=range(7),
)
def test_any_text_comes_back_from_the_store_and_a_backup(text, tmp_path):
    notes.edit(notes.add(text, "user").id, text + text)
    notes.export(tmp_path / "b.json")
    notes.delete(1)
    notes.restore(tmp_path / "b.json")
    assert texts() == [text + text]


def test_half_an_emoji_is_replaced():
    assert notes.add("a\ud83d", "user").text == texts()[0] == "a\ufffd"


@given(st.text().filter(str.strip))
def test_generated_text_comes_back(text):
    assert notes.add(text, "user").text == text.strip()
    assert text.strip() in texts()


def write_many(name, together, reports):
    together.wait()
    for number in range(20):
        try:
            notes.add(f"{name} {number}", "model")
        except SetAside:
            reports.put(name)
        notes.load()


@pytest.mark.parametrize("damaged", [False, True])
def test_processes_that_create_and_write_the_store_at_once_lose_nothing(home, damaged):
    if damaged:
        home.mkdir()
        notes.path().write_bytes(b"garbage" * 100)
    context = multiprocessing.get_context("spawn")
    together, reports = context.Barrier(4), context.SimpleQueue()
    writers = [context.Process(target=write_many, args=(n, together, reports)) for n in "abcd"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 4
    assert sorted(texts()) == sorted(f"{name} {number}" for name in "abcd" for number in range(20))
    assert len(list(home.glob("notes-damaged-*"))) == (not reports.empty()) == damaged


def rewrite(change):
    return lambda: notes.path().write_bytes(change(notes.path().read_bytes()))


DAMAGE = {
    "garbage": rewrite(lambda data: b"not a database " * 99),
    "one byte": rewrite(lambda data: b"x"),
    "header only": rewrite(lambda data: data[:100]),
    "half": rewrite(lambda data: data[: len(data) // 2]),
    "end missing": rewrite(lambda data: data[:-9]),
    "page zeroed": rewrite(lambda data: data[:4096] + bytes(4096) + data[8192:]),
    "no table": lambda: sql("DROP TABLE notes"),
    "other columns": lambda: sql("ALTER TABLE notes RENAME text TO words"),
    "another program's": lambda: sql("ALTER TABLE notes RENAME TO x; PRAGMA user_version = 0"),
    "negative version": lambda: sql("PRAGMA user_version = -1"),
    "author": lambda: sql("UPDATE notes SET author = 'wizard'"),
    "blob": lambda: sql("UPDATE notes SET text = x'00ff'"),
    "not UTF-8": lambda: sql("UPDATE notes SET text = CAST(x'ff' AS TEXT)"),
    "time in words": lambda: sql("UPDATE notes SET created = 'soon'"),
    "endless time": lambda: sql("UPDATE notes SET created = 9e999"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("use", "left"),
    [
        (notes.load, []),
        (lambda: notes.delete(1), []),
        (lambda: notes.add("New.", "user"), ["New."]),
    ],
    ids=["load", "delete", "add"],
)
def test_a_damaged_store_is_set_aside_whole_and_reported(home, damage, use, left):
    notes.add("Long. " * 2000, "user")
    DAMAGE[damage]()
    data = notes.path().read_bytes()
    with pytest.raises(SetAside, match="damaged") as report:
        use()
    [aside] = home.glob("notes-damaged-*")
    assert aside.read_bytes() == data
    if not WINDOWS:  # there, it couldn't have been renamed
        assert str(aside) not in [file.path for file in psutil.Process().open_files()]
    assert str(aside) in str(report.value)
    assert texts() == [note.text for note in report.value.added] == left


def test_a_second_damaged_store_does_not_replace_the_first(home):
    home.mkdir()
    for data in (b"first" * 99, b"second" * 99):
        notes.path().write_bytes(data)
        with pytest.raises(SetAside):
            notes.load()
    assert sorted(path.read_bytes()[:3] for path in home.glob("notes-damaged-*")) == [
        b"fir",
        b"sec",
    ]


def test_a_newer_store_is_refused_untouched():
    notes.add("One.", "user")
    sql("ALTER TABLE notes RENAME TO memories; PRAGMA user_version = 2")
    data = notes.path().read_bytes()
    for use in (notes.load, lambda: notes.add("x", "user"), lambda: notes.delete(1)):
        with pytest.raises(Refusal, match="newer willviz"):
            use()
    assert notes.path().read_bytes() == data


def test_a_store_that_cannot_be_opened_is_not_taken_for_damaged():
    notes.path().mkdir(parents=True)
    with pytest.raises(Refusal, match="Can't use the notes"):
        notes.add("x", "user")
    assert notes.path().is_dir()


def test_a_note_added_once_is_not_repeated_or_lost_to_a_damaged_store():
    first = notes.add("Likes tea", "model", once=True)
    assert notes.add(" Likes tea ", "model", once=True) == first
    notes.path().write_bytes(b"not a database" * 100)
    with pytest.raises(Refusal, match="set aside"):
        notes.add("Likes jam", "model", once=True)
    assert [note.text for note in notes.load()] == ["Likes jam"]
