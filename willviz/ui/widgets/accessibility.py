"""Tells screen readers about what is painted, which Qt can't describe by itself."""

import sys

from PySide6.QtCore import QObject
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QAccessibleInterface
from PySide6.QtWidgets import QAccessibleWidget, QFrame, QWidget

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
        # Qt gives VoiceOver the value of a text box or a slider only.
        if kind == QAccessible.Text.Description and sys.platform == "darwin":
            return f"{super().text(kind)} {self.text(QAccessible.Text.Value)}".strip()
        return super().text(kind)


def announce(widget: QWidget, news: str) -> None:
    QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, news))


def _interface(class_name: str, target: QObject) -> QAccessibleInterface | None:
    if isinstance(target, Described):
        return target.accessible()
    # VoiceOver skips the roles of a plain widget, a frame and a pane, whatever their names.
    if isinstance(target, QWidget) and target.accessibleName() and not target.isWindow():
        base = next(kind for kind in type(target).__mro__ if kind.__module__.startswith("PySide6"))
        if base in (QWidget, QFrame):
            return QAccessibleWidget(target, QAccessible.Role.Grouping)
    return None


QAccessible.installFactory(_interface)
