"""Starts the window. Qt is imported only once it is known that Qt can start."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from willviz.core.settings import Settings
from willviz.ui.shell.preflight import require_qt

if TYPE_CHECKING:
    from willviz.lessons.format.lesson import Lesson


@dataclass(frozen=True)
class Launch:
    """What the command line asked for. None means that it didn't say."""

    file: Path | None = None
    chat: int | None = None
    model: str | None = None
    template: str | None = None
    adjust: Callable[[Settings], Settings] | None = None
    lesson: "Lesson | None" = None
    present: bool = False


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
