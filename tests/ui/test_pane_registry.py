"""A new pane is its own folder and one line."""

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from tests.ui.driver import all_words
from tests.ui.test_lessons import OWN
from willviz.app.pane_registry import PANES, PaneSpec, target_panes
from willviz.core.errors import Refusal
from willviz.lessons.format import library
from willviz.ui import panes

SOURCE = """
from willviz.app.actions.conversation import Undo
from willviz.ui.panes.pane import Pane
from willviz.ui.widgets.controls import button


class TallyPane(Pane):
    def __init__(self, context):
        super().__init__("Tally", "How many blocks the chat has.", context.dispatch)
        self.undo = button("Undo", lambda: self.dispatch(Undo()))
        self.body.addWidget(self.undo)
        self.targets = {"tally_undo": self.undo}

    def show_display(self, display):
        self.summary.say(f"{len(display.chat.history)} blocks")
"""
LINE = PaneSpec("tally", "tally.pane:TallyPane", "centre", targets=("tally_undo",))


@pytest.fixture
def lesson_file(tmp_path):
    path = tmp_path / "tally.toml"
    path.write_text(OWN.replace('"cache"', '"tally"').replace("wipe_button", "tally_undo"))
    return path


@pytest.fixture
def registered(tmp_path, monkeypatch):
    (tmp_path / "tally").mkdir()
    (tmp_path / "tally" / "pane.py").write_text(SOURCE)
    monkeypatch.setattr(panes, "__path__", [*panes.__path__, str(tmp_path)])
    PANES.append(LINE)
    yield
    PANES.remove(LINE)


def test_a_new_pane_reaches_the_board_menu_lessons_and_stage(registered, launch, lesson_file):
    app = launch().idle().say("Hello")
    window, pane = app.window, app.window.board.named["tally"]
    assert pane.isVisible() and pane.summary.text() == "2 blocks"
    export = next(menu for menu in window.menus.findChildren(QMenu) if menu.title() == "Export")
    assert "Save “Tally” as a figure…" in [action.text() for action in export.actions()]
    assert set(window.lesson_mode.pointer.targets) == set(target_panes())

    window.lesson_mode.begin(lesson := library.find(lesson_file))
    assert app.at("act").pointed_at is pane.undo and window.board.shown == {"chat", "tally"}

    window.stage_launcher.present(lesson)
    stage = app.stage.at("act").key(Qt.Key.Key_7)
    assert stage.window.board.shown == {"tally"} and stage.window.board.isVisible()
    assert "memory, tally" in all_words(stage.key(Qt.Key.Key_H).window.keys)


def test_a_lesson_cannot_name_a_pane_that_is_not_registered(lesson_file):
    with pytest.raises(Refusal, match=r"panes should be 'chat', .* or 'turns'"):
        library.find(lesson_file)


def test_lessons_are_checked_without_qt():
    code = "import sys, willviz.lessons.format.library as l; l.find(1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "willviz.lessons.format.lesson" in loaded and "PySide6" not in loaded
