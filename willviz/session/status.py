"""Says what a long wait is for, in one line that is written over and then taken away."""

import shutil
import sys
import time
from contextlib import suppress
from typing import Any

from willviz.core.escapes import harmless

_BETWEEN_UPDATES = 0.25  # seconds; each of a notebook's is a message to its browser


class Status:
    """It shows only on a terminal's standard error, or in a notebook."""

    def __init__(self) -> None:
        self.live = sys.stderr is not None and sys.stderr.isatty()
        self._length = 0
        self._output: Any = None  # a notebook's
        self._due = time.monotonic() + _BETWEEN_UPDATES

    def __enter__(self) -> "Status":
        self._due = time.monotonic() + _BETWEEN_UPDATES
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def set(self, text: str) -> None:
        if self.live:
            text = harmless(text)[: max(40, min(shutil.get_terminal_size().columns, 100)) - 1]
            _write(f"\r{text:<{self._length}}")
            self._length = len(text)
        elif "ipykernel" in sys.modules and time.monotonic() > self._due:
            self._due = time.monotonic() + _BETWEEN_UPDATES
            if self._output:
                self._output.update({"text/plain": text}, raw=True)
            else:
                show = sys.modules["IPython.display"].display
                self._output = show({"text/plain": text}, raw=True, display_id=True)

    def clear(self) -> None:
        if self._length:
            _write(f"\r{'':<{self._length}}\r")
        if self._output:
            self._output.update({"text/plain": ""}, raw=True)
        self._length, self._output = 0, None


def _write(text: str) -> None:
    with suppress(OSError):  # the work doesn't depend on anyone watching
        sys.stderr.write(text)
        sys.stderr.flush()
