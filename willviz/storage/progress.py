"""progress.json: how far a learner has come in each lesson, their guesses and their own words."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from willviz.core.blocks import encodable
from willviz.storage import json_file, paths

LONGEST_EXPLANATION = 10_000  # characters
# A browser can cut a text in the middle of a character.
AnyText = Annotated[
    str, BeforeValidator(lambda text: encodable(text) if type(text) is str else text)
]


class Guess(BaseModel):
    """A question as it was asked, and what was guessed before its answer was first shown."""

    step: PositiveInt
    question: AnyText
    choices: Annotated[list[AnyText], Field(min_length=2, max_length=20)]
    answer: PositiveInt | None  # the right choice, from 1, if it was seen to be right
    guess: PositiveInt | None  # None if the answer was shown without one

    @model_validator(mode="after")
    def _among_the_choices(self) -> Self:
        if max(self.answer or 0, self.guess or 0) > len(self.choices):
            raise ValueError("there is no such choice")
        return self


class Place(BaseModel):
    model_config = ConfigDict(extra="allow")  # what a later version added survives a rewrite

    step: NonNegativeInt = 0
    done: bool = False
    explanation: str = ""
    guesses: dict[str, Guess] = {}  # by the step's id
    # The lesson's file may be gone by the time that the answers are handed in.
    title: str = ""
    number: int | None = None
    question: str = ""  # that the explanation answers


class LearnerProgress(BaseModel):
    version: Literal[1] = 1
    last: str | None = None  # the lesson last opened
    lessons: dict[str, Place] = {}
    blanks: dict[str, str] = {}  # a name given in one lesson serves in the next
    student: str = ""  # the name on a file of answers
    sheet: str = ""  # tells this learner's files from those of another with the same name


def _path() -> Path:
    return paths.home() / "progress.json"


def load() -> LearnerProgress:
    return json_file.load(_path(), LearnerProgress.model_validate)


def update(change: Callable[[LearnerProgress], None]) -> None:
    with json_file.editing(
        _path(), LearnerProgress.model_validate, LearnerProgress.model_dump
    ) as progress:
        change(progress)
