"""progress.json: how far a learner has come in each lesson, and their own words."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from willviz.storage import json_file, paths


class Place(BaseModel):
    model_config = ConfigDict(extra="allow")  # what a later version added survives a rewrite

    step: NonNegativeInt = 0
    done: bool = False
    explanation: str = ""


class LearnerProgress(BaseModel):
    version: Literal[1] = 1
    last: str | None = None  # the lesson last opened
    lessons: dict[str, Place] = {}
    blanks: dict[str, str] = {}  # a name given in one lesson serves in the next


def _path() -> Path:
    return paths.home() / "progress.json"


def load() -> LearnerProgress:
    return json_file.load(_path(), LearnerProgress.model_validate)


def update(change: Callable[[LearnerProgress], None]) -> None:
    with json_file.editing(
        _path(), LearnerProgress.model_validate, LearnerProgress.model_dump
    ) as progress:
        change(progress)
