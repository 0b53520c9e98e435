"""Running the programs that an installer is made with."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from willviz.core.errors import Refusal

ROOT = Path(__file__).resolve().parents[2]
SUMMARY = "See why a chatbot forgets, on a real model"
NOTICES = "THIRD-PARTY-NOTICES.txt"

Command = Sequence[str | Path]


def run(command: Command) -> None:
    """A refusal names only the program: its arguments may hold a password."""
    name = Path(command[0]).name
    try:
        status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=2)
    except FileNotFoundError:
        raise Refusal(f"The build needs {name}, which isn't installed.") from None
    if status:
        raise Refusal(f"{name} failed with exit code {status}; the cause is printed above.")


def size_of(folder: Path) -> int:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sum(path.stat().st_size for path in files)
