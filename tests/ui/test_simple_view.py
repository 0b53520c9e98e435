import re
import sys

from PySide6.QtCore import QEvent, Qt, QTimeLine
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
    QWidget,
)

from tests.ui.driver import LEFT, all_words
from tests.ui.test_panes import colours_in
from tests.ui.test_why import measured
from willviz.app.actions.why import Watch
from willviz.app.pane_registry import default_panes, target_panes
from willviz.app.why.report import report_at
from willviz.lessons.format import library
from willviz.storage import glossary, preferences
from willviz.ui.drawing import theme
from willviz.ui.panes.blocks.row_list import RowList
from willviz.ui.widgets.canvas import Canvas
from willviz.ui.widgets.sentence import Definition, Sentence


def test_details_and_motion_outlast_the_chat_a_lesson_and_the_window(app, launch):
    def choices(driver):
        return driver.state.details, driver.state.motion

    assert choices(app) == (False, True)
    app.command("Details").command("Motion").command("New chat").idle()
    assert choices(app) == (True, False)
    app.until(lambda: preferences.load().details and not preferences.load().motion)
    assert choices(launch().idle()) == (True, False)
    app.window.lesson_mode.begin(library.find(1))
    assert choices(app.at()) == (True, False)


CONTROLS = (QAbstractButton, QAbstractSlider, QPlainTextEdit, QLineEdit, QComboBox)


def controls(window):
    """Links and scroll bars belong to the text that they are in."""
    return [
        each.accessibleName() or each.text()
        for each in window.findChildren(QWidget)
        if isinstance(each, CONTROLS) and each.isVisible()
        if not isinstance(each, QScrollBar) and each.property("look") != "link"
    ]


def links(window):
    """Every link and fold that is drawn in view, but for the glossary's dotted words."""
    shown = [each for each in window.findChildren(QWidget) if each.isVisible()]
    sketches = [s for each in shown if isinstance(each, RowList) for _, s in each.placed()]
    sketches += [e.sketch for e in shown if isinstance(e, Canvas) and not isinstance(e, Sentence)]
    buttons = [each.text() for each in shown if each.property("look") == "link"]
    return buttons + [hit.name for sketch in sketches for hit in sketch.links]


def test_after_a_drag_and_why_there_are_at_most_20_controls_of_every_kind(app):
    window = app.window
    app.say("Hello.", "My name is Priya.").press(window.turns.grow).idle().say("What is my name?")
    app.drag(app.display.prompt.tokens - 200).idle().click(window.chat.list, "Why?", -1)
    app.until(lambda: report_at(app.display).status == "done")
    every = [*controls(window), *links(window), *(a.text() for a in window.menus.actions())]
    assert report_at(app.display).title == "Turn 2 was dropped." and len(every) <= 20, every
    assert all(pane.isVisible() for pane in (window.stack, window.budget, window.cache))
    app.click(window.chat.list, "More ▾")
    offered = [action.text() for action in app.dialog(QMenu).actions()]
    assert offered == ["Regenerate", "Write its first words…", "Edit…", "Show the next answer"]


def test_at_most_15_controls_show_and_each_pane_has_a_sentence(app):
    window = app.window
    for step in (
        lambda: app,
        lambda: app.say("My name is Priya."),
        lambda: app.press(window.turns.grow).idle().say("What is my name?"),
        lambda: app.drag(600).idle(),
        lambda: app.command("Why?"),
        lambda: app.command("All: every note, in every prompt"),
    ):
        measured(step())
        assert len(controls(window)) <= 15, controls(window)
        for pane in (window.stack, window.budget, window.cache, window.next_token):
            assert pane.caption.isVisible() and pane.caption.text().endswith(".")
        assert not re.search(r"<\|im_|greedy|layers ×|\bodds\b", all_words(window), re.I)
    words = all_words(app.press(window.chat.back).press(window.top_bar.details).window)
    for detail in ("<|im_start|>", "greedy", "layers ×", "Keep prefix", "Attention", "Turns"):
        assert detail in words


def test_the_ways_in_say_where_the_user_is(app):
    bar = app.say("Hello").window.top_bar
    app.press(bar.lessons).dialog().reject()
    assert (bar.lessons.isChecked(), bar.explore.isChecked()) == (False, True)
    app.window.lesson_mode.begin(library.find(1), mode="recorded")
    assert app.at().window.top_bar.lessons.isChecked()
    app.press(bar.explore).until(lambda: bar.explore.isChecked() and app.texts == ["Hello", "OK."])


def test_one_menu_holds_what_the_app_sends_and_names_it(app):
    bar, menu = app.window.top_bar, app.window.menus.sends
    app.press(bar.sends)
    tools = app.menu_item("Tools")
    app.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(tools).center())
    assert app.idle().state.settings.tools
    assert bar.sends.text() == "What the app sends: history + tools ▾"
    assert app.command("Send history").idle() and "the last message + tools" in bar.sends.text()


def test_every_pane_and_target_of_the_first_release_is_shown_when_pointed_at(app):
    board, pointer = app.say("Hello").window.board, app.pointer
    released = """chat stack next_token cache budget recall memory turns message_box wipe_button
        slider grow_button history_switch system_button tools_switch scratchpad_switch memory_menu
        policy_menu model_button"""
    usual = controls(app.window)
    for name in released.split():
        pane = target_panes()[name] or "chat"
        for panes in ({pane}, {pane, *default_panes()}):
            board.show_only(panes)
            pointer.point_at(name)
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            target = pointer.target
            assert target and target.isVisible() and min(target.size().toTuple()) > 15, name
    pointer.point_at("")
    assert controls(app.window) == usual


def test_the_blocks_cross_the_band_on_send_and_then_it_rests(app):
    band, colours = app.say("Hello").window.board.band, theme.current()
    assert band.text == "sent"
    app.send("slowly").until(lambda: len(band.blocks) == 4)
    assert band.blocks == [colours.system, colours.user, colours.assistant, colours.user]
    assert band.text == "sent again"
    app.until(lambda: app.display.steps).command("Stop").idle()
    assert band.blocks == [colours.assistant]
    app.until(lambda: band.motion.state() == QTimeLine.State.NotRunning)
    band.blocks = []
    app.command("Motion").command("Send history").say("Again")
    assert (band.blocks, band.text) == ([], "only the last")


def test_a_term_opens_its_definition_by_click_and_by_keyboard(app):
    caption, key = app.window.budget.caption, Qt.Key
    assert caption.terms == ["Context window"]
    app.click(caption, "Context window")
    popup = app.dialog(Definition)
    assert glossary.definitions()["Context window"] in all_words(popup)
    app.qtbot.keyClick(popup, key.Key_Escape)
    app.window.activateWindow()
    caption.setFocus(Qt.FocusReason.TabFocusReason)
    app.until(caption.hasFocus)
    assert theme.current().user in colours_in(caption)
    for each in (key.Key_Return,):
        app.qtbot.keyClick(caption, each)
    assert glossary.definitions()["Context window"] in all_words(app.dialog(Definition))


def test_a_sentence_marks_only_its_own_terms_outside_quotes_and_keeps_markup_as_text(qtbot):
    text = "<b>Role markers</b> & “a token” <a href='x'>returns</a> probabilities, probability."
    text += " You live in memory."
    qtbot.addWidget(sentence := Sentence(text, defines=("Role marker", "Token", "Probability")))
    assert sentence.terms == ["Role marker", "Probability"]
    assert sentence.sketch.words == [text]
    told = QAccessible.queryAccessibleInterface(sentence)
    assert (told.role(), told.text(QAccessible.Text.Name)) == (QAccessible.Role.StaticText, text)


def test_each_chart_has_a_role_a_name_and_a_value(told):
    window, role, says = told.window, QAccessible.Role, QAccessible.Text
    window.dispatch(Watch("Priya"))
    measured(told).command("Details")
    for chart, kind, value in (
        (window.budget.bar, role.Slider, "2048"),
        (window.budget.recall, role.Chart, "turn 1 is dropped"),
        (window.cache.grid, role.Chart, f"{len(told.display.call.ids):,} cells"),
        (window.next_token.bars, role.Chart, "all others"),
        (window.next_token.plot, role.Chart, "“Y” 97%"),
        (window.turns.turns, role.Slider, "9"),
    ):
        found = QAccessible.queryAccessibleInterface(chart)
        assert (found.role(), bool(found.text(says.Name))) == (kind, True)
        slider = found.valueInterface()
        assert value in (str(slider.currentValue()) if slider else found.text(says.Value))


def test_voiceover_is_given_every_named_part_and_what_is_painted(told, monkeypatch):
    role, says = QAccessible.Role, QAccessible.Text
    named = [each for each in told.window.findChildren(QWidget) if each.accessibleName()]
    skipped = (role.Client, role.Border, role.Pane)
    face = QAccessible.queryAccessibleInterface
    assert told.window.stack in named
    silent = [each for each in named if face(each).role() in skipped]
    assert [each.accessibleName() for each in silent if not isinstance(each, QScrollArea)] == []
    monkeypatch.setattr(sys, "platform", "darwin")
    assert "all others" in face(told.window.next_token.bars).text(says.Description)


def test_tab_reaches_every_control_and_shows_where_it_is(app):
    window = app.say("Hello").command("Details").window
    window.activateWindow()
    app.until(QApplication.focusWidget)
    reached = []
    for _ in range(90):
        reached.append(QApplication.focusWidget())
        app.qtbot.keyClick(reached[-1], Qt.Key.Key_Tab)
    bar = window.top_bar
    charts = (window.budget.bar, window.cache.grid, window.next_token.bars, window.turns.turns)
    for control in (bar.explore, bar.sends, bar.details, window.turns.grow, *charts):
        assert control in reached
        window.composer.box.setFocus()
        before = control.grab().toImage()
        control.setFocus(Qt.FocusReason.TabFocusReason)
        assert control.grab().toImage() != before, control
    panes = (window.chat, window.stack, window.next_token, window.budget, window.turns)
    order = [next(at for at, w in enumerate(reached) if pane.isAncestorOf(w)) for pane in panes]
    assert order == sorted(order)
