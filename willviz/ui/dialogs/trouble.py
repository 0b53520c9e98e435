"""The dialogs for reporting trouble: an unexpected error, and About with its diagnostics."""

from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from willviz import __version__
from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.core.language import tr, tr_as
from willviz.storage import error_log, paths
from willviz.ui.dialogs import diagnostics
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.widgets.controls import Text, button, fill, row
from willviz.ui.widgets.text_boxes import code_box


def _state() -> State | None:
    """Returns the state of any open window, or None if the error came before one opened."""
    displays = (getattr(widget, "display", None) for widget in QApplication.topLevelWidgets())
    return next((display.state for display in displays if isinstance(display, DisplayState)), None)


def _copy_button() -> QPushButton:
    def copy() -> None:
        diagnostics.copy(_state())
        made.setText(tr("Copied"))

    made = button(
        tr("Copy diagnostics"), copy, tip=tr("Versions, this computer and the last errors")
    )
    made.setMinimumWidth(made.sizeHint().width())
    return made


class TroubleDialog(Dialog):
    def __init__(
        self, parent: QWidget | None, report: error_log.Report, fatal: bool = False
    ) -> None:
        outlook = (
            tr("willviz has to close.")
            if fatal
            else tr(
                "You can go on. If anything looks wrong, save your chat and start willviz again."
            )
        )
        super().__init__(parent, tr("Something went wrong"), outlook, 640)
        self.body.insertWidget(
            0, Text(tr("willviz met an error that it didn't expect"), 16, bold=True)
        )
        self.trace = code_box(tr("Where the error happened"))
        self.trace.setPlainText(report.trace)
        self.where = Text(
            tr("This is logged, without any of your text, in {file}", file=error_log.path())
            if report.logged
            else tr("It couldn't be logged in {file}", file=error_log.path()),
            12,
            "muted",
        )
        self.copy = _copy_button()
        self.leave = button(
            tr_as("button", "Close") if fatal else tr_as("button", "Go on"), self.accept, "primary"
        )
        fill(self.body, self.trace, self.where, row(self.copy, None, self.leave))
        self.leave.setDefault(True)
        self.leave.setFocus()


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(
            parent, tr("About willviz"), tr("See why a chatbot forgets, on a real model."), 720
        )
        self.body.insertWidget(0, Text(f"willviz {__version__}", 16, bold=True))
        self._diagnostics = diagnostics.describe(state)
        self._notices = paths.bundled("THIRD-PARTY-NOTICES.txt")
        self.page = code_box(tr("Diagnostics and licences"))
        self.page.setPlainText(self._diagnostics)
        self.page.setMinimumHeight(280)
        self.licences = button(tr("Third-party licences"), self._turn_page, check=True)
        close = button(tr_as("button", "Close"), self.accept, "primary")
        fill(self.body, self.page, row(_copy_button(), self.licences, None, close))
        self.licences.setVisible(self._notices.is_file())  # only an installer carries others' code
        close.setDefault(True)
        close.setFocus()

    def _turn_page(self) -> None:
        self.page.setPlainText(
            self._notices.read_text("utf-8") if self.licences.isChecked() else self._diagnostics
        )
