"""settings.json: the few choices that outlast a chat."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from willviz.storage import json_file, paths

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


def load() -> Preferences:
    return json_file.load(paths.settings(), Preferences)


def update(change: Callable[[Preferences], None]) -> None:
    json_file.update(paths.settings(), Preferences, change)
