"""A text that is never clipped, however little room its pane has."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from willviz.core.language import tr
from willviz.ui.widgets.controls import Text, column, holder


class SqueezedText(QScrollArea):
    """It is as tall as its text, and scrolls where the layout can't give it that."""

    def __init__(self, name: str, text: Text) -> None:
        super().__init__(widgetResizable=True)
        self._text, self._bar = text, self.verticalScrollBar()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # one width for text
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setMinimumSize(40, text.fontMetrics().height())
        self.setWidget(holder(column(text), "clear"))
        self._bar.setAccessibleName(tr("Scroll {name}", name=name))
        self._bar.rangeChanged.connect(self._offer_scrolling)
        self._offer_scrolling()

    def _offer_scrolling(self) -> None:
        self._bar.setEnabled(scrolls := self._bar.maximum() > 0)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if scrolls else Qt.FocusPolicy.NoFocus)

    def say(self, text: str) -> None:
        before = self._text.text()
        self._text.say(text)
        if self._text.text() != before:
            self._bar.setValue(0)
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        return self._text.sizeHint()

    def heightForWidth(self, width: int) -> int:
        return self._text.heightForWidth(width - self._bar.sizeHint().width())
