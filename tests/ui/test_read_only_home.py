"""A home folder that can't be written, as on a school's shared machines."""

import json

import pytest
from click.testing import CliRunner

from tests.storage.recordings import recorded
from willviz.cli.root import willviz
from willviz.formats import autosaves, documents
from willviz.lessons.format import library
from willviz.storage.notes import store as notes


@pytest.fixture(params=["with its locks", "copied without them"])
def stuck(request, home, make_read_only):
    slot = autosaves.Slot()
    slot.write(recorded("Say one"))
    slot.release()
    notes.add("Likes tea.", "user")
    if request.param != "with its locks":
        for lock in (*home.glob("*.lock"), *home.glob("chats/.locks/*")):
            lock.unlink()
        (home / "chats/.locks").rmdir()
    make_read_only(home)


def test_the_window_opens_the_last_chat_warns_and_can_save_elsewhere(stuck, launch, tmp_path):
    app = launch().idle()
    assert app.texts == ["Say one", "one"]
    assert [note.text for note in app.state.notes] == ["Likes tea."]
    assert app.state.notice.problem
    assert "Can't autosave in" in app.state.notice.text
    app.say("Say two").window.saver.save(path := tmp_path / "kept.willviz", overwrite=True)
    app.until(lambda: app.state.notice and app.state.notice.text == "Saved kept.willviz.")
    assert len(documents.open_chat(path).document.chat.history) == 4


def test_a_home_that_cannot_be_made_is_warned_of(tmp_path, make_read_only, launch):
    make_read_only(tmp_path)
    assert "Can't autosave in" in launch().idle().state.notice.text


def test_a_lesson_plays_with_no_complaint_about_its_progress(home, make_read_only, launch):
    home.mkdir()
    make_read_only(home)
    app = launch(model="missing.gguf", lesson=library.find("two-calls")).at()
    app.play_to("answer")
    assert not (app.state.notice and "progress.json" in app.state.notice.text)


def test_commands_that_only_read_work(stuck, tmp_path):
    def run(*args, code=0):
        result = CliRunner().invoke(willviz, list(map(str, args)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    assert [note["text"] for note in json.loads(run("memory", "list", "--json"))] == ["Likes tea."]
    assert "1 note" in run("memory", "export", tmp_path / "notes.json")
    assert "two-calls" in run("lessons", "list")
    assert "Wrote" in run("export", *autosaves.newest_first(), tmp_path / "chat.md")
    assert "permission denied" in run("memory", "add", "No.", code=1)
