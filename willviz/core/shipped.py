"""Where the files that come with willviz are."""

from pathlib import Path


def folder() -> Path:
    """It holds `models/` and `resources/`: inside the installed package, or beside the source."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_data"
    return installed if installed.is_dir() else package.parent
