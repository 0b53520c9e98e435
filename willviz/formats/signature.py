"""Tells a saved chat from other files, without the time that its schema takes to import."""

import re
import stat
from pathlib import Path

from willviz.storage.files import CANT_OPEN, explained

FORMAT = "willviz-chat"
MARK = re.compile(rf'(?<!\\)"format"\s*:\s*"{FORMAT}"')
_ENOUGH_TO_TELL = 4096


def is_chat_file(path: Path) -> bool:
    """Whether a file says that it is a saved chat, whatever its name. Its keys may be sorted."""
    with explained(CANT_OPEN, path):
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe can wait for ever
            return False
        with path.open("rb") as file:
            start = file.read(_ENOUGH_TO_TELL)
    # The marks are ASCII, so a file in UTF-16, or a damaged one, needn't be decoded to find them.
    text = start.replace(b"\0", b"").decode("ascii", "ignore")
    return bool(MARK.search(text) or re.match(r'\s*\{\s*"blocks"\s*:', text))
