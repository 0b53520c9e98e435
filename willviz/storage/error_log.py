"""The log of unexpected errors. It says where in the code each happened, and nothing else.

An error's message can quote a chat, a note or a file's name, so messages are never written.
"""

import errno
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from willviz import __version__
from willviz.core.escapes import harmless
from willviz.storage import home, paths

_LARGEST = 256 * 1024
_MOST_FRAMES = 40
_MOST_CAUSES = 5


class Report(NamedTuple):
    trace: str
    logged: bool  # False if the disk refused


# A child's listener passes a report to its parent; the window's shows it. Any thread may call them.
listeners: list[Callable[[Report], None]] = []


def announce(report: Report) -> None:
    for listener in listeners.copy():
        listener(report)


def path() -> Path:
    return paths.home() / "logs" / "errors.log"


def trace(error: BaseException) -> str:
    """The kinds of the error and its causes, each with its modules, lines and functions."""
    lines: list[str] = []
    cause: BaseException | None = error
    for depth in range(_MOST_CAUSES):
        if cause is None:
            break
        code = errno.errorcode.get(cause.errno or 0) if isinstance(cause, OSError) else None
        kind = f"{type(cause).__name__} {code}" if code else type(cause).__name__
        lines.append(f"after {kind}" if depth else kind)
        for frame, line in list(traceback.walk_tb(cause.__traceback__))[-_MOST_FRAMES:]:
            # A chat template is compiled to code as well, and has no module.
            if module := frame.f_globals.get("__name__"):
                lines.append(f"  {module}:{line} in {frame.f_code.co_qualname}")
        cause = cause.__cause__ or cause.__context__
    return "\n".join(lines)


def record(error: BaseException) -> None:
    announce(write(error))


def write(error: BaseException) -> Report:
    """Adds the error to the log, and never raises."""
    when = datetime.now().astimezone().isoformat(timespec="seconds")
    entry = f"{when} willviz {__version__}\n{trace(error)}\n\n"
    if sys.stderr:
        with suppress(OSError, ValueError):
            # A desktop keeps a program's standard error in a log of its own.
            whole = harmless("".join(traceback.format_exception(error)))
            sys.stderr.write(whole if sys.stderr.isatty() else entry)
    try:
        log = path()
        if log.is_file() and log.stat().st_size > _LARGEST:
            log.replace(log.with_name("errors.old.log"))
        home.make_file(log)
        with log.open("a", encoding="utf-8") as file:
            file.write(entry)
    except OSError:
        return Report(trace(error), logged=False)
    return Report(trace(error), logged=True)


def latest(count: int) -> list[str]:
    """The last few entries, oldest first."""
    with suppress(OSError):
        text = path().read_text("utf-8", "replace")
        return [entry for entry in text.split("\n\n") if entry][-count:]
    return []
