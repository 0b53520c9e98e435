"""The card that every pane is drawn on."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QSizePolicy, QVBoxLayout, QWidget

from willviz.app.view.display_state import DisplayState
from willviz.ui.drawing import theme
from willviz.ui.widgets.controls import Dispatch, Line, heading, row


class Pane(QFrame):
    """A title, a figure beside it, and one plain sentence on what the pane shows."""

    def __init__(self, title: str, caption: str, dispatch: Dispatch) -> None:
        super().__init__()
        self.setObjectName("pane")
        self.setAccessibleName(title)
        self.title, self.dispatch = title, dispatch
        self.summary, self.caption = Line(right=True), Line(caption)
        self.header, self.subheader = (
            row(heading(title), self.summary),
            row(self.caption, spacing=2),
        )
        self.header.addStrut(21)
        self.subheader.addStrut(21)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(12, 7, 12, 7)
        self.body.setSpacing(2)
        self.body.addLayout(self.header)
        self.second_line = QWidget()  # the stage hides it when it is short of room
        self.second_line.setLayout(self.subheader)
        self.second_line.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.body.addWidget(self.second_line)
        self._drawn: object = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.save_picture = QAction(f"Save “{title}” as PNG…", self)
        self.addAction(self.save_picture)

    def changed(self, *inputs: object) -> bool:
        """Whether the pane's part of the moment differs from the last that it drew."""
        before, self._drawn = self._drawn, (theme.current(), *inputs)
        return before != self._drawn

    def show_display(self, display: DisplayState) -> None:
        raise NotImplementedError
