"""From starting Python to a lesson that can be clicked, beside an empty window."""

import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

from willviz.bench.rig import spread
from willviz.core.errors import Refusal

_ROUNDS = 7
_EMPTY = """
import pyqtgraph
from PySide6.QtWidgets import QApplication
app = QApplication([])
window = pyqtgraph.PlotWidget()
window.resize(1366, 768)
window.show()
while not window.windowHandle().isExposed():
    app.processEvents()
"""
_FIRST_LAUNCH = """
import willviz.cli.root
from willviz.ui.shell import launch, start
start.load_qt()
from willviz.ui.shell import application, error_handler, window_language
from PySide6.QtCore import QEventLoop
app = application.application()
window_language.adopt(None)
window = application.open_window(launch.Launch())
while not (window.lesson and window.display.state.engine.status == "ready"):
    app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
"""
_THEN = """
app.processEvents()
window.repaint()
print(flush=True)
window.close()
"""


def measure(folder: Path) -> dict[str, Any] | None:
    """None in an installer, which has no Python to start an empty window with."""
    if getattr(sys, "frozen", False):
        return None
    empty, lesson = [], []
    for number in range(_ROUNDS + 1):
        empty.append(_seconds(_EMPTY, folder / "home"))
        lesson.append(_seconds(_FIRST_LAUNCH, folder / f"home {number}"))
    del empty[0], lesson[0]  # they compiled the modules, as installing does
    ratios = [ours / theirs for ours, theirs in zip(lesson, empty, strict=True)]
    return {"ratio": spread(ratios), "lesson_s": spread(lesson), "empty_s": spread(empty)}


def _seconds(program: str, home: Path) -> float:
    environment = {**os.environ, "WILLVIZ_HOME": str(home), "WILLVIZ_MODELS": str(home / "models")}
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.parent / "code")}
    command, began = [sys.executable, "-c", program + _THEN], perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout
        shown, seconds = process.stdout.readline(), perf_counter() - began
    if not shown:
        raise Refusal("A window that the benchmark started didn't open.")
    return seconds
