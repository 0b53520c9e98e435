"""What the window keeps on the disk, and what it lets go of."""

import errno
import os
import weakref
from xml.etree import ElementTree

import pytest
from PySide6.QtWidgets import QApplication

from tests.privacy.searching import SAMPLES, holds
from tests.ui.driver import LEFT, Driver
from tests.ui.test_experiments import REPEATS, finish, opened, save
from tests.ui.test_figures import svg_of
from tests.ui.test_logs import FIXTURES
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import Switch
from willviz.app.actions.why import Explain, MeasureMore, RankEveryBlock, ShowAttention, Watch
from willviz.app.why.curve import curve_at
from willviz.app.why.scheduler import busy
from willviz.formats import autosaves, documents
from willviz.storage.notes import store as notes
from willviz.ui.dialogs.kept_chats import KeptChats
from willviz.ui.figures import layouts
from willviz.ui.shell.window import Window


@pytest.mark.parametrize("path", [FIXTURES / "claude_code.jsonl", SAMPLES / "name_chat.json"])
def test_an_import_is_copied_only_once_it_is_changed(launch, path):
    for _ in range(2):
        app = launch(file=path)
        app.until(lambda app=app: app.state.chat.nodes).window.dispatch(Drag(900))
        app.window.close()
    assert autosaves.newest_first() == []
    app = launch(file=path)
    app.until(lambda: app.state.chat.nodes and app.state.engine.status == "ready")
    app.send("Say more.").until(lambda: "more." in app.texts).window.close()
    assert len(autosaves.newest_first()) == 1


def test_a_curve_comes_back_whole_and_its_answers_are_labelled_as_recorded(told, launch):
    told.window.dispatch(Watch("Priya", "You are"))
    told.window.dispatch(MeasureMore())
    told.until(lambda: told.state.why.fact and not busy(told.state))

    def measured(app):
        return [(p.score, p.call and p.call.reply) for p in curve_at(app.display).points]

    before, [path] = measured(told), autosaves.newest_first()
    assert {reply for _, reply in before} >= {"No idea."}
    told.until(lambda: len(documents.open_chat(path).document.findings) > len(before))
    told.window.close()
    again = launch()
    again.until(lambda: curve_at(again.display)).idle()
    assert (again.state.why.fact, again.state.why.stem) == ("Priya", "You are")
    assert measured(again) == before and not busy(again.state)
    for action in (Drag(curve_at(again.display).spans[0].high), Release()):
        again.window.dispatch(action)
    assert again.idle().display.recorded and again.texts[-1] == "No idea."


def test_one_kept_chat_can_be_deleted_and_then_all(app, launch, home):
    for text in ("Say first.", "Say second.", "Say third."):
        app.command("New chat").idle().say(text)
    other = launch()
    other.until(lambda: "second." in other.texts)
    dialog = app.command("Kept chats…").dialog(KeptChats)
    dialog.table.setCurrentItem(dialog.table.topLevelItem(2))
    app.press(dialog.delete)
    assert len(autosaves.newest_first()) == 3 and "for good" in dialog.about.text()
    app.press(dialog.yes)
    assert not any("first" in path.name for path in home.rglob("*"))
    app.press(dialog.delete_all).press(dialog.yes)
    assert "Deleted 1 chat." in dialog.about.text() and "another window" in dialog.about.text()
    other.window.close()
    app.press(dialog.delete_all).press(dialog.yes)
    assert app.texts[-1] == "third."
    app.window.close()
    assert [path for path in (home / "chats").rglob("*") if path.is_file()] == []


def test_on_a_full_disk_each_way_out_has_a_warning_of_its_own(app, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    app.say("Hello.").command("New chat").until(lambda: "would be lost" in app.state.notice.text)
    assert app.texts and not app.window.close()
    assert app.window.close()


def test_closed_twin_windows_are_freed(app, qtbot):
    twins = []
    for _ in range(3):
        twins.append(weakref.ref(app.command("Two chats side by side").window.twin))
        Driver(qtbot, app.window.twin).idle().say("Hello.").window.close()
    app.until(lambda: all(twin() is None for twin in twins))
    windows = [w for w in QApplication.topLevelWidgets() if isinstance(w, Window) and w.isVisible()]
    assert windows == [app.window]


@pytest.fixture
def noted(app):
    notes.add("My name is Zelda.", "user")
    app.until(lambda: app.state.notes).window.dispatch(Switch("memory", "all"))
    return app.idle().say("Hello.", "What is my name?")


def test_figures_hide_notes_and_say_so_unless_they_are_included(noted, tmp_path):
    panes = (noted.window.stack, noted.window.chat, noted.window.memory)
    for pane in panes:
        assert not holds(svg_of(noted, pane, tmp_path), "Zelda")
        assert "private notes are hidden" in noted.state.notice.text
    assert noted.window.memory.table.topLevelItem(0).text(0) == "My name is Zelda."
    noted.command("Include private notes")
    assert all(holds(svg_of(noted, pane, tmp_path), "Zelda") for pane in panes)


def test_saving_by_hand_says_that_the_chat_holds_its_notes(noted, tmp_path):
    noted.command("Save as…").name_the_file(tmp_path / "mine.willviz")
    assert "It holds 1 private note" in noted.state.notice.text


def test_an_experiments_table_and_figure_hide_answers_that_repeat_a_note(noted, tmp_path):
    dialog = opened(noted, REPEATS)
    dialog.form.chat.setCurrentText("The chat in view")
    dialog.form.times.setValue(2)
    assert finish(noted, dialog).results[0].reply == "You are Zelda."
    for button, name in ((dialog.csv, "a.csv"), (dialog.picture, "a.svg")):
        save(noted, dialog, button, tmp_path / name)
        assert holds(tmp_path / name, "hidden") and not holds(tmp_path / name, "Zelda")


def test_no_number_of_clicks_on_delete_confirms_it(app, qtbot):
    dialog = app.say("Hello.").command("Kept chats…").dialog(KeptChats)
    for button in (dialog.delete, dialog.delete_all):
        place = button.geometry()
        for click in (qtbot.mouseClick, qtbot.mouseDClick, qtbot.mouseClick):
            click(button, LEFT)
            dialog.layout().activate()
            assert button.geometry() == place
        assert dialog.yes.isVisible() and len(autosaves.newest_first()) == 1
    dialog.table.clearSelection()
    assert not dialog.yes.isVisible()


def test_the_answer_to_a_cut_of_an_import_is_a_change_and_is_kept(launch):
    app = launch(file=SAMPLES / "name_chat.json")
    app.until(lambda: app.state.chat.nodes and app.state.engine.status == "ready").idle()
    before = app.state.chat
    app.window.dispatch(Drag(app.display.floor))
    assert autosaves.newest_first() == []
    app.window.dispatch(Release())
    app.until(autosaves.newest_first)
    assert len(app.state.chat.nodes) > len(before.nodes)


def figure_says(app, pane, with_notes=False):
    svg = layouts.of_pane(app.window.board, pane, app.display, with_notes).svg()
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


@pytest.mark.parametrize(
    ("action", "name"),
    [(Explain(), "why"), (RankEveryBlock(), "causes"), (ShowAttention(True), "attention")],
)
def test_a_figure_that_needs_a_hidden_note_says_that_it_is_withheld(noted, action, name):
    noted.window.dispatch(action)
    noted.until(lambda: not busy(noted.state))
    pane = noted.window.board.named.get(name) or getattr(noted.window.board, name)
    assert "withheld, because it could give a private note away" in figure_says(noted, pane)
    assert "withheld" not in figure_says(noted, pane, with_notes=True)


def test_a_figure_says_what_stands_for_a_hidden_reply(noted):
    panes = noted.window.board.named
    assert "withheld" in figure_says(noted, panes["next_token"])
    for name in ("chat", "stack"):
        assert "Each (•) is a token of a reply that repeats" in figure_says(noted, panes[name])
        assert "(•)" not in figure_says(noted, panes[name], with_notes=True)
    noted.window.stack.views["tokens"].setChecked(True)
    assert "hidden token of a private note" in figure_says(noted, panes["stack"])


def test_even_with_notes_no_figure_has_what_an_unsent_note_showed(app):
    notes.add("My name is Zelda.", "user")
    app.until(lambda: app.state.notes).say("I like tea.", "What is my name?")
    app.window.dispatch(Explain())
    app.until(lambda: app.state.why.fact == "Zelda" and not busy(app.state))
    board = app.window.board
    assert "note that was never sent" in figure_says(app, board.named["why"], with_notes=True)
    for pane in {*board.panes, board.attention, board.causes} - {board.memory}:
        assert "Zelda" not in figure_says(app, pane, with_notes=True), pane.title
