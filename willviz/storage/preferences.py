"""The preferences in settings.json. The first frame needs them, so they do without pydantic."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Literal, get_args

from willviz.storage import json_file, paths

ThemeName = Literal["system", "light", "dark"]
Device = Literal["auto", "cpu", "metal"]
MOST_THREADS = 256
_MOST_RECENT = 10


@dataclass
class Preferences:
    version: int = 1
    model: str | None = None
    theme: ThemeName = "system"
    language: str = ""  # a catalog's code; without one, the system's language is used
    zoom: int = 100  # percent
    details: bool = False
    motion: bool = True
    works_ahead: bool = True
    device: Device = "auto"
    threads: int = 0
    recent: list[str] = field(default_factory=list)
    unfinished_download: str = ""  # a model that was still coming when its window was closed
    # Each language and model of which the user was told that they don't go together.
    told_of_language: list[str] = field(default_factory=list)

    def remember(self, path: Path) -> None:
        name = str(path.absolute())
        self.recent = [name, *(other for other in self.recent if other != name)][:_MOST_RECENT]


def _parse(stored: json_file.StoredFields) -> Preferences:
    found = Preferences(**{f.name: stored[f.name] for f in fields(Preferences) if f.name in stored})
    if not (
        found.version == 1
        and isinstance(found.model, str | None)
        and found.theme in get_args(ThemeName)
        and isinstance(found.language, str)
        and isinstance(found.details, bool)
        and isinstance(found.motion, bool)
        and isinstance(found.works_ahead, bool)
        and found.device in get_args(Device)
        and type(found.threads) is int
        and 0 <= found.threads <= MOST_THREADS
        and isinstance(found.unfinished_download, str)
        and isinstance(found.told_of_language, list)
        and isinstance(found.zoom, int)
        and isinstance(found.recent, list)
        and all(isinstance(name, str) for name in found.recent)
    ):
        raise ValueError("these aren't the preferences of version 1")
    return found


def load() -> Preferences:
    return json_file.load(paths.settings(), _parse)


def update(change: Callable[[Preferences], None]) -> None:
    with json_file.editing(paths.settings(), _parse, asdict) as preferences:
        change(preferences)
