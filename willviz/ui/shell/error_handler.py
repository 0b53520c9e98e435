"""Logs the errors that nothing else caught, in any thread, and tells of them without a dialog."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt, Signal

from willviz.core.errors import Refusal
from willviz.core.language import tr, tr_as
from willviz.storage import error_log
from willviz.ui.widgets.banners import Banner
from willviz.ui.widgets.controls import Stretch, button, row, set_look, sign_button


class ErrorBanner(Banner):
    """A dialog that opened by itself would take the keys that were meant for the message box."""

    _heard = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._reports: list[error_log.Report] = []
        set_look(self, "problem", True)
        self.text.say(tr("willviz met an error that it didn't expect. Your chat is still here."))
        self.details = button(tr("Details…"), self._show_details, "small")
        self.dismiss = sign_button(
            "✕", tr("Dismiss the error"), self.hide, tr_as("button", "Dismiss")
        )
        self.body.addLayout(row(Stretch(self.text), self.details, self.dismiss))
        # Queued: the error may come from another thread, or from the middle of a paint.
        self._heard.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._listener = self._heard.emit
        error_log.listeners.append(self._listener)

    def stop_listening(self) -> None:
        if self._listener in error_log.listeners:
            error_log.listeners.remove(self._listener)

    def _show(self, report: error_log.Report) -> None:
        if report not in self._reports:
            self._reports.append(report)
            self.show()

    def _show_details(self) -> None:
        from willviz.ui.dialogs.trouble import TroubleDialog

        self.hide()
        TroubleDialog(self.window(), self._reports[-1]).open()


@contextmanager
def reported() -> Iterator[None]:
    """Needs the application. An error that leaves the block is shown too, and ends the program."""
    logged: set[str] = set()

    def report(error: BaseException | None) -> None:
        # An error in painting comes again with every frame.
        if error and (trace := error_log.trace(error)) not in logged:
            logged.add(trace)
            error_log.record(error)

    before = sys.excepthook, threading.excepthook
    sys.excepthook = lambda _kind, error, _traceback: report(error)
    threading.excepthook = lambda arguments: report(arguments.exc_value)
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        from willviz.ui.dialogs.trouble import TroubleDialog

        TroubleDialog(None, error_log.write(error), fatal=True).exec()
        raise SystemExit(1) from error
    finally:
        sys.excepthook, threading.excepthook = before
