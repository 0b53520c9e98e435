"""Presenting a chat: the clicker, the keys, the screens, and what never shows."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest

from tests.ui.driver import LEFT, all_words
from tests.ui.slides import check_slide
from willviz.app.actions.options import Switch
from willviz.app.pane_registry import default_panes
from willviz.formats import autosaves, documents
from willviz.lessons.format import library
from willviz.storage.notes import store as notes
from willviz.ui.drawing import theme

Key = Qt.Key


@pytest.fixture
def forgot(told):
    return told.drag(600).idle()


def test_a_clicker_alone_goes_from_the_name_to_forgetting_it(forgot):
    stage = forgot.present_the_chat()
    assert forgot.window.isHidden() and stage.window.isFullScreen()
    seen = []
    for _ in range(5):
        seen.append((stage.slide.number, stage.display.answer.block.text))
        stage.key(Key.Key_PageDown)
    assert [number for number, _ in seen] == [1, 2, 3, 4, 4]
    assert [seen[at][1] for at in (0, 2, 3)] == ["OK.", "You are Priya.", "No idea."]
    assert stage.display.beside.block.text == "You are Priya."
    assert "has dropped" in stage.words
    assert stage.source == "recorded" and "Fake" in stage.words
    assert {"✓ has Priya", "✕ lacks Priya"} <= set(check_slide(stage.resize(1280, 720).window))
    assert stage.key(Key.Key_PageUp).display.answer.block.text == "You are Priya."


def test_keys_cut_choose_a_figure_and_reset_without_touching_the_users_chat(told):
    told.until(lambda: not told.window.saver._writing)  # the reply's token count is saved after it
    saved = autosaves.newest_first()[0].read_bytes()
    stage = told.present_the_chat().key(Key.Key_PageDown, Key.Key_PageDown)
    view = stage.window.slide_view
    assert stage.key(Key.Key_BracketLeft).display.dropped == [0, 1]
    stage.until(lambda: stage.display.call and stage.display.call.stop)
    assert (stage.display.call.reply, stage.source) == ("No idea.", "live")
    assert stage.key(Key.Key_BracketRight).display.dropped == []
    assert view.figure == "budget"
    assert (
        stage.key(Key.Key_3).window.slide_view.figure == "next_token"
        and "all others" in stage.words
    )
    stage.key(Key.Key_Home)
    assert (stage.slide.number, view.figure) == (1, "stack")
    assert len(stage.display.chat.nodes) == len(told.state.chat.nodes)
    assert autosaves.newest_first()[0].read_bytes() == saved


def test_a_question_from_the_room_can_be_typed_and_its_letters_are_not_commands(told):
    stage = told.present_the_chat().key(Key.Key_T)
    told.qtbot.keyClicks(stage.window, "Say bh 1.")
    stage.key(Key.Key_Return).until(lambda: stage.display.chat.history[-1].text == "bh 1.")
    assert not stage.window.blank and stage.window.slide_view.box.isHidden()


def test_one_escape_ends_nothing_and_two_give_the_window_back(told):
    usual, stage = theme.current(), told.present_the_chat()
    engine = psutil.Process(stage.window.controller.session.pid)
    assert theme.current().ink == "#000000"
    assert "again" in stage.key(Key.Key_Escape).words
    assert told.window.isHidden()
    stage.key(Key.Key_Escape)
    assert told.window.isVisible() and theme.current() == usual
    assert not engine.is_running()


def test_a_blank_screen_comes_back_on_the_same_step(told):
    stage = told.present_the_chat().key(Key.Key_Period)
    picture = stage.window.grab().toImage()
    assert picture.pixelColor(picture.rect().center()).name() == "#000000"
    assert (stage.key(Key.Key_PageDown).window.blank, stage.slide.number) == (False, 1)


@pytest.mark.parametrize("size", [(1280, 720), (3840, 2160), (1024, 768)])
def test_every_figure_is_whole_and_its_type_grows_with_the_screen(forgot, size):
    stage = forgot.present_the_chat().resize(*size).key(*[Key.Key_PageDown] * 3)
    for key in (Key.Key_0, Key.Key_1, Key.Key_2, Key.Key_3, Key.Key_4, Key.Key_5, Key.Key_6):
        check_slide(stage.key(key).window, key)
    check_slide(stage.key(Key.Key_T).window)


def test_the_slider_can_be_dragged_on_a_slide(told):
    stage = told.present_the_chat().resize(1280, 720)
    window = stage.key(Key.Key_PageDown, Key.Key_PageDown, Key.Key_5).window
    bar = window.slide_view.budget.bar
    start, end = (
        bar.mapTo(window.page, QPoint(round(bar.x_of(n)), 20)) for n in (bar.value(), 400)
    )
    QTest.mousePress(window.viewport(), LEFT, pos=start)
    QTest.mouseMove(window.viewport(), end)
    QTest.mouseRelease(window.viewport(), LEFT, pos=end)
    stage.until(lambda: "✕ lacks Priya" in stage.words)
    assert stage.display.settings.budget == pytest.approx(400, abs=5) and stage.source == "live"


def test_a_key_brings_the_whole_window_without_the_presenters_own_chat(app):
    notes.add("My salary is 48213.", "user")
    app.until(lambda: app.state.notes).say("My PIN is 7731.")
    app.window.stage_launcher.present(library.find(1), recorded=True)
    stage = app.stage.resize(1280, 720).at("act").key(Key.Key_W)
    board = stage.window.board
    assert all(board.named[name].isVisible() for name in default_panes())
    assert stage.window.zoom == 1 and app.window.isHidden() and stage.source == "recorded"
    said = all_words(stage.window.page) + stage.words
    assert "Priya" in said and "48213" not in said and "7731" not in said
    assert not stage.key(Key.Key_W).window.board.isVisible() and stage.slide.number == 1
    assert stage.key(Key.Key_W, Key.Key_PageDown).window.slide_view.isVisible()


def test_a_screen_reader_gets_each_slides_role_name_and_value(forgot):
    stage = forgot.present_the_chat().key(*[Key.Key_PageDown] * 3)
    slide = QAccessible.queryAccessibleInterface(stage.window)
    assert slide.role() == QAccessible.Role.Document
    assert slide.text(QAccessible.Text.Name).startswith("Slide 4 of 4: The same question")
    value = slide.text(QAccessible.Text.Value)
    assert all(words in value for words in ("has dropped", "lacks Priya", "No idea.", "recorded"))


WORDY = """
version = 1
title = "{long}"
summary = "{long}"
minutes = 1

[[step]]
title = "{long}"
text = "{long}"
panes = ["chat"]
point = "chat"

[[step]]
title = "Ask"
text = "Short."
panes = ["chat", "stack"]
point = "stack"
stack_view = "{view}"
prepare = [{{ system = "{long}" }}, {{ note = "{long}" }}, {{ tools = true }}, {{ ceiling = 8192 }}]
predict = {{ ask = "{long}", choices = ["{long}", "b", "{long}", "d"], answer = 1 }}
button = "Go"
do = [{{ say = "Say {long}" }}]
see = "{long} {long} {long} {long} {long}"
check = [{{ claim = "It replied", that = "reply_tokens > 0" }}]

[explain_back]
ask = "{long}"
answer = "{long}"
"""


@pytest.mark.parametrize("view", ["blocks", "tokens", "raw"])
def test_a_teachers_wordy_lesson_still_fits(launch, tmp_path, view):
    long = "Many <b>wide</b> words, مرحبا and " + "W" * 90 + " go on." * 20
    (tmp_path / "wordy.toml").write_text(WORDY.format(long=long, view=view), "utf-8")
    stage = launch(lesson=library.find(tmp_path / "wordy.toml"), present=True).stage
    stage.resize(1280, 720)
    for _ in range(5):
        for key in (Key.Key_1, Key.Key_6, Key.Key_0):
            check_slide(stage.at().key(key).window, stage.slide.number)
        stage.key(Key.Key_PageDown)
    assert stage.view.phase == "answer"


def test_private_notes_never_show_even_those_that_the_chat_was_sent(app):
    notes.add("My salary is 48213.", "user")
    app.until(lambda: app.state.notes).window.dispatch(Switch("memory", "all"))
    app.idle().say("Hello").command("Details").window.stack.list.reveal(
        app.display.prompt.extras[0].source
    )
    assert "48213" in all_words(app.window)
    tokens = app.display.prompt.tokens
    stage = app.present_the_chat()
    assert "(private note 1, hidden)" in stage.words
    assert stage.display.prompt.tokens == tokens
    for key in (Key.Key_1, Key.Key_6, Key.Key_W):
        assert "48213" not in stage.key(key).words
    for view in stage.window.board.stack.views.values():
        view.click()
        assert "48213" not in all_words(stage.window.page, between="")
    stage.key(Key.Key_T)
    app.qtbot.keyClicks(stage.window, "And now?")
    stage.key(Key.Key_Return).until(lambda: len(stage.display.chat.history) == 4)
    assert "48213" not in all_words(stage.window.page, between="") + stage.display.prompt.text
    assert stage.window.board.memory.table.topLevelItemCount() == 0


def test_a_chat_is_presented_from_its_file_when_the_engine_cannot_run(forgot, launch, tmp_path):
    documents.save(forgot.state.document, tmp_path / "demo.willviz")
    stage = launch("crashes", file=tmp_path / "demo.willviz", present=True).stage
    stage.until(lambda: stage.display.state.engine.status == "failed")
    for _ in range(4):
        assert stage.source == "recorded"
        stage.key(Key.Key_PageDown)
    assert stage.display.call.reply == "No idea."


def test_a_terminal_shows_how_far_a_file_to_present_has_been_read(
    launch, tmp_path, capsys, monkeypatch
):
    turn = [{"role": "user", "content": "Hello. " * 900}, {"role": "assistant", "content": "Hi."}]
    (tmp_path / "long.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in turn * 600))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    launch(file=tmp_path / "long.jsonl", present=True)
    *shown, wiped, after = capsys.readouterr().err.split("\r")
    assert shown[-1].startswith("Reading long.jsonl: ") and shown[-1].endswith("%")
    assert (wiped.strip(), after) == ("", "")


@pytest.mark.parametrize("budget", [None, 256])
def test_an_import_is_presented_whole_unless_a_budget_is_given(launch, tmp_path, budget):
    turn = [{"role": "user", "content": "Hello. " * 3000}, {"role": "assistant", "content": "Hi."}]
    (tmp_path / "long.json").write_text(json.dumps(turn))
    adjust = (lambda settings: replace(settings, budget=budget)) if budget else None
    stage = launch(file=tmp_path / "long.json", present=True, adjust=adjust).stage
    stage.until(lambda: stage.display.counted and stage.display.prompt.tokens > 2048)
    assert bool(stage.display.too_long) == bool(budget)
    assert ("the model is given" in stage.slide.text) == (not budget)


TWO_SCREENS = """
import json, sys
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from tests.fakes import open_fake
from willviz.lessons.format import library
from willviz.ui.shell.application import open_window
from willviz.ui.shell.launch import Launch

def report():
    screens = [each.isVisible() and each.screen().name() for each in (stage, stage.speaker)]
    print(json.dumps([*screens, stage.speaker.notes.text()]))

if __name__ == "__main__":
    window = open_window(Launch(model="Fake"), open_fake)
    stage = window.stage_launcher.present(library.find(1))
    while stage.slideshow.player.view.busy:
        QTest.qWait(20)
    report()
    QTest.keyClick(stage.speaker, Qt.Key.Key_S)
    report()
    window.close()
"""


def test_speaker_notes_go_on_the_laptop_when_there_is_a_second_screen(tmp_path, pytestconfig):
    screens = [
        {"name": "laptop", "x": 0, "y": 0, "width": 1366, "height": 768},
        {"name": "projector", "x": 1366, "y": 0, "width": 1280, "height": 720},
    ]
    (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
    (tmp_path / "talk.py").write_text(TWO_SCREENS)
    environment = os.environ | {
        "QT_QPA_PLATFORM": "offscreen:configfile=screens.json",
        "PYTHONPATH": str(pytestconfig.rootpath),
    }
    run = subprocess.run(
        [sys.executable, "talk.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    first, swapped = map(json.loads, run.stdout.splitlines())
    assert (first[:2], swapped[:2]) == (["projector", "laptop"], ["laptop", "projector"])
    assert first[2] == library.find(1).steps[0].notes


def test_with_one_screen_the_speakers_notes_are_not_shown(told):
    assert told.present_the_chat().window.speaker.isHidden()


def test_a_dialog_opened_from_a_pane_is_a_window_of_its_own(told):
    stage = told.present_the_chat().key(Key.Key_W)
    stage.window.board.budget.choose_fact()
    assert stage.dialog().graphicsProxyWidget() is None
