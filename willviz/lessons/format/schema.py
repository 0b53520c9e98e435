"""The shape of a lesson's file. docs/reference/lesson-format.md describes it."""

from collections.abc import Callable, Collection
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from pydantic_core import PydanticKnownError

from willviz.app.pane_registry import pane_names, target_panes
from willviz.core.blocks import Kind, Origin, Role
from willviz.core.settings import CacheMode, MemoryMode, Policy
from willviz.lessons.format.lesson import StackView
from willviz.lessons.format.limits import LINE_CHARACTERS, MOST_GROWN

VERSION = 1

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Line = Annotated[Text, StringConstraints(max_length=LINE_CHARACTERS)]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Count = Annotated[int, Field(ge=1, le=131_072)]


def _one_of(names: Callable[[], Collection[str]]) -> AfterValidator:
    def check(name: str) -> str:
        if name in names():
            return name
        *others, last = map(repr, names())
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(others)} or {last}"})

    return AfterValidator(check)


Pane = Annotated[str, _one_of(pane_names)]
Target = Annotated[str, _one_of(target_panes)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class Sampling(Table):
    temperature: Annotated[float, Field(ge=0, le=100)]
    seed: Annotated[int, Field(ge=0, le=2**63 - 1)] = 1  # so that every run draws alike
    top_k: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None


class Tokens(Table):
    budget: Count | None = None
    reserve: Annotated[int, Field(ge=0, le=131_072)] | None = None
    max_tokens: Count | None = None


class Block(Table):
    role: Role
    text: str
    origin: Origin = "typed"
    kind: Kind = "message"
    name: str = ""
    call_id: str = ""


class Marks(Table):
    pinned: list[Count] = []
    left_out: list[Count] = []


class Watch(Table):
    fact: Text
    stem: str = ""
    curve: bool = True


class Act(Table):
    """One action of a step. Exactly one key is set."""

    say: Text | None = None
    type: Text | None = None
    again: Literal[True] | None = None
    start: Text | None = None
    token: Count | Text | None = None
    force: Annotated[int, Field(ge=1, le=10)] | None = None
    turn: Count | None = None
    answer: Count | None = None
    select: Text | None = None
    edit_result: Text | None = None
    new_chat: Literal[True] | None = None
    grow: Annotated[int, Field(ge=1, le=MOST_GROWN)] | None = None
    filler: list[Annotated[list[Text], Field(min_length=2, max_length=2)]] | None = None
    add: Annotated[list[Block], Field(min_length=1)] | None = None
    budget: Count | None = None
    drop: Text | None = None
    ceiling: Annotated[int, Field(ge=256, le=131_072)] | None = None
    room: Count | None = None
    tokens: Tokens | None = None
    marks: Marks | None = None
    pin: Text | None = None
    leave_out: Text | None = None
    history: bool | None = None
    system: str | None = None
    tools: bool | None = None
    scratchpad: bool | None = None
    keep_reasoning: bool | None = None
    memory: MemoryMode | None = None
    policy: Policy | None = None
    cache: CacheMode | None = None
    wipe: Literal[True] | None = None
    sampling: Sampling | None = None
    note: Text | None = None
    delete_note: Text | None = None
    watch: Watch | Literal[False] | None = None
    explain: Literal[True] | None = None
    why: Literal[True] | None = None
    model: Text | None = None


class Check(Table):
    claim: Text
    that: Text


class Prediction(Table):
    ask: Text
    choices: Annotated[list[Text], Field(min_length=2, max_length=4)]
    answer: Count


class Step(Table):
    id: Name | None = None
    title: Text
    text: Text
    panes: Annotated[list[Pane], Field(min_length=1)]
    point: Target
    stack_view: StackView = "blocks"
    fresh: bool = False
    prepare: list[Act] = []
    predict: Prediction | None = None
    button: str = ""
    do: list[Act] = []
    see: str = ""
    headline: str = ""
    then_point: Target | None = None
    check: list[Check] = []
    fact: str = ""
    solution: list[Act] = []
    record_cuts: bool = False
    notes: str = ""


class Borrowed(Table):
    """The steps of another lesson, from its start."""

    lesson: Text
    through: Name | None = None
    notes: str = ""


class Blank(Table):
    label: Line
    default: Text


class ExplainBack(Table):
    ask: Text
    answer: Text


class Lesson(Table):
    version: Literal[1]
    title: Line
    summary: Line
    minutes: Count
    blanks: dict[Name, Blank] = {}
    texts: dict[Name, Text] = {}
    step: Annotated[list[dict[str, object]], Field(min_length=1)]
    explain_back: ExplainBack
