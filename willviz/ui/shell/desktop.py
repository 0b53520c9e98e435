"""What a desktop expects of an installed program."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent, QGuiApplication


class FileOpener(QObject):
    """The Finder passes a double-clicked file as an event, where others pass an argument."""

    def __init__(self, parent: QObject, open_file: Callable[[Path], object]) -> None:
        super().__init__(parent)
        self._open_file = open_file

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._open_file(Path(event.file()))
            return True
        return False


def join(window: QObject, open_file: Callable[[Path], object], system: str = sys.platform) -> None:
    # The filter sees every event of the program, so it is installed only where it is needed.
    if system == "darwin" and (app := QGuiApplication.instance()):
        app.installEventFilter(FileOpener(window, open_file))
