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

SomeText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneLine = Annotated[SomeText, StringConstraints(max_length=LINE_CHARACTERS)]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
WholeNumber = Annotated[int, Field(ge=1, le=131_072)]


def _one_of(names: Callable[[], Collection[str]]) -> AfterValidator:
    def check(name: str) -> str:
        if name in names():
            return name
        *others, last = map(repr, names())
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(others)} or {last}"})

    return AfterValidator(check)


PaneName = Annotated[str, _one_of(pane_names)]
Target = Annotated[str, _one_of(target_panes)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class SamplingTable(Table):
    temperature: Annotated[float, Field(ge=0, le=100)]
    seed: Annotated[int, Field(ge=0, le=2**63 - 1)] = 1  # so that every run draws alike
    top_k: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None


class Tokens(Table):
    budget: WholeNumber | None = None
    reserve: Annotated[int, Field(ge=0, le=131_072)] | None = None
    max_tokens: WholeNumber | None = None


class BlockTable(Table):
    role: Role
    text: str
    origin: Origin = "typed"
    kind: Kind = "message"
    name: str = ""
    call_id: str = ""


class MarksTable(Table):
    pinned: list[WholeNumber] = []
    left_out: list[WholeNumber] = []


class WatchTable(Table):
    fact: SomeText
    stem: str = ""
    curve: bool = True


class ActTable(Table):
    """One action of a step. Exactly one key is set."""

    say: SomeText | None = None
    type: SomeText | None = None
    again: Literal[True] | None = None
    start: SomeText | None = None
    token: WholeNumber | SomeText | None = None
    force: Annotated[int, Field(ge=1, le=10)] | None = None
    turn: WholeNumber | None = None
    answer: WholeNumber | None = None
    select: SomeText | None = None
    edit_result: SomeText | None = None
    new_chat: Literal[True] | None = None
    grow: Annotated[int, Field(ge=1, le=MOST_GROWN)] | None = None
    filler: list[Annotated[list[SomeText], Field(min_length=2, max_length=2)]] | None = None
    add: Annotated[list[BlockTable], Field(min_length=1)] | None = None
    budget: WholeNumber | None = None
    drop: SomeText | None = None
    ceiling: Annotated[int, Field(ge=256, le=131_072)] | None = None
    room: WholeNumber | None = None
    tokens: Tokens | None = None
    marks: MarksTable | None = None
    pin: SomeText | None = None
    leave_out: SomeText | None = None
    history: bool | None = None
    system: str | None = None
    tools: bool | None = None
    scratchpad: bool | None = None
    keep_reasoning: bool | None = None
    memory: MemoryMode | None = None
    policy: Policy | None = None
    cache: CacheMode | None = None
    wipe: Literal[True] | None = None
    sampling: SamplingTable | None = None
    note: SomeText | None = None
    delete_note: SomeText | None = None
    watch: WatchTable | Literal[False] | None = None
    explain: Literal[True] | None = None
    why: Literal[True] | None = None
    model: SomeText | None = None


class CheckTable(Table):
    claim: SomeText
    that: SomeText


class PredictionTable(Table):
    ask: SomeText
    choices: Annotated[list[SomeText], Field(min_length=2, max_length=4)]
    answer: WholeNumber


class StepTable(Table):
    id: Name | None = None
    title: SomeText
    text: SomeText
    panes: Annotated[list[PaneName], Field(min_length=1)]
    point: Target
    stack_view: StackView = "blocks"
    fresh: bool = False
    prepare: list[ActTable] = []
    predict: PredictionTable | None = None
    button: str = ""
    do: list[ActTable] = []
    see: str = ""
    headline: str = ""
    then_point: Target | None = None
    check: list[CheckTable] = []
    fact: str = ""
    solution: list[ActTable] = []
    record_cuts: bool = False
    notes: str = ""


class Borrowed(Table):
    """The steps of another lesson, from its start."""

    lesson: SomeText
    through: Name | None = None
    notes: str = ""


class BlankTable(Table):
    label: OneLine
    default: SomeText


class ExplainBackTable(Table):
    ask: SomeText
    answer: SomeText


class LessonTable(Table):
    version: Literal[1]
    title: OneLine
    summary: OneLine
    minutes: WholeNumber
    blanks: dict[Name, BlankTable] = {}
    texts: dict[Name, SomeText] = {}
    step: Annotated[list[dict[str, object]], Field(min_length=1)]
    explain_back: ExplainBackTable
