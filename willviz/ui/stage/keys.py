"""The stage's keys, and the card that lists them."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from willviz.app.pane_registry import PANES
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


def pane_keys() -> dict[int, str]:
    """The pane that each of the keys 1 to 9 shows."""
    names = (spec.name for spec in PANES if spec.stage_key)
    return dict(zip(range(_Key.Key_1, _Key.Key_9 + 1), names, strict=False))


def _legend() -> tuple[tuple[str, str], ...]:
    panes = [name.replace("_", " ") for name in pane_keys().values()]
    return (
        ("Page Down, Page Up", "The next step; the one before"),
        ("[ and ]", "Drop one more turn; bring one back"),
        (f"1 to {len(panes)}", f"Show: {', '.join(panes)}"),
        ("0", "Back to the step's own figure"),
        ("W", "The whole window, and back"),
        ("T", "Type a message"),
        ("Home", "Reset the demo"),
        ("B", "Blank the screen"),
        ("S", "Swap the two screens"),
        ("Esc twice", "Leave"),
    )


class KeyCard(QFrame):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setAccessibleName("The keys")
        grid = QGridLayout(self)
        grid.setContentsMargins(size, size, size, size)
        grid.setHorizontalSpacing(size)
        grid.setVerticalSpacing(size // 3)
        grid.setColumnStretch(1, 1)
        for line, (keys, does) in enumerate(_legend()):
            grid.addWidget(heading(keys, size), line, 0)
            grid.addWidget(heading(does, size, bold=False), line, 1)
