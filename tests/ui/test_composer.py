"""The message box, and the hints above it."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QInputMethodEvent, QTextOption
from PySide6.QtWidgets import QApplication

from willviz.app.actions.why import Watch
from willviz.ui.panes.chat.composer import LONGEST_PASTE


def grown(app, told):
    return app.say(told).press(app.window.composer.suggestion).idle()


def test_after_a_right_answer_the_hints_lead_to_the_cut_and_to_why(app):
    composer = app.window.composer
    grown(app, "My name is Omar.").press(composer.suggestion).idle()
    assert composer.note.text().startswith("It read “Omar”. Now drag")
    app.drag(400).idle()
    assert composer.note.text() == "“Omar” was dropped."
    app.press(composer.suggestion).until(
        lambda: app.window.board.named["why"].report.status == "done"
    )


def test_a_miss_is_named_and_one_click_forces_a_start_that_every_cut_keeps(app):
    composer = app.window.composer
    grown(app, "hey, im Omar").say("do you remember who i am?")
    assert "“Omar” was sent, but this small model missed it" in composer.note.text()
    assert "drag" not in composer.note.text()
    app.press(composer.suggestion).idle()
    assert app.display.call.start == "Your name is"
    assert any(word.endswith("Forced “Your name is”") for word in app.window.chat.list.words())
    whole = app.display.call
    app.drag(400).idle()
    assert app.display.dropped and app.display.call.start == "Your name is"
    assert app.display.beside.call is whole
    assert app.drag(2048).idle().display.call is whole
    assert app.command("Regenerate").idle().display.call.start == ""


def test_a_hint_claims_nothing_about_another_question_or_none(app):
    note = app.window.composer.note
    grown(app, "My dog is called Biscuit.")
    assert note.text() == "Now ask about what you told it."
    assert app.say("I like tea.").window.composer.note.text() == ""
    app.say("Why is the sea salty?").window.dispatch(Watch("Biscuit"))
    assert note.text().startswith("If it got that right")


def test_a_watched_fact_that_is_missed_is_named(app):
    grown(app, "My dog is called Biscuit.").say("Who is my pet?").window.dispatch(Watch("Biscuit"))
    assert "“Biscuit” was sent, but" in app.window.composer.note.text()


def test_send_takes_what_an_input_method_is_still_composing(app):
    for committed, composing in (("안녕하세", "요"), ("", "네")):
        event = QInputMethodEvent(composing, [])
        event.setCommitString(committed)
        QApplication.sendEvent(app.window.composer.box, event)
        assert app.press(app.window.composer.send).idle().texts[-2] == committed + composing


def test_one_huge_word_is_wrapped_anywhere_and_a_larger_paste_is_refused(app):
    box, data = app.window.composer.box, QMimeData()
    data.setText("x" * 200_000)
    box.insertFromMimeData(data)
    assert box.wordWrapMode() == QTextOption.WrapMode.WrapAnywhere
    data.setText("y" * (LONGEST_PASTE + 1))
    box.insertFromMimeData(data)
    assert app.idle().state.draft == "x" * 200_000
    assert "500,000" in app.window.notice.text.text()
