"""Opens the real window, runs a real turn, and checks that the panes agree with it."""

import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication, QWidget

from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.why import ShowAttention
from willviz.app.view.hints import INTRODUCTION, QUESTION
from willviz.app.why.scheduler import attention_key
from willviz.core.escapes import harmless
from willviz.formats import attachments
from willviz.lessons.format import library
from willviz.lessons.maker.make import Maker
from willviz.lessons.maker.material import material_in
from willviz.server.config import ServerConfig
from willviz.server.plain_client import stream
from willviz.storage import paths
from willviz.storage.languages import shelf
from willviz.storage.writing import write_atomically
from willviz.ui.dialogs.manual import ManualDialog
from willviz.ui.experiments.dialog import open_experiments
from willviz.ui.figures import layouts
from willviz.ui.shell.application import open_window
from willviz.ui.shell.automation import answer, say, wait
from willviz.ui.shell.launch import Launch
from willviz.ui.shell.window import Window
from willviz.ui.widgets.controls import png
from willviz.why.findings import Attention, Failed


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
            results += _checks_of_the_server(window)
        finally:
            window.close()
    for claim, holds in results:
        line = f"{'ok    ' if holds else 'FAILED'} {harmless(claim)}"
        print(line, file=sys.stdout if holds else sys.stderr)
    return 0 if all(holds for _, holds in results) else 1


def _is_drawn(widget: QWidget) -> bool:
    image = widget.grab().toImage()
    points = ((x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3))
    return len({image.pixel(x, y) for x, y in points}) > 2


def _checks(window: Window) -> Iterator[tuple[str, bool]]:
    wait(window, lambda state: state.counted_by)
    first = say(window, INTRODUCTION)
    model, written = first.model, len(first.steps)
    yield f"{model.name} on {model.backend} wrote {written} tokens", written > 0
    windows = sum(widget.isVisible() for widget in QApplication.topLevelWidgets())
    yield "one window and one engine run", windows == len(psutil.Process().children()) == 1
    call = say(window, QUESTION)
    cells = window.cache.grid.cells
    total = len(call.ids)
    yield "the chat shows the question", QUESTION in window.chat.list.words()
    summary = window.stack.summary.text()
    yield "the stack counts the ids", f"{len(call.prompt.ids):,} tokens" in summary
    needed = len(call.prompt.ids) + call.settings.reserve
    yield "the budget's sum adds up", f"= {needed:,} of" in window.budget.sum.text()
    yield "the cache has a cell for each token", cells is not None and cells.held == total
    shares = [
        float(word.strip("<>%"))
        for word in window.next_token.bars.words()
        if word[1:] and word.endswith("%") and word.strip("<>")[0].isdigit()
    ]
    yield "the probabilities add up to 100%", abs(sum(shares) - 100) < 3  # each is rounded
    window.dispatch(Drag(0))
    yield "dragging the budget drops the first turn at once", window.display.dropped == [0, 1]
    window.dispatch(Release())
    cut = answer(window)
    yield "the question is asked again without it", INTRODUCTION not in cut.prompt.text
    yield "the two answers stand side by side", window.display.beside is not None
    drawn = window.chat.list, window.stack.list, window.next_token.plot, window.cache.grid
    yield "every pane is drawn", all(map(_is_drawn, drawn)) and _is_drawn(window.budget.bar)


def _checks_of_parts(window: Window) -> Iterator[tuple[str, bool]]:
    """What is loaded only on demand, and so could be missing from an installer unnoticed."""
    lessons = [lesson for lesson in library.lessons() if lesson.has_acts_of_its_own]
    whole = bool(lessons) and all(library.recording_path(each).is_file() for each in lessons)
    yield f"{len(lessons)} lessons are here, each with its recording", whole
    others = [shelf.load(code) for code in shelf.codes()[1:]]
    whole = all(each.numerals and not each.faults for each in others)
    yield f"{len(others)} other languages are here, each with its way to write numbers", whole
    manual = ManualDialog(window)
    manual.show_page("learners/window.md")
    yield "the manual is here", "budget" in manual.text.toPlainText()
    manual.deleteLater()
    experiments = open_experiments(window, window.workspace, window.files.suggest)
    yield "an experiment's plot is drawn", _is_drawn(experiments.figure.chart)
    experiments.close()
    figure = layouts.of_pane(window.board, window.stack, window.display)
    yield "a figure is drawn as SVG and PDF", b"<text" in figure.svg() and b"/Font" in figure.pdf()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "figure.pdf")).write_bytes(figure.pdf())
        yield "a PDF's text is read", "total" in attachments.read(path).attachment.text
    draft = Maker(replace(material_in(window.display.state), live=None)).draft()
    yield "the chat can be written as a lesson", "[[step]]" in draft.toml()
    window.dispatch(ShowAttention(True))
    wait(window, lambda _: _finding(window) is not None)
    if isinstance(found := _finding(window), Attention):
        sums = found.weights.sum(axis=-1)
        yield "each head's attention adds up to 100%", bool(abs(sums - 1).max() < 0.01)
    else:  # a model whose cache isn't plain may have none to read
        info = window.display.state.engine.info
        yield "attention is read, or this model has none", info is not None and not info.shape


def _checks_of_the_server(window: Window) -> Iterator[tuple[str, bool]]:
    """The schema has the request load the grammar's library too."""
    window.dispatch(ShowAttention(False))
    window.server.configure(ServerConfig(port=0))
    window.server.start()
    assert window.server.listener
    shape = {"type": "json_schema", "json_schema": {"schema": {"enum": ["yes", "no"]}}}
    body = {"messages": [{"role": "user", "content": "Is ice cold?"}], "response_format": shape}
    *chunks, _ = stream(window.server.listener.url, body)
    reply = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
    yield f"the server answered {reply}, which fits its schema", reply in ('"yes"', '"no"')
    wait(window, lambda _: window.server.shown and not window.server.shown.running)
    yield "the window shows that call", answer(window).reply == reply


def _finding(window: Window) -> Attention | Failed | None:
    finding = window.display.state.why.findings.get(attention_key(window.display))
    return finding if isinstance(finding, Attention | Failed) else None
