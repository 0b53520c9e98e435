"""Controls that the simple view leaves out."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget


class Tucked(QWidget):
    """Shows its controls while it is opened, or while a lesson points at one of them."""

    toggled = Signal()  # a lesson has begun or ceased to point at it

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.setLayout(layout)
        self._opened = self._pointed = False
        self.hide()

    def set_opened(self, opened: bool) -> None:
        self._opened = opened
        self.setVisible(opened or self._pointed)

    def set_pointed(self, pointed: bool) -> None:
        self._pointed = pointed
        self.set_opened(self._opened)
        self.toggled.emit()
