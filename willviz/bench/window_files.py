"""What needs no reply, in the window: opening, saving and exporting a chat, and the lessons."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from willviz.app.actions.options import Notify
from willviz.bench import commands, rig
from willviz.bench.responsiveness import import_chat, written_chat
from willviz.bench.timings import Floor, Timing, timed, timing
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.ui.shell.window import Window

LESSONS = (1, 18)  # the first, and the one with the largest recording


def measure(model: Path, folder: Path, say: Callable[[str], None]) -> Iterator[Timing]:
    with rig.opened(model) as window:
        rig.counted(window)
        for turns in commands.TURNS:
            say(f"Opening, saving and exporting {turns:,} turns…")
            yield from _files(window, model, written_chat(folder, turns), turns)
        say("Opening lessons…")
        for lesson in map(library.find, LESSONS):
            seconds = timed(partial(_open_lesson, window, lesson))
            floor = Floor("painting once", timed(window.repaint))
            yield timing("window", "open a lesson", f"lesson {lesson.number}", seconds, floor)


def _files(window: Window, model: Path, path: Path, turns: int) -> Iterator[Timing]:
    def row(feature: str, work: Callable[[], object], floor: Floor) -> Timing:
        return timing("window", feature, f"{turns:,} turns", timed(work), floor)

    def until_told(begin: Callable[[Path], object], suffix: str) -> Callable[[], None]:
        def work() -> None:
            window.dispatch(Notify(None))
            begin(path.with_name("written").with_suffix(suffix))
            rig.wait(window, lambda state: state.notice, 5)

        return work

    parsing = Floor("parsing", timed(lambda: json.loads(path.read_bytes())))
    tokenizing = commands.tokenizing(model, path)
    yield row("open and count", partial(import_chat, window, path, turns), tokenizing)
    yield row("save", until_told(partial(window.saver.save, overwrite=True), ".willviz"), parsing)
    yield row("export .md", until_told(window.files.export_to, ".md"), parsing)
    yield row("export .html", until_told(window.files.export_to, ".html"), tokenizing)


def _open_lesson(window: Window, lesson: Lesson) -> None:
    window.lesson_mode.begin(lesson, 0, "recorded")
    player = window.lesson_mode.player
    rig.wait(window, lambda _: player.view and not player.view.busy, 5)
    QApplication.processEvents()
