"""Lessons in the real window, worked as a learner would."""

import psutil
import pytest
from PySide6.QtCore import QRect, Qt
from PySide6.QtTest import QTest

from tests.ui.driver import all_words
from willviz.app.view.resolve import resolve
from willviz.core.errors import Refusal
from willviz.lessons.format import library
from willviz.lessons.format.blanks import typed_over
from willviz.storage import progress
from willviz.storage.notes import store as notes
from willviz.ui.lessons.blanks_dialog import BlanksDialog
from willviz.ui.lessons.library_dialog import LibraryDialog
from willviz.ui.panes.blocks.row_list import RowList
from willviz.ui.panes.memory.pane import MemoryPane
from willviz.ui.stage.lobby import Lobby

Key = Qt.Key
OWN = """
version = 1
title = "<b>Mine</b> & yours"
summary = "A teacher's own."
minutes = 1

[[step]]
id = "ask"
title = "Ask"
text = "Ask for a name that it was If it had never been said."
panes = ["chat", "cache"]
point = "wipe_button"
button = "Ask & see"
do = [{ say = "What is my name?" }]
see = "It knew."
fact = "Priya"

[[step.check]]
claim = "The reply has the name"
that = "says('Priya')"

[explain_back]
ask = "Why?"
answer = "Because."
"""


@pytest.fixture
def own(home):
    (home / "lessons").mkdir(parents=True)
    (home / "lessons" / "mine.toml").write_text(OWN)
    return home / "lessons" / "mine.toml"


@pytest.fixture
def no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def test_a_lesson_is_guessed_done_seen_and_explained_and_the_chat_comes_back(app):
    app.say("Say mine.")
    window, usual = app.window, app.window.board.shown
    dialog = app.press(window.top_bar.lessons).dialog(LibraryDialog)
    panel = app.press(dialog.start).at("act").panel
    assert window.board.shown == {"chat"} and not window.stack.isVisible()
    assert app.pointed_at is window.composer.box
    app.qtbot.keyClick(window.composer.box, Key.Key_Return)  # by hand, not with the button
    app.at("see").press(panel.go).at("predict")
    assert not panel.go.isEnabled()
    app.press(panel.guessing.options[0]).press(panel.go).at("see")
    assert "The answer is" in panel.guessing.guessed.text()
    assert app.texts[-1] == "No idea."
    app.play_to("explain")
    panel.answer.setPlainText("The app <i>resends</i> it.")
    app.press(panel.go).at("answer")
    assert panel.result.text.text() == library.find(1).explain_back.answer
    dialog = app.press(panel.go).dialog(LibraryDialog)
    assert dialog.table.topLevelItem(0).text(2) == "✓ Done"
    assert dialog.table.currentIndex().row() == 1
    assert progress.load().lessons["two-calls"].explanation == "The app <i>resends</i> it."
    dialog.reject()
    assert (app.texts, window.board.shown) == (["Say mine.", "mine."], usual)
    assert panel.isHidden() and window.lesson_mode.pointer.isHidden()


def test_leaving_a_lesson_puts_the_keys_in_the_message_box(launch):
    app = launch(lesson=library.find(1)).at("act")
    app.panel.go.setFocus()
    app.press(app.window.top_bar.explore).until(lambda: not app.window.lesson)
    assert app.window.focusWidget() is app.window.composer.box


def test_the_learner_uses_their_name_leaves_the_script_and_comes_back(launch):
    app = launch(lesson=library.find(1)).at("act")
    panel = app.panel
    dialog = app.press(panel.own).dialog(BlanksDialog)
    dialog.boxes["name"].setText("x" * 5000)
    assert app.press(dialog.ok) and dialog.problem.isVisible()
    dialog.boxes["name"].setText("Omar")
    app.press(dialog.ok).at("act").press(panel.go).at("see")
    app.press(panel.roam).say("Say elsewhere")
    assert app.window.cache.isVisible() and panel.go.text() == "Back to the lesson"
    app.press(panel.go).at("see")
    assert app.texts == ["My name is Omar.", "OK."] and not app.window.cache.isVisible()
    app.press(panel.go).at("predict").window.close()
    again = launch(lesson=library.find(1)).at("predict")
    assert (again.panel.view.index, again.texts[0]) == (1, "My name is Omar.")


def test_a_run_that_goes_otherwise_says_so_and_offers_the_verdict(launch, own):
    app = launch(lesson=library.find(own)).at("act")
    panel = app.panel
    assert (panel.place.text(), panel.go.text()) == ("<b>Mine</b> & yours", "Ask && see")
    app.press(panel.go).at("see")
    assert "went otherwise" in panel.result.text.text() and "It knew" not in all_words(panel)
    assert panel.result.claims.text().startswith("✗ The reply has the name (")
    app.press(panel.result.verdict).until(
        lambda: "never" in all_words(app.window.board.named["why"]).lower()
    )


def test_the_list_names_the_line_of_a_teachers_mistake(app, own):
    own.write_text(OWN.replace('"wipe_button"', '"wipe"'))
    dialog = app.command("Lessons…").dialog(LibraryDialog)
    app.qtbot.keyClick(dialog.table, Key.Key_End)
    line = OWN.splitlines().index('point = "wipe_button"') + 1
    assert f"line {line}" in dialog.about.text() and not dialog.start.isEnabled()


def test_the_first_launch_is_a_recorded_lesson_that_offers_the_model(launch, no_model):
    app = launch(None).at("act")
    panel = app.panel
    assert panel.source.text().endswith("recorded") and "386 MB" in panel.download.text.text()
    assert not (panel.own.isVisible() or panel.mode.isVisible())
    app.press(panel.download.go).press(panel.go).at("see")
    app.until(lambda: panel.download.go.text() == "Try again")
    assert "network" in panel.download.text.text() and not app.window.model_banner.isVisible()
    app.press(panel.go).at("predict").press(panel.leave)
    app.until(app.window.model_banner.isVisible)


def test_a_lesson_with_neither_a_model_nor_a_recording_is_refused(launch, no_model, own):
    with pytest.raises(Refusal, match="models get"):
        launch(None, lesson=library.find(own))


def test_a_rehearsal_reports_what_did_not_hold_and_then_plays_without_a_request(app, own):
    lobby = app.command("Present…").dialog(Lobby)
    app.qtbot.keyClick(lobby.table, Key.Key_End)
    app.press(lobby.rehearse).press(lobby.cancel)
    assert lobby.table.currentItem().text(2) == ""
    app.press(lobby.rehearse).until(lobby.report.isVisible)
    assert "1 of 1 step didn't hold" in lobby.status.text()
    assert "Didn't hold: The reply has the name" in lobby.report.toPlainText()
    assert lobby.table.currentItem().text(2) == "✓ yes"
    stage = app.press(lobby.go).stage.at("act").key(Key.Key_PageDown).at("see")
    assert (stage.display.call.reply, stage.source) == ("No idea.", "recorded")


def test_when_the_engine_dies_on_stage_the_recording_carries_on_labelled(launch):
    notes.add("My salary is 48213.", "user")
    stage = launch(lesson=library.find(1), present=True).stage.at("act")
    assert stage.key(Key.Key_PageDown).at("see").source == "live"
    psutil.Process(stage.window.controller.session.pid).kill()
    stage.until(lambda: stage.source == "recorded").at("see")
    assert "recording carries on" in all_words(stage.window.page)
    stage.key(Key.Key_PageDown).at("predict").key(Key.Key_PageDown).at("see")
    assert stage.display.call.model.recorded and stage.display.state.notes == ()
    assert progress.load().lessons == {}


def test_a_challenge_fails_until_it_is_solved(launch, no_model):
    lesson = library.find("forgetting")
    app = launch(None, lesson=lesson).at()
    panel = app.panel
    app.click(panel.pages, f"Step {len(lesson.steps)}").at("act")
    app.press(panel.go).hurry().at("see")
    assert panel.result.text.text().startswith("Not yet")
    app.press(panel.retry).at("act").press(panel.solve).hurry().at("see")
    assert "✗" not in panel.result.claims.text() and not panel.retry.isVisible()
    assert "pinned" in app.state.chat.marks.values()


def test_a_double_click_does_not_skip_the_good_answer(launch, no_model):
    app = launch(None, lesson=library.find(1)).at()
    panel = app.click(app.panel.pages, f"Step {app.view.pages}").at("explain").panel
    middle = panel.go.mapTo(app.window, panel.go.rect().center())
    QTest.mouseDClick(app.window.windowHandle(), Qt.MouseButton.LeftButton, pos=middle)
    finished = []
    app.window.workspace.saver.run(lambda: app.window.workspace.post(lambda: finished.append(1)))
    app.at("answer").until(lambda: finished)  # Finish would have queued its dialog before this
    assert not app.window.findChildren(LibraryDialog)


def test_tab_goes_from_the_guesses_to_the_steps_buttons(launch, no_model):
    app = launch(None, lesson=library.find(1)).at()
    panel = app.click(app.panel.pages, "Step 2").at("predict").panel
    first, second, *_ = panel.guessing.options
    app.until(first.hasFocus).press(first).at("act").until(panel.go.hasFocus)
    first.setFocus()
    for expected in (second, panel.back, panel.go):
        app.qtbot.keyClick(app.window.focusWidget(), Key.Key_Tab)
        assert app.window.focusWidget() is expected


def test_a_clickers_keys_turn_the_page_whatever_has_the_focus(launch, no_model):
    app = launch(None, lesson=library.find(1)).at("act")
    app.qtbot.keyClick(app.window.composer.box, Key.Key_PageDown)
    app.hurry().at("see").click(app.panel.pages, f"Step {app.view.pages}").at("explain")
    app.qtbot.keyClicks(app.panel.answer, "It resends.")
    app.qtbot.keyClick(app.panel.answer, Key.Key_PageUp)
    assert app.at("see").view.explanation == "It resends."
    app.qtbot.keyClick(app.window.stack.findChild(RowList), Key.Key_PageDown)
    assert app.at("explain").view.index == app.view.pages - 1


def test_dragging_by_hand_in_a_recording_does_the_step(launch, no_model):
    lesson = library.find("forgetting")
    at = [step.id for step in lesson.steps].index("drag")
    app = launch(None, lesson=lesson).at()
    app.click(app.panel.pages, f"Step {at + 1}").at("predict").drag(300).at("see")
    assert not app.view.surprise and app.display.dropped
    assert app.window.top_bar.model.text().endswith("recorded")


def test_own_words_in_a_recording_are_offered_the_model(launch, no_model):
    app = launch(None).at("act")
    window = app.window
    assert "words are fixed" in window.composer.note.text()
    app.until(app.panel.go.hasFocus).keys("My name is Omar.").send("")
    app.until(window.notice.isVisible)
    assert not window.notice.property("problem") and app.view.phase == "act"
    assert window.composer.box.text() == "My name is Omar."
    app.press(window.notice.offer).until(lambda: app.panel.download.go.text() == "Try again")


@pytest.mark.parametrize("by_button", [False, True])
def test_own_words_in_a_recording_go_live_when_there_is_a_model(launch, by_button):
    app = launch()
    app.window.lesson_mode.begin(library.find(1), mode="recorded")
    app.at("act").until(app.panel.go.hasFocus).keys("hey, im Omar and i study biology")
    app.press(app.panel.go) if by_button else app.send("")
    view = app.at("see").view
    assert (view.mode, view.values["name"], view.surprise) == ("live", "Omar", "")
    assert app.texts == ["hey, im Omar and i study biology", "OK."]


@pytest.mark.parametrize(
    "said", ["My name is Omar", "Omar", "i'm Omar!", "my name is Omar and I like tea", "Omar here"]
)
def test_a_name_is_taken_however_it_is_told(said):
    lesson = library.find(1)
    assert typed_over("My name is {name}.", said, lesson.defaults, lesson) == {"name": "Omar"}


def test_the_end_of_a_step_takes_no_key_from_the_message_box(launch):
    app = launch(lesson=library.find(1)).at("act")
    app.until(app.panel.go.hasFocus).keys("Reply slowly").send("").until(lambda: app.display.steps)
    app.keys("And").at("see").qtbot.wait(20)
    assert app.keys(" so on").window.composer.box.text() == "And so on" and app.view.index == 0


def test_any_lesson_is_exported_as_a_page_from_the_menu(app, tmp_path):
    app.window.lesson_mode.begin(library.find("two-calls"), 0, "recorded")
    menu = app.window.menus.lesson_pages
    menu.aboutToShow.emit()
    names = [action.text() for action in menu.actions()]
    assert names[0] == "This lesson…" and "Why a chatbot forgets…" in names
    app.command("Include private notes")
    menu.actions()[0].trigger()
    app.name_the_file(tmp_path / "page.html")
    app.until(lambda: app.state.notice and app.state.notice.text == "Exported page.html.")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Two calls, nothing shared" in page and "<b>Notes. </b>" in page


def test_a_file_that_fails_while_a_step_plays_is_told_of_and_the_step_is_not_blamed(app):
    def write():
        raise Refusal("The disk is full.")

    app.window.lesson_mode.begin(library.find("two-calls"), 0, "recorded")
    app.window.workspace.saver.run(write)
    assert app.at().view.remark == ""
    app.until(lambda: app.state.notice)
    assert app.state.notice.text == "The disk is full."


def test_a_second_enter_while_the_model_works_stays_in_the_lesson(app):
    app.window.lesson_mode.begin(library.find("two-calls"), 0, "recorded")
    app.at("act").until(app.panel.go.hasFocus).keys([Qt.Key.Key_Return])
    app.until(lambda: not app.panel.go.isEnabled()).keys([Qt.Key.Key_Return])
    assert not app.view.roaming
    app.hurry().at("see").until(app.panel.go.hasFocus)


def test_a_note_is_shown_whole_where_its_pane_has_room(app):
    app.window.lesson_mode.begin(library.find("two-agents"), 1, "recorded")
    table = app.play_to("see").window.findChild(MemoryPane).table
    note, room = table.topLevelItem(0), QRect(0, 0, table.columnWidth(0) - 8, 0)
    needed = table.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, note.text(0))
    assert needed.height() > 2 * table.fontMetrics().height()
    app.until(lambda: table.visualItemRect(note).height() >= needed.height())


def test_the_scale_shows_its_break_beside_a_budget_that_is_just_past_it(app):
    app.window.lesson_mode.begin(library.find("documents"), 1, "recorded")
    assert {"⋯", "256"} <= set(app.play_to("see").window.budget.bar.words())


def test_taking_a_fingerprint_shows_how_much_of_the_file_is_read(app):
    app.window.lesson_mode.begin(library.find("frozen-weights"), 0, "live")
    bar, shown = app.at("act").panel.working, []

    def draw(state):
        app.panel.show_view(app.panel.view, resolve(state))
        shown.append((bar.value(), bar.maximum()))

    app.controller.listeners.append(draw)
    app.press(app.panel.go).at("see")
    assert (1000, 1000) in shown and bar.maximum() == 0
