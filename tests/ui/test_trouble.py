"""Unexpected errors, diagnostics and the desktop."""

import operator
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from willviz import __version__
from willviz.core.errors import Refusal
from willviz.storage import error_log
from willviz.ui.dialogs.trouble import AboutDialog, TroubleDialog
from willviz.ui.shell import desktop, error_handler

SECRET = "My door code is " + "4711x"


def fail(text=SECRET):
    try:
        {}[text]
    except KeyError as error:
        raise ValueError(f"bad {text}") from error


def caught():
    with pytest.raises(ValueError) as raised:
        fail()
    return raised.value


def dialogs(kind=TroubleDialog):
    return [w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible()]


@pytest.mark.parametrize(
    "start",
    [lambda: QTimer.singleShot(0, fail), lambda: threading.Thread(target=fail).start()],
    ids=["slot", "thread"],
)
def test_an_error_is_shown_and_is_logged_without_any_chat_text(app, start, capsys):
    app.say(SECRET)
    with error_handler.reported():
        start()
        app.until(app.window.error_banner.isVisible).press(app.window.error_banner.details)
    (dialog,) = dialogs()
    app.press(dialog.copy)
    for text in (
        dialog.trace.text(),
        error_log.path().read_text(),
        capsys.readouterr().err,
        QApplication.clipboard().text(),
    ):
        assert "ValueError" in text and "after KeyError" in text and " in fail" in text
        assert "4711x" not in text
    assert "budget 2048" in QApplication.clipboard().text()
    app.press(dialog.leave)
    assert not dialogs()
    assert "Go on" in app.say("Go on").texts


def test_an_error_that_repeats_is_shown_and_logged_once(app):
    note = app.window.error_banner
    with error_handler.reported():
        for _ in range(2):
            QTimer.singleShot(0, fail)
        app.until(note.isVisible).press(note.dismiss)
        QTimer.singleShot(0, fail)
        app.qtbot.wait(50)
    assert note.isHidden() and len(error_log.latest(9)) == 1


@pytest.mark.xcb
def test_an_error_takes_no_key_from_the_message_box(app):
    with error_handler.reported():
        app.keys("W")
        QTimer.singleShot(0, fail)
        app.until(app.window.error_banner.isVisible).keys("hat is my name?")
    assert not dialogs() and app.window.composer.box.text() == "What is my name?"


def test_an_error_before_there_is_a_window_is_shown_and_ends_the_program(qapp):
    said = []
    QTimer.singleShot(0, lambda: (said.append(dialogs()[0].leave.text()), dialogs()[0].accept()))
    with pytest.raises(SystemExit, match="1"), error_handler.reported():
        fail()
    assert said == ["Close"] and error_log.latest(1)
    with pytest.raises(Refusal), error_handler.reported():
        raise Refusal("An expected one passes through.")


def test_an_error_in_the_engines_process_is_shown_and_logged_too(launch):
    with error_handler.reported():
        app = launch(opener=operator.itemgetter(0))
        app.until(app.window.error_banner.isVisible).press(app.window.error_banner.details)
    (dialog,) = dialogs()
    assert "TypeError\n  willviz.worker.engine_start" in dialog.trace.text()
    assert dialog.trace.text() in error_log.path().read_text()
    dialog.accept()


def test_the_log_stays_small_and_a_refusing_disk_is_survived(home):
    error_log.record(caught())
    error_log.path().write_text("x" * 300_000)
    assert error_log.write(caught()).logged and error_log.path().stat().st_size < 1000
    error_log.path().unlink()
    error_log.path().mkdir()
    assert not error_log.write(caught()).logged and error_log.latest(3) == []


def test_help_copies_diagnostics_with_no_chat_and_no_path(app, home):
    app.say(SECRET).command("Copy diagnostics")
    text = QApplication.clipboard().text()
    assert f"willviz: {__version__}" in text and "Runs on: CPU" in text and "budget 2048" in text
    assert "4711x" not in text and str(home) not in text
    app.command("About willviz")
    (about,) = dialogs(AboutDialog)
    assert about.page.text() == text
    about.accept()


def test_a_file_from_the_finder_opens(app, qapp, tmp_path):
    path = tmp_path / "chat.json"
    path.write_text('[{"role": "user", "content": "From the Finder"}]')
    desktop.join(app.window, app.window.files.open, "darwin")
    qapp.sendEvent(qapp, QFileOpenEvent(str(path)))
    app.until(lambda: app.texts == ["From the Finder"])
    qapp.removeEventFilter(app.window.findChild(desktop.FileOpener))
