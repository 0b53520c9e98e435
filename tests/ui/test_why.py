"""Watching a fact, the recall curve, the verdict, causes and attention, in the real window."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QPushButton

from tests.ui.driver import LEFT, all_words
from tests.ui.test_panes import colours_in
from willviz.app.actions.why import Watch
from willviz.app.why.curve import curve_at
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.scheduler import busy
from willviz.ui.dialogs.fact import FactDialog
from willviz.ui.drawing import theme
from willviz.worker.engine_start import open_llama


def measured(app):
    return app.idle().until(lambda: app.state is app.window.workspace.state and not busy(app.state))


def words(canvas):
    return " ".join(canvas.words())


def watch(app, fact, stem=""):
    dialog = app.command("Name a fact…").dialog(FactDialog)
    dialog.fact.setText(fact)
    dialog.stem.setText(stem)
    return measured(app.press(dialog.confirm))


@pytest.fixture
def asked(app):
    return app.say("My name is Priya.", "One.", "Two.", "What is my name?")


def test_a_double_clicked_word_is_marked_in_every_pane(asked):
    window, chat = asked.window, asked.window.chat.list
    points = (QPoint(x, y) for y in range(0, chat.height(), 6) for x in range(0, chat.width(), 9))
    point = next(point for point in points if chat.word_at(QPointF(point)) == "Priya")
    asked.qtbot.mouseClick(chat.viewport(), LEFT, pos=point)
    asked.qtbot.mouseDClick(chat.viewport(), LEFT, pos=point)
    assert measured(asked).state.why.fact == "Priya"
    drawn = (chat, window.stack.list, window.budget.bar, window.cache.grid, window.next_token.plot)
    for widget in drawn:
        assert theme.current().watch in colours_in(widget), widget.accessibleName()
    asked.command("Details").press(window.stack.views["raw"])
    assert [each.cursor.selectedText() for each in window.stack.raw.extraSelections()] == ["Priya"]
    assert "After “You are”:  Priya" in words(window.next_token.watch)
    assert "rank 1" in words(window.next_token.watch)


def test_the_curve_answers_a_drag_at_once_and_leaves_the_cache_pane_alone(asked):
    window = asked.window
    cells = asked.command("Details").window.cache.grid.cells
    recall = watch(asked, "Priya").window.budget.recall
    assert window.cache.grid.cells == cells
    assert "4 points, all measured" in words(recall) and "If it had never been said: 1 in" in words(
        recall
    )
    requests, span = asked.state.requests, curve_at(asked.display).spans[1]
    asked.drag((span.low + span.high) // 2, release=False)
    assert "No idea." in words(window.chat.list) and "1 in" in words(window.next_token.watch)
    asked.qtbot.mouseRelease(window.budget.bar, LEFT)
    assert (asked.texts[-1], asked.state.requests) == ("No idea.", requests)
    asked.click(recall, "Clear the fact")
    assert "Probability" not in words(recall)


def test_points_that_are_not_measured_look_so(asked):
    watch(asked, "Priya").command("Details").command("Pause the recall curve").say(
        "What was my name?"
    )
    recall = measured(asked).window.budget.recall
    assert "1 of 5" in words(recall) and "after “You are”" in words(recall)
    tips = [hit.tip for hit in recall.sketch.hits]
    assert sum("not measured yet" in tip for tip in tips) == 4
    assert "all measured" in words(measured(asked.click(recall, "Resume")).window.budget.recall)


def test_the_stem_is_shown_and_can_be_edited(asked):
    dialog = watch(asked, "Priya").click(asked.window.next_token.watch, "named fact").dialog()
    assert dialog.stem.text() == "You are"
    dialog.stem.setText("<b>It</b> is")
    measured(asked.press(dialog.confirm))
    assert "after “<b>It</b> is”" in words(asked.window.budget.recall)


def test_one_click_says_what_a_reply_rests_on_and_another_ranks_the_blocks(asked):
    board, pane = asked.window.board, asked.window.board.named["why"]
    measured(asked.command("Why?"))
    assert "It rests on turn 1." in all_words(pane) and "without that: “No idea.”" in all_words(
        pane
    )
    assert not asked.window.findChildren(FactDialog) and not pane.ranking.isVisible()
    measured(asked.press(pane.how).press(pane.ranking))
    assert board.causes.isVisible() and not board.named["cache"].isVisible()
    assert "My name is Priya." in board.causes.ranking.words()[:2]
    assert heat_map_at(asked.display).darkest == [0, 1]


def test_every_reply_has_its_own_link(asked):
    pane = asked.window.board.named["why"]
    measured(asked.click(asked.window.chat.list, "Why?", -2))
    assert asked.display.turn == 2 and "This reply uses nothing said earlier." in all_words(pane)


def test_the_remedy_works_by_keyboard_and_a_screen_reader_hears_the_verdict(asked):
    pane = asked.window.board.named["why"]
    measured(asked.drag(0).idle().drag(asked.display.floor + 45).idle())
    measured(asked.command("Why?"))
    face = QAccessible.queryAccessibleInterface(pane)
    assert (face.role(), face.text(QAccessible.Text.Name)) == (QAccessible.Role.Grouping, "Why?")
    assert face.text(QAccessible.Text.Value).startswith("Turn 1 was dropped.")
    buttons = filter(QPushButton.isVisible, pane.findChildren(QPushButton))
    controls = [button.text() for button in buttons if button.property("look") != "link"]
    assert sorted(controls) == ["Pin turn 1"]
    asked.qtbot.keyClick(pane.remedy, Qt.Key.Key_Space)
    assert asked.idle().texts[-1] == "You are Priya."


def test_a_fact_is_named_as_the_second_step_and_stays_text(app):
    pane = app.window.board.named["why"]
    measured(app.say("Hello").command("Why?"))
    assert "This reply uses nothing said earlier." in all_words(pane)
    dialog = app.press(pane.name_fact).dialog(FactDialog)
    dialog.fact.setText("<b>Lima")
    measured(app.press(dialog.confirm))
    assert "Never said." in all_words(pane) and pane.sentence.text().startswith("“<b>Lima”")
    assert pane.sentence.sketch.words == [pane.sentence.text()]


def test_the_verdict_appears_where_only_the_chat_is_shown(asked):
    board, pane = asked.window.board, asked.window.board.named["why"]
    board.show_only({"chat"})
    assert not pane.isVisible()
    assert measured(asked.command("Why?")).until(pane.isVisible)
    assert asked.press(pane.dismiss).until(pane.isHidden)


def test_attention_shades_the_tokens_and_finds_the_fact_s_head(asked):
    pane = asked.window.board.attention
    measured(watch(asked, "Priya").command("Details").press(asked.window.next_token.attention))
    assert heat_map_at(asked.display).tokens[0] == 1 and "The first token gets" in pane.first.text()
    asked.press(pane.find_head).press(pane.hide_first)
    assert asked.state.why.head == (1, 2) and heat_map_at(asked.display).tokens[0] == 0
    assert heat_map_at(asked.display).darkest[0] == 0
    asked.qtbot.keyClick(pane.map, Qt.Key.Key_Left)
    assert asked.state.why.head == (0, 2)
    asked.click(pane.map, "Layer 2, head 1")
    assert asked.state.why.head == (1, 0)
    assert asked.press(pane.dismiss).window.next_token.isVisible()


def test_a_message_goes_ahead_of_the_curve_on_the_real_model(launch, model_path):
    app = launch(str(model_path), open_llama, adjust=lambda s: replace(s, max_tokens=12)).idle()
    app.say("The door code is 4821.", "What is the door code number?")
    app.window.dispatch(Watch("4821", "The door code is"))
    app.until(lambda: curve_at(app.display).here)
    held = app.state.engine.cells
    app.say("Thanks.")
    assert app.display.call.cache.reused >= held - 1  # the chat's cache was left as it was
    curve = curve_at(measured(app).display)
    assert curve.points[-1].score.p > 100 * max(curve.points[0].score.p, curve.untold.p)
