"""The manual's keyboard shortcuts are the real ones."""

import re

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton

from tests.docs.manual import PAGES, page
from tests.ui.conftest import app, launch  # noqa: F401
from willviz.ui.dialogs.transcript import TranscriptDialog
from willviz.ui.stage import keys

COPY = {"Ctrl+C"}  # the widget with the focus handles it, and so does a terminal
SHORTCUT = re.compile(r"\b(?:(?:Ctrl|Alt)\+(?:Shift\+)?(?:\w+|\S)|F\d\b)")


def test_the_window_has_every_shortcut_that_is_named_and_no_other(app):  # noqa: F811
    dialog = TranscriptDialog(app.window, "", print)
    owners = [*app.window.findChildren(QAction), *dialog.findChildren(QAbstractButton)]
    real = {owner.shortcut().toString() for owner in owners} - {""} | COPY
    assert set(SHORTCUT.findall(" ".join(page("learners/window.md").first_column("Keys")))) == real
    on_stage = {QKeySequence(key).toString() for key in keys.COMMANDS}
    assert {key for each in PAGES for key in SHORTCUT.findall(each.text)} <= real | on_stage


def test_the_stage_has_every_key_that_is_named_and_no_other():
    cells = page("teachers/presenting.md").first_column("Keys")
    named = [key.strip("`") for cell in cells for key in cell.split(", ")]
    assert {QKeySequence(key)[0].key() for key in named} == {*keys.COMMANDS, *keys.pane_keys()}
