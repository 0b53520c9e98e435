"""A real window for the benchmark to drive."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from PySide6.QtCore import QEventLoop, QTimer

from willviz.app.controller import chat_blocks
from willviz.app.state import State
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.settings import Settings
from willviz.formats.documents import Opened
from willviz.ui.shell.application import open_window
from willviz.ui.shell.launch import Launch
from willviz.ui.shell.window import Window
from willviz.worker.engine_start import Opener, open_llama

_PATIENCE_SECONDS = 900
_LOOK_MS = 20


class Spread(TypedDict):
    median: float
    least: float
    most: float


def spread(values: Sequence[float]) -> Spread:
    return {"median": statistics.median(values), "least": min(values), "most": max(values)}


def pause(seconds: float) -> None:
    """Lets the window run."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait(window: Window, done: Callable[[State], object], look_ms: int = _LOOK_MS) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not done(state := window.workspace.state):
        if state.engine.status in ("missing", "failed"):
            raise Refusal(state.engine.problem)
        if time.monotonic() > deadline or not window.isVisible():
            raise Refusal("The benchmark's window was closed, or stopped answering.")
        pause(look_ms / 1000)


def counted(window: Window) -> None:
    def done(state: State) -> bool:
        return bool(state.draft_part) and all(
            b in state.token_counts.parts for b in chat_blocks(state)
        )

    wait(window, lambda state: state.engine.status == "ready" and done(state), 100)


def show(window: Window, history: Sequence[Block], settings: Settings) -> None:
    window.saver.open_document(Opened(Document(Chat().extend(history), settings)))
    counted(window)


def answer(window: Window) -> Call:
    wait(window, lambda state: not state.pending, 100)
    state = window.workspace.state
    if (call := state.chat.nodes[state.chat.head].call) is None:
        raise Refusal(state.notice.text if state.notice else "The model gave no reply.")
    return call


@contextmanager
def opened(model: Path, opener: Opener = open_llama) -> Iterator[Window]:
    window = open_window(Launch(model=str(model)), opener)
    try:
        yield window
    finally:
        window.close()
        window.deleteLater()
        pause(0)
