"""A closed terminal would end a process on the spot. It is treated as Ctrl+C, which saves."""

import ctypes
import signal
import sys
import time
from functools import cache
from types import FrameType

_CLOSE_EVENT = 2  # those from here up are a console's closing, logging off and shutting down
_WINDOWS_WAITS = 5  # seconds


def treat_as_ctrl_c() -> None:
    """Under `nohup` the process goes on, as it was told to."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(_console_handler(), True)
    elif signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)


if sys.platform == "win32":

    @cache  # Windows keeps only its address
    def _console_handler() -> object:
        def closing(event: int) -> bool:
            if event >= _CLOSE_EVENT:
                signal.raise_signal(signal.SIGINT)
                time.sleep(_WINDOWS_WAITS)  # the process is ended as soon as this returns
            return event >= _CLOSE_EVENT

        return ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)(closing)

else:

    def _hang_up(_: int, frame: FrameType | None) -> None:
        # The terminal and its shell each send one, and a second Ctrl+C would mean "quit now".
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)
