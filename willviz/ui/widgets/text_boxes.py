"""Boxes of plain text, to type in or to copy from. Each has a name for screen readers."""

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtGui import QGuiApplication, QInputMethodEvent, QTextOption
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from willviz.ui.drawing import scripts, theme

_LONGEST_WORD = 2000  # characters


class TextBox(QPlainTextEdit):
    composed = Signal()  # the input method's unfinished text has changed

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.preedit = ""

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.preedit = event.preeditString()
        super().inputMethodEvent(event)
        self.composed.emit()

    def commit_preedit(self) -> None:
        """Makes what the input method is still composing a part of the text."""
        if self.preedit:
            QGuiApplication.inputMethod().commit()
        if self.preedit:  # some input methods don't answer, or answer later
            event = QInputMethodEvent()
            event.setCommitString(self.preedit)
            QGuiApplication.inputMethod().reset()
            if self.preedit:
                self.inputMethodEvent(event)

    def setPlainText(self, text: str) -> None:
        self._wrap_for(text)
        super().setPlainText(text)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self._wrap_for(self.text() + source.text())
        super().insertFromMimeData(source)

    def _wrap_for(self, text: str) -> None:
        """Wrapping at words takes Qt a time that grows with the square of the longest one."""
        mode = QTextOption.WrapMode
        runs = scripts.unbreakable_runs(text).findall(text)
        long = max(map(len, runs), default=0) > _LONGEST_WORD
        self.setWordWrapMode(mode.WrapAnywhere if long else mode.WrapAtWordBoundaryOrAnywhere)

    def text(self) -> str:
        # toPlainText would turn a no-break space into a space, which is another token.
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")


def code_box(name: str, size: int = 12) -> TextBox:
    """A box of code or raw text, which can be copied but not changed."""
    box = TextBox(name)
    box.setReadOnly(True)
    box.setFont(theme.font(size, mono=True))
    return box


def line_edit(name: str, hint: str = "", text: str = "", longest: int = 32767) -> QLineEdit:
    box = QLineEdit(text, placeholderText=hint, maxLength=longest)
    box.setAccessibleName(name)
    return box
