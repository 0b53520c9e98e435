"""Catches the errors that nothing else did, in any thread or child, and shows each once."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from willviz.core.errors import Refusal
from willviz.storage import error_log

if TYPE_CHECKING:
    from willviz.ui.dialogs.trouble import TroubleDialog


class _Reporter(QObject):
    heard = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._logged: set[str] = set()
        self._shown: set[str] = set()
        self._dialog: TroubleDialog | None = None
        # Queued: the error may come from another thread, or from the middle of a paint.
        self.heard.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, error: BaseException | None) -> None:
        # An error in painting comes again with every frame.
        if error and (trace := error_log.trace(error)) not in self._logged:
            self._logged.add(trace)
            error_log.record(error)

    def _show(self, report: error_log.Report) -> None:
        from willviz.ui.dialogs.trouble import TroubleDialog

        if self._dialog is None and report.trace not in self._shown:
            self._shown.add(report.trace)
            self._dialog = TroubleDialog(QApplication.activeWindow(), report)
            self._dialog.finished.connect(lambda: setattr(self, "_dialog", None))
            self._dialog.open()


@contextmanager
def reported() -> Iterator[None]:
    """Needs the application. An error that leaves the block is shown too, and ends the program."""
    reporter, before = _Reporter(), (sys.excepthook, threading.excepthook)
    sys.excepthook = lambda _kind, error, _traceback: reporter.report(error)
    threading.excepthook = lambda arguments: reporter.report(arguments.exc_value)
    error_log.listeners.append(listener := reporter.heard.emit)
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        from willviz.ui.dialogs.trouble import TroubleDialog

        TroubleDialog(None, error_log.write(error), fatal=True).exec()
        raise SystemExit(1) from error
    finally:
        error_log.listeners.remove(listener)
        sys.excepthook, threading.excepthook = before
