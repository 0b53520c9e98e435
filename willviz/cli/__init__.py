"""The command line. Every child process imports this file again, so it imports almost nothing."""

import multiprocessing
import sys


def main() -> None:
    multiprocessing.freeze_support()
    try:
        from willviz.cli import root, terminal

        terminal.prepare()
        root.willviz(prog_name="willviz")
    except KeyboardInterrupt:
        sys.exit(130)
