import json

import pytest

from willviz.core.errors import Refusal
from willviz.storage.notes import backup as note_backup
from willviz.storage.notes import store as notes

GOOD = {"text": "Café", "author": "model", "created": "2025-03-04T10:00:00+01:00"}


def kept():
    return [(note.text, note.author, note.created) for note in notes.load()]


def test_restoring_keeps_authors_and_times_and_adds_only_what_is_missing(tmp_path):
    for author in ("user", "model", "user"):
        notes.add("Same words.", author)
    before = kept()
    assert notes.export(backup := tmp_path / "b.json") == 3
    notes.delete(2)
    newer = notes.add("Newer.", "user")
    assert (notes.restore(backup), notes.restore(backup)) == (1, 0)
    assert kept() == [*before, ("Newer.", "user", newer.created)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_plain_list_is_read_in_any_usual_encoding(tmp_path, encoding):
    (path := tmp_path / "b.json").write_text(json.dumps([GOOD] * 2, ensure_ascii=False), encoding)
    assert notes.restore(path) == 1
    assert kept() == [("Café", "model", 1741078800.0)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "isn't valid JSON"),
        (b"\xff\x00\xfe", "isn't valid JSON"),
        pytest.param(b"[" * 200_000, "isn't valid JSON", id="deep"),
        ({"messages": []}, "isn't a backup"),
        ({"format": note_backup.FORMAT, "notes": []}, "version"),
        ({"format": note_backup.FORMAT, "version": 2}, "newer willviz"),
        ([GOOD, 7], "note 2 has no text"),
        ([GOOD, GOOD | {"text": " "}], "note 2 has no text"),
        ([GOOD, GOOD | {"author": []}], "author of note 2"),
        ([GOOD, GOOD | {"created": None}], "note 2 has no ISO"),
        ([GOOD, GOOD | {"created": "0001-01-01T00:00+14:00"}], "note 2 has no ISO"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause_and_adds_nothing(tmp_path, content, cause):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (path := tmp_path / "b.json").write_bytes(data)
    with pytest.raises(Refusal, match=rf"b\.json.*{cause}"):
        notes.restore(path)
    assert kept() == []


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(Refusal, match="no such file"):
        notes.restore(tmp_path / "nowhere.json")
    with pytest.raises(Refusal, match="not an ordinary file"):
        notes.restore(tmp_path)


def test_a_backup_never_replaces_the_store_and_a_damaged_store_never_replaces_a_backup(tmp_path):
    notes.add("One.", "user")
    with pytest.raises(Refusal, match="the store itself"):
        notes.export(notes.path())
    notes.export(backup := tmp_path / "b.json")
    notes.path().write_bytes(b"garbage" * 99)
    with pytest.raises(Refusal, match="damaged"):
        notes.export(backup)
    assert notes.restore(backup) == 1


@pytest.mark.parametrize("version", ["1", 1.0, " 1.0"])
def test_a_backups_version_may_be_spelt_as_an_editor_left_it(version):
    note = {"text": "Tea.", "author": "user", "created": "2026-01-01"}
    data = json.dumps({"format": note_backup.FORMAT, "version": version, "notes": [note]})
    assert [each.text for each in note_backup.decode(data.encode(), "a")] == ["Tea."]
