"""Works a real window from a script, for the self-test, the benchmark and the README's pictures."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEventLoop, QTimer

from willviz.app.state import State
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.ui.shell.window import Window

_PATIENCE_SECONDS = 900


def pause(seconds: float) -> None:
    """Lets the window run."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait(window: Window, done: Callable[[State], object], poll_ms: int = 20) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not done(state := window.workspace.state):
        if state.engine.status in ("missing", "failed"):
            raise Refusal(state.engine.problem)
        if time.monotonic() > deadline or not window.isVisible():
            raise Refusal("The window was closed, or stopped answering.")
        pause(poll_ms / 1000)


def answer(window: Window, poll_ms: int = 100) -> Call:
    """Waits until the reply is finished and shown."""
    wait(window, lambda state: not (state.pending or window.saver.holding), poll_ms)
    if window.display.call is None:
        notice = window.display.state.notice
        raise Refusal(notice.text if notice else "The model gave no reply.")
    return window.display.call


def say(window: Window, text: str) -> Call:
    window.composer.box.setPlainText(text)
    window.composer.send.click()
    return answer(window)
