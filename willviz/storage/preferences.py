"""settings.json: the few choices that outlast a chat."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from willviz.storage import places
from willviz.storage.files import explained, write_atomically

ThemeName = Literal["system", "light", "dark"]
_MOST_RECENT = 10


class Preferences(BaseModel):
    model_config = ConfigDict(extra="allow")  # what a later version added survives a rewrite

    version: Literal[1] = 1
    model: str | None = None
    theme: ThemeName = "system"
    recent: list[str] = []

    def remember(self, path: Path) -> None:
        name = str(path.absolute())
        self.recent = [name, *(other for other in self.recent if other != name)][:_MOST_RECENT]


def _path() -> Path:
    return places.home() / "settings.json"


def load() -> Preferences:
    """The defaults, if the file is missing or can't be read."""
    with suppress(OSError, ValidationError):
        return Preferences.model_validate_json(_path().read_bytes())
    return Preferences()


def update(change: Callable[[Preferences], None]) -> None:
    """Changes the file as it is now, so that two windows keep each other's choices."""
    path = _path()
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            preferences = Preferences()
            try:
                preferences = Preferences.model_validate_json(path.read_bytes())
            except ValidationError:
                path.replace(path.with_name("settings-unreadable.json"))
            except FileNotFoundError:
                pass
            change(preferences)
            write_atomically(path, preferences.model_dump_json(indent=2).encode())
