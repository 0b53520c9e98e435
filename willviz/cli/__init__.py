"""The command line: thin users of a Session, and the way into the window."""

import gc
import sys

# Starting makes a great many objects and frees few. At Python's usual 700, a tenth of the time
# goes on looking through them.
_BETWEEN_COLLECTIONS = 100_000
_WITH_THE_ENGINE = (["ask"], ["inspect"], ["explain"], ["compare"])


def main() -> None:
    try:
        gc.set_threshold(_BETWEEN_COLLECTIONS)
        if sys.argv[1:2] in _WITH_THE_ENGINE:
            from willviz.worker import head_start

            head_start.give()
        from willviz.cli import root, terminal

        terminal.prepare()
        root.willviz(prog_name="willviz")
    except KeyboardInterrupt:
        sys.exit(130)
