import random

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QGuiApplication, QInputMethodEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from tests.app.actions import random_actions
from tests.ui.driver import LEFT
from willviz.core.prompt.source import OPEN
from willviz.core.units import percent
from willviz.storage import preferences
from willviz.ui.dialogs.editor import Editor
from willviz.ui.dialogs.settings import SettingsDialog
from willviz.ui.drawing import theme

CUT_LINE = "The model sees nothing above this line"


def colours_in(widget):
    image = widget.grab().toImage()
    return {
        QColor(image.pixel(x, y)).name()
        for x in range(image.width())
        for y in range(image.height())
    }


def test_dragging_changes_every_pane_before_the_model_is_asked(told):
    window, requests = told.window, told.state.requests
    told.drag(600, release=False)
    assert told.state.requests == requests
    assert CUT_LINE in window.chat.list.words()
    assert "dropped" in window.stack.list.words()
    assert f"of {told.state.settings.budget:,}" in window.budget.sum.text()
    assert window.cache.caption.text().startswith("Dropping changes the prompt")
    assert window.next_token.bars.words() == ["Let go to ask again with this budget."]
    told.qtbot.mouseRelease(window.budget.bar, LEFT)
    words = told.idle().window.chat.list.words()
    assert words.index("You are Priya.") < words.index("No idea.")
    assert told.click(window.chat.list, "other answer").texts[-1] == "You are Priya."


def test_a_what_if_in_the_past_links_back_to_the_later_turns(told):
    told.say("Thanks").press(told.window.chat.back).drag(0).idle()
    assert told.texts[-1] == "No idea."
    told.click(told.window.chat.list, "Back to the branch with 1 later turn")
    assert told.texts[-2] == "Thanks"


def test_the_slider_says_why_it_stops(told):
    told.drag(0).idle()
    assert f"stops at {told.display.prompt.tokens + 128}" in told.window.budget.caption.text()


def test_the_keyboard_moves_the_slider_and_a_pause_asks(told):
    told.qtbot.keyClick(told.window.budget.bar, Qt.Key.Key_Left)
    assert told.display.dropped == [0, 1]
    told.until(lambda: told.texts[-1] == "No idea.")


def test_the_draft_counts_as_it_is_typed(app):
    app.qtbot.keyClicks(app.window.composer.box, "Hello")
    assert app.idle().display.breakdown.content("message") == 5
    assert app.window.composer.note.text() == "13 tokens"


def test_a_refused_message_stays_in_the_box(app):
    app.say("x" * 2500)
    assert app.window.composer.box.text() == "x" * 2500
    assert "2,508 this message" in app.window.notice.text.text()
    assert "653 tokens too many" in app.window.budget.bar.words()
    app.press(app.window.budget.offer).idle().press(app.window.composer.send).idle()
    assert app.texts == ["x" * 2500, "OK."]


def test_enter_does_not_send_during_composition_or_with_shift(app):
    box = app.window.composer.box
    box.insertPlainText("a\u00a0b")
    app.qtbot.keyClick(box, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    QApplication.sendEvent(box, QInputMethodEvent("ni", []))
    app.qtbot.keyClick(box, Qt.Key.Key_Return)
    assert (app.state.requests, app.state.draft) == (0, "a\u00a0b\n")


def test_send_becomes_stop(app):
    app.send("slowly").until(lambda: app.display.steps)
    assert app.window.composer.send.text() == "Stop"
    assert app.press(app.window.composer.send).idle().display.call.stop == "stopped"


def test_the_probabilities_add_up_and_an_alternative_can_be_forced(app):
    window = app.command("Details").say("Say cat").window
    app.click(window.stack.list, "a")
    words = window.next_token.bars.words()
    assert "all others" in words
    shares = [float(word.strip("<>%")) for word in words if word.endswith("%")]
    assert sum(shares) == pytest.approx(200, abs=1.5)  # each is rounded
    assert percent(app.display.steps[1].chosen.p) in set(words) & set(window.stack.list.words())
    app.click(window.next_token.bars, "~").idle()
    assert (app.display.beside.block.text, app.texts[-1]) == ("cat", "c~t")


def test_sampling_settings_show_beside_the_probabilities(app):
    app.say("Say cat").command("Details").press(app.window.next_token.sampling)
    dialog = app.dialog(SettingsDialog)
    dialog.temperature.setValue(1.5)
    dialog.top_k.setValue(2)
    dialog.seed.setValue(7)
    app.press(dialog.again).idle()
    assert sum(choice.chance > 0 for choice in app.display.steps[0].top) == 2
    assert "sampled" in app.window.next_token.bars.words()
    assert app.display.call.settings.sampling.seed == 7


def test_choosing_the_threads_restarts_the_model_and_is_remembered(app, monkeypatch):
    monkeypatch.setenv("WILLVIZ_THREADS", "")
    app.say("Say cat").command("Details").press(app.window.next_token.sampling)
    threads, pid = app.dialog(SettingsDialog).threads, app.controller.session.pid
    app.qtbot.keyClick(threads, "1")
    app.until(lambda: preferences.load().threads == 1)
    assert app.idle().controller.session.pid != pid and app.texts == ["Say cat", "cat"]


def test_a_selection_anywhere_is_a_selection_everywhere(app):
    window = app.say("Hello").window
    start = app.display.prompt.starts[0]
    cell = window.cache.grid.cell_rect(start + 6).center().toPoint()
    app.qtbot.mouseClick(window.cache.grid, LEFT, pos=cell)
    assert window.stack.caption.text() == f"Token {start + 7} is “H”, id 72."
    assert theme.current().ink in colours_in(window.cache.grid)
    app.click(window.chat.list, "OK.")
    assert app.display.selected == OPEN


def test_arrow_keys_step_through_turns_and_tokens(app):
    window = app.say("Say one", "Say two").window
    app.qtbot.keyClick(window.composer.box, Qt.Key.Key_Left)
    assert "Say two" not in window.chat.list.words()
    assert window.cache.summary.text().startswith("as it was")
    for _ in range(app.display.focus):
        app.qtbot.keyClick(window.composer.box, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    app.qtbot.keyClick(window.composer.box, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert "on" in window.chat.list.words()
    assert app.display.written == 2
    assert window.cache.grid.cells.use.generated == 2
    track = app.command("Details").window.turns.turns
    QApplication.processEvents()
    app.qtbot.mouseClick(track, LEFT, pos=QPoint(round(track.x_of(1)), 10))
    assert "two" in window.chat.list.words()


def test_the_stack_shows_ids_and_copies_the_raw_text(app):
    stack = app.command("Details").say("Hi").window.stack
    app.press(stack.views["tokens"])
    assert {"<|im_start|>", "256", "H", "72"} <= set(stack.list.words())
    app.press(stack.views["raw"]).press(stack.copy)
    assert QGuiApplication.clipboard().text() == stack.raw.toPlainText() == app.display.prompt.text


def test_editing_a_message_and_the_system_prompt(app):
    app.say("Say one").click(app.window.chat.list, "Say one").click(app.window.chat.list, "Edit")
    editor = app.dialog(Editor)
    editor.box.setPlainText("Say two")
    assert app.press(editor.confirm).idle().texts == ["Say two", "two"]
    editor = app.command("Edit the system prompt…").dialog(Editor)
    editor.box.setPlainText("")
    app.press(editor.confirm).idle()
    assert any("added by the template" in word for word in app.window.stack.list.words())
    assert app.command("Undo").command("Undo").texts == ["Say one", "one"]


def test_wipe_empties_the_cells(app):
    cache = app.say("Hi").command("Details").window.cache
    assert theme.current().user in colours_in(cache.grid)
    app.press(cache.wipe).until(lambda: cache.summary.text().startswith("0 of"))
    assert theme.current().user not in colours_in(cache.grid)


def test_a_fold_opens_and_the_list_scrolls(told):
    listing = told.window.chat.list
    told.click(listing, "fold")
    assert "Why is the sky blue?" in listing.words()
    told.qtbot.keyClick(listing, Qt.Key.Key_End)
    assert "You are Priya." in listing.words()
    assert "Why is the sky blue?" not in listing.words()


@pytest.mark.xcb
def test_markup_stays_text(launch):
    app = launch("<b>&M</b>").idle().say("Say <s><think>&amp;")
    assert "<s><think>&amp;" in app.window.chat.list.words()
    assert app.window.top_bar.model.text().startswith("<b>&&M</b>")
    for label in app.window.findChildren(QLabel):
        assert label.textFormat() == Qt.TextFormat.PlainText
        assert "<s>" not in label.toolTip()


@pytest.mark.xcb
def test_painting_only_what_changed_leaves_the_same_picture(told):
    def on_screen():
        told.qtbot.wait(50)
        return told.window.screen().grabWindow(told.window.winId()).toImage()

    told.command("Motion").window.composer.box.setCursorWidth(0)
    told.send("Say " + "many words " * 9).idle().drag(700, release=False).drag(400).idle()
    told.until(lambda: told.window.stack.list.motion.row is None)
    piecemeal = on_screen()
    told.window.repaint()
    assert on_screen() == piecemeal


@pytest.mark.parametrize("name", ["Light", "Dark"])
def test_the_plot_and_the_bar_draw_in_the_themes_colours(told, name):
    colours = told.command(name).command("Details") and theme.current()
    assert colours == {"Light": theme.LIGHT, "Dark": theme.DARK}[name]
    assert colours.assistant in colours_in(told.window.next_token.plot)
    roles = {colours.system, colours.user, colours.assistant, colours.marker}
    assert roles <= colours_in(told.window.budget.bar)


@pytest.mark.xcb
def test_the_window_is_whole_at_1280_by_720_and_every_control_has_a_name(told):
    least = told.drag(600).idle().window.minimumSizeHint()
    assert least.width() <= 1280 and least.height() <= 680
    for widget in told.window.findChildren(QWidget):
        if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            named = isinstance(widget, QAbstractButton) and widget.text()
            assert named or widget.accessibleName() or widget.focusProxy(), widget


def test_every_pane_paints_after_any_actions(app):
    dice, window = random.Random(1), app.window
    for _ in range(250):
        for action in random_actions(dice, window.workspace.state):
            window.dispatch(action)
        dice.choice([*window.stack.views.values(), window.stack.unfold, window.chat.unfold]).click()
        app.qtbot.wait(dice.choice([0, 0, 30]))
        window.repaint()
        assert sum(term.tokens for term in app.display.breakdown.sent) == len(
            app.display.prompt.ids
        )


def test_the_tokens_of_one_character_say_that_they_are_parts_of_it(app):
    words = app.say("Say a🦙").window.stack.list.words()
    assert [word for word in words if word.startswith("🦙")] == [f"🦙 {n}/4" for n in range(1, 5)]
    assert "·" not in words and any("part of a character" in word for word in words)
