"""The options that a window opens with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from willviz.core.settings import Adjust
from willviz.server.config import ServerConfig

if TYPE_CHECKING:
    from willviz.lessons.format.lesson import Lesson


@dataclass(frozen=True)
class Launch:
    """What the command line asked for. None means that it didn't say."""

    file: Path | None = None
    chat: int | None = None
    model: str | None = None
    template: str | None = None
    adjust: Adjust | None = None
    lesson: "Lesson | None" = None
    present: bool = False
    listen: ServerConfig | None = None
    language: str | None = field(default=None, compare=False)  # it doesn't change what opens
