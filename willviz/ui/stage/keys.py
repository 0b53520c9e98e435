"""The stage's keys, and the card that lists them."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from willviz.app.pane_registry import PANES
from willviz.core.language import Later, series, tr, tr_as
from willviz.ui.widgets.controls import heading

Command = Literal[
    "forward",
    "back",
    "drop",
    "restore",
    "reset",
    "all",
    "window",
    "type",
    "blank",
    "swap",
    "help",
    "leave",
]
_Key = Qt.Key

# Clickers send Page Down or Right, Page Up or Left, and B or a full stop.
COMMANDS: dict[int, Command] = {
    **dict.fromkeys((_Key.Key_PageDown, _Key.Key_Right, _Key.Key_Space), "forward"),
    **dict.fromkeys((_Key.Key_PageUp, _Key.Key_Left), "back"),
    **dict.fromkeys((_Key.Key_BracketLeft, _Key.Key_Minus), "drop"),
    **dict.fromkeys((_Key.Key_BracketRight, _Key.Key_Plus, _Key.Key_Equal), "restore"),
    **dict.fromkeys((_Key.Key_B, _Key.Key_Period), "blank"),
    **dict.fromkeys((_Key.Key_Question, _Key.Key_H, _Key.Key_F1), "help"),
    _Key.Key_Home: "reset",
    _Key.Key_0: "all",
    _Key.Key_W: "window",
    _Key.Key_T: "type",
    _Key.Key_S: "swap",
    _Key.Key_Escape: "leave",
}
_PANE_NAMES = {
    "chat": Later("chat", "a pane, in a list"),
    "stack": Later("stack", "a pane, in a list"),
    "next_token": Later("next token", "a pane, in a list"),
    "cache": Later("cache", "a pane, in a list"),
    "budget": Later("budget", "a pane, in a list"),
    "memory": Later("memory", "a pane, in a list"),
}


def pane_keys() -> dict[int, str]:
    """The pane that each of the keys 1 to 9 shows."""
    names = (spec.name for spec in PANES if spec.stage_key)
    return dict(zip(range(_Key.Key_1, _Key.Key_9 + 1), names, strict=False))


def _legend() -> tuple[tuple[str, str], ...]:
    panes = [str(_PANE_NAMES.get(name) or name.replace("_", " ")) for name in pane_keys().values()]
    return (
        (tr_as("keys", "Page Down, Page Up"), tr("The next step; the one before")),
        (tr_as("keys", "[ and ]"), tr("Drop one more turn; bring one back")),
        (tr("1 to {last}", last=len(panes)), tr("Show: {panes}", panes=series(panes))),
        ("0", tr("Back to the step's own figure")),
        ("W", tr("The whole window, and back")),
        ("T", tr("Type a message")),
        (tr_as("keys", "Home"), tr("Reset the demo")),
        ("B", tr("Blank the screen")),
        ("S", tr("Swap the two screens")),
        (tr_as("keys", "Esc twice"), tr_as("the stage", "Leave")),
    )


class KeyCard(QFrame):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setAccessibleName(tr("The keys"))
        grid = QGridLayout(self)
        grid.setContentsMargins(size, size, size, size)
        grid.setHorizontalSpacing(size)
        grid.setVerticalSpacing(size // 3)
        grid.setColumnStretch(1, 1)
        for line, (keys, does) in enumerate(_legend()):
            grid.addWidget(heading(keys, size), line, 0)
            grid.addWidget(heading(does, size, bold=False), line, 1)
