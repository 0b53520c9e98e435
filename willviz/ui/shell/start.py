"""Starts the window. Qt is imported only once it is known that Qt can start."""

import builtins
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from willviz.ui.shell.launch import Launch
from willviz.ui.shell.preflight import require_qt
from willviz.worker import garbage


def load_qt() -> None:
    require_qt()
    import PySide6  # noqa: F401 (it replaces `__import__`)

    # For `from __feature__ import …`, PySide would read the source of every module imported later.
    vars(builtins)["__import__"] = vars(builtins)["__orig_import__"]
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it looks through every installed package


@contextmanager
def _leaving_on_interrupt() -> Iterator[None]:
    """A KeyboardInterrupt inside Qt's start-up aborts the process. There is nothing to save yet."""
    usual = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def run_window(launch: Launch) -> int:
    with _leaving_on_interrupt(), garbage.uncollected():
        load_qt()
        from willviz.ui.shell import application, error_handler, window_language

        application.application()
    with error_handler.reported():
        with _leaving_on_interrupt(), garbage.uncollected():
            problem = window_language.adopt(launch.language)
            application.open_window(launch).language_banner.say(problem)
        return application.run()


def run_selftest(model: str | None, screenshot: Path | None) -> int:
    load_qt()
    from willviz.ui.shell import selftest

    return selftest.run(model, screenshot)
