"""The folders and files in which willviz stores its data."""

import os
from pathlib import Path

import platformdirs

from willviz.core import shipped

CHAT_SUFFIX = ".willviz"


def expanded(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser can raise)


def _from_environment(variable: str, default: Path) -> Path:
    value = os.environ.get(variable)
    return expanded(value).absolute() if value else default


def _data() -> Path:
    return platformdirs.user_data_path("willviz", appauthor=False)


def home() -> Path:
    """Chats, notes and settings."""
    return _from_environment("WILLVIZ_HOME", _data())


def settings() -> Path:
    return home() / "settings.json"


def languages() -> Path:
    """The user's own catalogs."""
    return home() / "languages"


def models() -> Path:
    return _from_environment("WILLVIZ_MODELS", _data() / "models")


def bundled(name: str) -> Path:
    """A file of `models/` or `resources/`."""
    return shipped.folder() / name
