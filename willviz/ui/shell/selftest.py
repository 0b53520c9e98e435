"""Opens the real window, runs a real turn, and checks that the panes agree with it."""

import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.why import ShowAttention
from willviz.app.state import State
from willviz.app.view.hints import INTRODUCTION, QUESTION
from willviz.app.why.scheduler import attention_key
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.escapes import harmless
from willviz.lessons.format import library
from willviz.storage import paths
from willviz.storage.files import write_atomically
from willviz.ui.experiments.dialog import open_experiments
from willviz.ui.shell.application import open_window
from willviz.ui.shell.launch import Launch
from willviz.ui.shell.window import Window
from willviz.ui.widgets.controls import png
from willviz.why.findings import Attention, Failed

_PATIENCE_SECONDS = 600


def run(model: str | None, screenshot: Path | None) -> int:
    # The user's own chats and settings stay out of it; their models don't.
    os.environ["WILLVIZ_MODELS"] = str(paths.models())
    with tempfile.TemporaryDirectory() as home:
        os.environ["WILLVIZ_HOME"] = home
        window = open_window(Launch(model=model, adjust=lambda s: replace(s, max_tokens=32)))
        try:
            results = list(_checks(window))
            if screenshot:
                write_atomically(screenshot, png(window))
            results += _checks_of_parts(window)
        finally:
            window.close()
    for claim, holds in results:
        line = f"{'ok    ' if holds else 'FAILED'} {harmless(claim)}"
        print(line, file=sys.stdout if holds else sys.stderr)
    return 0 if all(holds for _, holds in results) else 1


def _wait(window: Window, what: str, done: Callable[[State], object]) -> None:
    deadline, loop = time.monotonic() + _PATIENCE_SECONDS, QEventLoop()
    while True:
        QTimer.singleShot(30, loop.quit)
        loop.exec()
        state = window.display.state
        if state.engine.status in ("missing", "failed"):
            raise Refusal(state.engine.problem)
        if done(state):
            return
        if time.monotonic() > deadline or not window.isVisible():
            raise Refusal(f"The self-test gave up waiting for {what}.")


def _answer(window: Window) -> Call:
    _wait(window, "a reply", lambda state: not state.pending)
    if window.display.call is None:
        notice = window.display.state.notice
        raise Refusal(notice.text if notice else "The model gave no reply.")
    return window.display.call


def _say(window: Window, text: str) -> Call:
    window.composer.box.setPlainText(text)
    window.composer.send.click()
    return _answer(window)


def _is_drawn(widget: QWidget) -> bool:
    image = widget.grab().toImage()
    points = ((x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3))
    return len({image.pixel(x, y) for x, y in points}) > 2


def _checks(window: Window) -> Iterator[tuple[str, bool]]:
    _wait(window, "the model", lambda state: state.counted_by)
    first = _say(window, INTRODUCTION)
    yield (
        f"{first.model.name} on {first.model.backend} wrote {len(first.steps)} tokens",
        bool(first.steps),
    )
    windows = sum(widget.isVisible() for widget in QApplication.topLevelWidgets())
    yield "one window and one engine run", windows == len(multiprocessing.active_children()) == 1
    call = _say(window, QUESTION)
    cells = window.cache.grid.cells
    total = len(call.ids)
    yield "the chat shows the question", QUESTION in window.chat.list.words()
    yield (
        "the stack counts the ids",
        f"{len(call.prompt.ids):,} tokens" in window.stack.summary.text(),
    )
    needed = len(call.prompt.ids) + call.settings.reserve
    yield "the budget's sum adds up", f"= {needed:,} of" in " ".join(window.budget.sum.words())
    yield "the cache has a cell for each token", cells is not None and cells.held == total
    shares = [
        float(word.strip("<>%"))
        for word in window.next_token.bars.words()
        if word[1:] and word.endswith("%") and word.strip("<>")[0].isdigit()
    ]
    yield "the odds, and the chances, each add up to 100%", abs(sum(shares) - 200) < 3  # rounded
    window.dispatch(Drag(0))
    yield "dragging the budget drops the first turn at once", window.display.dropped == [0, 1]
    window.dispatch(Release())
    cut = _answer(window)
    yield "the question is asked again without it", INTRODUCTION not in cut.prompt.text
    yield "the two answers stand side by side", window.display.beside is not None
    drawn: tuple[QWidget, ...] = (
        window.chat.list,
        window.stack.list,
        window.next_token.plot,
        window.cache.grid,
        window.budget.bar,
    )
    yield "every pane is drawn", all(map(_is_drawn, drawn))


def _checks_of_parts(window: Window) -> Iterator[tuple[str, bool]]:
    """What is loaded only on demand, and so could be missing from an installer unnoticed."""
    lessons = [lesson for lesson in library.lessons() if lesson.has_acts_of_its_own]
    yield (
        f"{len(lessons)} lessons are here, each with its recording",
        bool(lessons) and all(library.recording_path(lesson).is_file() for lesson in lessons),
    )
    experiments = open_experiments(window, window.workspace, window.files.suggest)
    yield "an experiment's plot is drawn", _is_drawn(experiments.figure.chart)
    experiments.close()
    window.dispatch(ShowAttention(True))
    _wait(window, "attention", lambda _: _finding(window) is not None)
    if isinstance(found := _finding(window), Attention):
        sums = found.weights.sum(axis=-1)
        yield "each head's attention adds up to 100%", bool(abs(sums - 1).max() < 0.01)
    else:  # a model whose cache isn't plain may have none to read
        info = window.display.state.engine.info
        yield "attention is read, or this model has none", info is not None and not info.shape


def _finding(window: Window) -> Attention | Failed | None:
    finding = window.display.state.why.findings.get(attention_key(window.display))
    return finding if isinstance(finding, Attention | Failed) else None
