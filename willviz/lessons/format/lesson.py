"""A lesson, as read from its file. Its texts still hold their {blanks}."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

StackView = Literal["blocks", "tokens", "raw"]


@dataclass(frozen=True)
class Act:
    """One action of a step, such as sending a message or setting the budget."""

    verb: str
    value: Any


@dataclass(frozen=True)
class ClaimCheck:
    claim: str
    that: str  # an expression over what was measured


@dataclass(frozen=True)
class Prediction:
    ask: str
    choices: tuple[str, ...]
    answer: int  # an index, and right only if the step's checks hold


@dataclass(frozen=True)
class LessonStep:
    id: str
    title: str
    text: str
    panes: tuple[str, ...]
    point: str
    stack_view: StackView = "blocks"
    fresh: bool = False  # starts from an empty chat, no notes and the usual settings
    prepare: tuple[Act, ...] = ()  # done before the step is shown
    predict: Prediction | None = None
    button: str = ""
    do: tuple[Act, ...] = ()
    see: str = ""
    headline: str = ""  # on stage, in place of the title once the claims have held
    then_point: str | None = None
    checks: tuple[ClaimCheck, ...] = ()
    fact: str = ""  # what to ask the verdict about, if a check fails
    solution: tuple[Act, ...] = ()  # makes the step a challenge
    record_cuts: bool = False
    notes: str = ""  # for the speaker


@dataclass(frozen=True)
class Blank:
    """A word that the learner may replace with their own."""

    name: str
    label: str
    default: str


@dataclass(frozen=True)
class ExplainBack:
    ask: str
    answer: str


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    title: str
    summary: str
    minutes: int
    steps: tuple[LessonStep, ...]
    explain_back: ExplainBack
    path: Path
    number: int | None = None  # among the lessons that come with willviz
    blanks: tuple[Blank, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict)  # long passages, used as {name}
    borrows: tuple["Lesson", ...] = ()  # the lessons that some of its steps come from
    totals: Mapping[str, int] = field(default_factory=dict)  # what counts towards its limits

    @property
    def has_acts_of_its_own(self) -> bool:
        borrowed = [step.do for other in self.borrows for step in other.steps]
        return not self.borrows or any(step.do not in ((), *borrowed) for step in self.steps)

    @property
    def defaults(self) -> dict[str, str]:
        return {blank.name: blank.default for blank in self.blanks}
