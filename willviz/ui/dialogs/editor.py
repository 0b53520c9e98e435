"""Edits a block's text."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QWidget

from willviz.core.language import tr, tr_as
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.widgets.controls import button, fill, row
from willviz.ui.widgets.text_boxes import TextBox


class Editor(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        sentence: str,
        text: str,
        verb: str,
        done: Callable[[str], None],
        may_be_empty: bool = False,
    ) -> None:
        super().__init__(parent, title, sentence)
        self.box = TextBox(title)
        self.box.setPlainText(text)
        self.box.moveCursor(QTextCursor.MoveOperation.End)
        # Translators: two keys, as they are labelled on a keyboard.
        self.confirm = button(verb, self.accept, "primary", tr("Ctrl+Enter"))
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(self.confirm.click)
        if not may_be_empty:
            self.box.textChanged.connect(
                lambda: self.confirm.setEnabled(bool(self.box.text().strip()))
            )
        self.accepted.connect(lambda: done(self.box.text()))
        fill(
            self.body,
            self.box,
            row(None, button(tr_as("button", "Cancel"), self.reject), self.confirm),
        )
