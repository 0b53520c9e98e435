import pytest

from tests.fakes import open_fake


@pytest.fixture
def launch(qtbot):
    """Opens real windows, each with a real child process."""
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    from tests.ui.driver import Driver
    from willviz.ui.shell.application import open_window
    from willviz.ui.shell.launch import Launch

    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)

    def open_one(model="Fake", opener=open_fake, **options):
        window = open_window(Launch(model=model, **options), opener)
        qtbot.addWidget(window)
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

    return open_one


@pytest.fixture
def app(launch):
    return launch().idle()


@pytest.fixture
def told(app):
    app.say("My name is Priya.").press(app.window.turns.grow).idle()
    return app.say("What is my name?")
