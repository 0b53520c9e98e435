"""Makes the manual's pictures by working the real window, on the default model.

    xvfb-run --server-args="-screen 0 1920x1200x24" python docs/pictures.py

It takes a few minutes. Nothing is drawn or edited afterwards, and it fails rather than save a
picture in which the model didn't first know the name and then lose it.
"""

import io
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from willviz.app.actions.why import Explain, Watch
from willviz.app.view import hints
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.lessons.format import library
from willviz.storage import paths
from willviz.storage.models import catalog
from willviz.ui.panes.why.pane import WhyPane
from willviz.ui.shell.application import open_window
from willviz.ui.shell.automation import answer, pause, say, wait
from willviz.ui.shell.launch import Launch
from willviz.ui.shell.window import Window
from willviz.ui.widgets.controls import png
from willviz.why.facts import mentions

DOCS = Path(__file__).parent
NAME = "Priya"
LEFT = Qt.MouseButton.LeftButton
FRAME_MS = 60
SLIDE_SECONDS = 5  # a recorded step has played by then
MOST_CLICKS = 12
Frames = list[tuple[Image.Image, int]]  # each with its milliseconds


def picture(widget: QWidget) -> Image.Image:
    return Image.open(io.BytesIO(png(widget))).convert("RGB")


def save(widget: QWidget, name: str) -> None:
    picture(widget).save(DOCS / f"{name}.png", optimize=True)


def expect(window: Window, knows: bool) -> None:
    reply = window.display.call.reply if window.display.call else ""
    if not reply or bool(mentions(reply, NAME)) != knows:
        sys.exit(f"With a budget of {window.display.settings.budget} the model said: {reply}")


def drag(window: Window, budget: int, steps: int) -> Frames:
    """The last frame is of the finished answer: the wait for it is left out."""
    bar, frames = window.budget.bar, []
    start, stop = bar.x_of(bar.value()), bar.x_of(budget)
    QTest.mousePress(bar, LEFT, pos=QPoint(round(start), 20))
    for step in range(1, steps + 1):
        share = step / steps
        here = QPoint(round(start + (stop - start) * share * share * (3 - 2 * share)), 20)
        QTest.mouseMove(bar, here)
        pause(0.1)
        frames.append((picture(window.board), FRAME_MS))
    QTest.mouseRelease(bar, LEFT, pos=here)
    answer(window)
    return [*frames, (picture(window.board), 2600)]


def save_gif(frames: Frames, path: Path) -> None:
    """All frames share one palette, so that each stores only the pixels that changed."""
    samples = [image for image, lasts in frames if lasts > FRAME_MS]
    width, height = samples[0].size
    strip = Image.new("RGB", (width, height * len(samples)))
    for at, image in enumerate(samples):
        strip.paste(image, (0, at * height))
    # The flat fills are pale and alike, so each keeps its own entry. The rest serve text's edges.
    fills = [colour for _, colour in sorted(strip.getcolors(1 << 24), reverse=True)[:95]]
    edges = strip.quantize(160, Image.Quantize.MAXCOVERAGE).getpalette()[: 3 * 160]
    palette = Image.new("P", (1, 1))
    palette.putpalette([*(part for colour in fills for part in colour), *edges])
    first, *rest = (i.quantize(palette=palette, dither=Image.Dither.NONE) for i, _ in frames)
    first.save(path, save_all=True, append_images=rest, duration=[ms for _, ms in frames], loop=0)


def make(window: Window) -> None:
    window.choose_theme("light")
    window.showNormal()
    window.setFixedSize(1366, 768)
    wait(window, lambda state: state.engine.status == "ready" and state.counted_by)
    say(window, hints.INTRODUCTION)
    window.turns.grow.click()
    say(window, hints.QUESTION)
    expect(window, knows=True)
    window.dispatch(Watch(NAME))
    wait(window, lambda _: (curve := curve_at(window.display)) and all(curve.points))
    low = window.display.prompt.tokens * 9 // 10

    usual, board = window.board.shown, window.board
    board.composer.coaching = False
    board.show_only({"chat", "stack", "budget"})
    board.setFixedSize(940, 690)
    pause(0.1)
    frames = [(picture(board), 1600), *drag(window, low, 30)]
    expect(window, knows=False)
    frames += drag(window, window.display.state.ceiling, 18)
    save_gif(frames, DOCS / "slider.gif")

    board.setMinimumSize(0, 0)
    board.setMaximumSize(window.maximumSize())
    board.show_only(usual)
    drag(window, low, 2)
    window.dispatch(Explain())
    wait(window, lambda _: report_at(window.display).status == "done")
    save(window, "screenshot")
    save(board.pane(WhyPane), "why")
    save(window.budget, "curve")


def make_slide(window: Window) -> None:
    """The first step of lesson 4 that drops the name, from its recording."""
    stage = window.stage_launcher.present(library.find("forgetting"), recorded=True)
    stage.showNormal()
    stage.setFixedSize(1280, 720)
    for _ in range(MOST_CLICKS):
        QTest.keyClick(stage, Qt.Key.Key_PageDown)
        pause(SLIDE_SECONDS)
        if f"✕ lacks {NAME}" in stage.words():
            save(stage, "stage")
            return
    sys.exit("No slide showed an answer that lacks the name.")


if __name__ == "__main__":
    os.environ["WILLVIZ_MODELS"] = str(paths.models())
    with tempfile.TemporaryDirectory() as home:
        os.environ["WILLVIZ_HOME"] = home
        opened = open_window(Launch(model=catalog.default()))
        try:
            make(opened)
            make_slide(opened)
        finally:
            opened.close()
