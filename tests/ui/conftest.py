import pytest

from tests.fakes import SHORT_SYSTEM, open_fake


@pytest.fixture
def launch(qtbot, monkeypatch):
    """Opens real windows, each with a real child process."""
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication
    from shiboken6 import isValid

    from tests.ui.driver import Driver
    from willviz.ui.shell.application import open_window
    from willviz.ui.shell.launch import Launch

    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)

    windows = []

    def open_one(model="Fake", opener=open_fake, **options):
        if opener is open_fake:
            monkeypatch.setattr("willviz.app.services.autosave.SYSTEM_PROMPT", SHORT_SYSTEM)
        window = open_window(Launch(model=model, **options), opener)
        windows.append(window)
        if window.isVisible():
            # On a small screen it opens maximized, and that would undo a resize that came too soon.
            qtbot.waitExposed(window)
            QApplication.processEvents()
            window.showNormal()
            QApplication.processEvents()
            window.activateWindow()
        window.resize(1280, 720)
        QApplication.processEvents()
        assert window.width() == 1280
        return Driver(qtbot, window)

    yield open_one
    for window in filter(isValid, windows):  # one that closes beside another deletes itself
        _ = window.close() or window.close() or window.close()  # it may object twice
        window.deleteLater()


@pytest.fixture
def app(launch):
    return launch().idle()


@pytest.fixture
def told(app):
    app.say("My name is Priya.").press(app.window.turns.grow).idle()
    return app.say("What is my name?")
