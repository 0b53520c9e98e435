"""Starts the window. Qt is imported only once it is known that Qt can start."""

from pathlib import Path

from willviz.ui.shell.launch import Launch
from willviz.ui.shell.preflight import require_qt


def run_window(launch: Launch) -> int:
    require_qt()
    from willviz.ui.shell import application, error_handler

    application.application()
    with error_handler.reported():
        application.open_window(launch)
        return application.run()


def run_selftest(model: str | None, screenshot: Path | None) -> int:
    require_qt()
    from willviz.ui.shell import selftest

    return selftest.run(model, screenshot)
