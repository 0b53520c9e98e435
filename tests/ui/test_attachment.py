"""Attaching a document in the window."""

from dataclasses import replace

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog

from tests.app.documents import GUIDE, PARAGRAPHS
from tests.pdfs import pdf
from tests.ui.driver import all_words
from willviz.app.actions.attachment import Attach
from willviz.app.actions.options import Notify, ShowDetails
from willviz.app.state import Notice
from willviz.core.prompt.source import Added, Section
from willviz.ui.dialogs.editor import Editor
from willviz.ui.dialogs.transcript import TranscriptDialog


def drop(app, path, on):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    point = QPointF(on.mapTo(app.window, on.rect().center()))
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(point, Qt.DropAction.CopyAction, data, *buttons))
    return app


def attached(app):
    return app.until(lambda: app.state.settings.attachment).idle().state.settings.attachment


def test_from_the_menu_to_passages_to_a_note_that_outlasts_it(app, tmp_path):
    card = app.window.chat.attached
    assert not card.isVisible()
    (path := tmp_path / "guide.pdf").write_bytes(pdf(*PARAGRAPHS * 9))
    dialog = app.command("Attach a document…").dialog(QFileDialog)
    dialog.fileSelected.emit(str(path))
    dialog.close()
    assert attached(app).name == "guide.pdf"
    assert "doesn't fit beside the whole document" in all_words(app.window)
    app.press(card.switch).idle().say("What is my name?")
    assert "Ada" in app.texts[-1] and "the model gets 3 of 27" in all_words(app.window)

    [(_, save_as_note)] = app.window.stack.commands(Added(Section.PASSAGE, 25))
    save_as_note()
    editor = app.dialog(Editor)
    app.press(editor.confirm).until(lambda: app.state.notes)
    app.press(card.remove).until(lambda: not card.isVisible())
    assert [note.text for note in app.state.notes] == [PARAGRAPHS[1]]


def test_a_dropped_text_is_attached_on_the_message_box_and_asked_about_elsewhere(app, tmp_path):
    (path := tmp_path / "guide.md").write_text(GUIDE.text)
    assert attached(drop(app, path, app.window.composer.box)) == GUIDE
    app.command("Remove it").until(lambda: not app.state.settings.attachment)
    app.press(drop(app, path, app.window.stack).dialog(TranscriptDialog).attach)
    assert attached(app) == GUIDE


def test_a_refused_or_cancelled_file_leaves_the_chat_as_it_was(app, tmp_path):
    (path := tmp_path / "scan.pdf").write_bytes(pdf(None))
    drop(app.say("Say one"), path, app.window.stack).until(lambda: app.state.notice)
    assert "probably a scan" in app.state.notice.text
    path.write_bytes(pdf("Text."))
    drop(app, path, app.window.stack)
    app.window.files.reading.cancel()
    assert app.idle().texts == ["Say one", "one"] and not app.state.settings.attachment


def test_a_long_notice_above_the_card_scrolls_and_a_short_one_is_whole(app):
    words, label = app.window.notice.words, app.window.notice.text
    bar, dispatch = words.verticalScrollBar(), app.controller.dispatch
    dispatch(Attach(GUIDE))
    dispatch(ShowDetails(True))
    for repeats, scrolls in ((25, True), (3, False)):
        dispatch(Notify(Notice("It can't be attached. " * repeats, True)))
        app.idle().until(lambda scrolls=scrolls: bar.isEnabled() == scrolls)
        app.until(lambda: label.height() >= label.heightForWidth(label.width()))
        assert words.viewport().height() + bar.maximum() >= label.height()


def test_a_document_that_overflows_says_that_nothing_is_sent(app):
    app.say("Say one").controller.dispatch(Attach(replace(GUIDE, text=GUIDE.text * 12)))
    assert app.idle().display.dropped and app.display.too_long
    assert "none of it goes to the model" in all_words(app.window.stack)
