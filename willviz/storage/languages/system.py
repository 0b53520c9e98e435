"""The languages that the system asks for, for a command, which has no Qt to ask."""

import ctypes
import locale
import os
import sys


def tags() -> list[str]:
    """The most wanted comes first. The variables are read in gettext's order."""
    names = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    wanted = next(filter(None, map(os.environ.get, names)), "")
    if sys.platform == "win32" and not wanted:
        wanted = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return wanted.split(":")
