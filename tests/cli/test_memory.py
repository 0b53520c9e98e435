from datetime import datetime

from tests.cli.shell import as_json, refusal, willviz, write
from willviz.storage.notes import store as notes


def test_notes_are_added_listed_backed_up_deleted_and_restored(tmp_path):
    assert as_json("memory", "list") == []
    added = as_json("memory", "add", "Likes \x1b[2J tea.")
    assert as_json("memory", "list") == [added]
    assert list(added) == ["id", "text", "author", "created"]
    assert datetime.fromisoformat(added["created"]).timestamp() == notes.load()[0].created
    assert "Likes \\x1b[2J tea." in willviz("memory", "list").stdout
    assert as_json("memory", "export", backup := tmp_path / "b.json")["notes"] == 1
    assert as_json("memory", "delete", added["id"]) == {"deleted": 1}
    assert "no note 1" in refusal("memory", "delete", 1)
    assert as_json("memory", "import", backup) == {"added": 1}
    assert as_json("memory", "import", write(tmp_path / "list.json", [added])) == {"added": 0}
    assert as_json("memory", "list") == [added | {"id": 2}]


def test_adding_to_a_damaged_store_warns_and_keeps_the_note(home):
    home.mkdir()
    notes.path().write_bytes(b"garbage" * 99)
    result = willviz("memory", "add", "Likes tea.")
    assert "set aside" in result.stderr
    assert [note.text for note in notes.load()] == ["Likes tea."]
