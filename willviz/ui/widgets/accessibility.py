"""Tells screen readers about what is painted, which Qt can't describe by itself."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAccessible, QAccessibleInterface
from PySide6.QtWidgets import QAccessibleWidget, QWidget

_LONGEST = 4000  # characters of a value


class Described:
    """A mixin for an object that makes its own accessible interface."""

    def accessible(self) -> QAccessibleInterface:
        raise NotImplementedError


class AccessibleDrawing(QAccessibleWidget):
    """A painted widget with a role. Its value is the text that its `words` method returns."""

    def __init__(self, widget: QWidget, role: QAccessible.Role = QAccessible.Role.Chart) -> None:
        super().__init__(widget, role)

    def text(self, kind: QAccessible.Text) -> str:
        if kind == QAccessible.Text.Value:
            return " ".join(self.object().words())[:_LONGEST]  # type: ignore[attr-defined]
        return super().text(kind)


def _interface(class_name: str, target: QObject) -> QAccessibleInterface | None:
    return target.accessible() if isinstance(target, Described) else None


QAccessible.installFactory(_interface)
