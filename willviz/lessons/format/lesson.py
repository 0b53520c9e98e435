"""A lesson and the shape of its file, which docs/reference/lesson-format.md describes.

Its texts still hold their {blanks}.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidateAs
from pydantic_core import PydanticCustomError, PydanticKnownError

from willviz.app.pane_registry import pane_names, target_panes
from willviz.core.blocks import Block, Kind, Origin, Role
from willviz.core.language import ENGLISH, sentences
from willviz.core.settings import CacheMode, MemoryMode, Policy
from willviz.lessons.format.limits import LINE_CHARACTERS, MOST_CHOICES, MOST_GROWN
from willviz.storage import glossary

VERSION = 2
# A lesson of version 1 starts from this system prompt, and its recording has answers to no other.
VERSION_1_SYSTEM = Block("system", "You are a helpful assistant. Answer briefly.")
# It may give any other name to a blank, a text or a step, even if a measure has that name now.
VERSION_1_MEASURES = """
    blocks budget cache_size calls cause_turn cells computed dropped_turns hidden_tokens
    history_tokens instruction_tokens marker_tokens message_block_tokens message_tokens model
    note_tokens noted notes odds odds_of odds_untold prompt_tokens read_seconds recites replies
    reply reply_tokens reply_verdict reserve reused says sent stem system_tokens token token_odds
    tool tool_result tool_tokens total_sent verdict
"""

StackView = Literal["blocks", "tokens", "raw"]
SomeText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneLine = Annotated[SomeText, StringConstraints(max_length=LINE_CHARACTERS)]
AgentName = Annotated[SomeText, StringConstraints(max_length=40)]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
WholeNumber = Annotated[int, Field(ge=1, le=131_072)]


def _one_of(names: Callable[[], Collection[str]]) -> AfterValidator:
    def check(name: str) -> str:
        if name in names():
            return name
        *others, last = map(repr, names())
        raise PydanticKnownError("literal_error", {"expected": f"{', '.join(others)} or {last}"})

    return AfterValidator(check)


PaneNames = Annotated[list[Annotated[str, _one_of(pane_names)]], Field(min_length=1)]
Terms = Annotated[list[Annotated[str, _one_of(glossary.in_english)]], Field(max_length=20)]
Target = Annotated[str, _one_of(target_panes)]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, allow_inf_nan=False, frozen=True, defer_build=True
    )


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


class AttachTable(Table):
    name: OneLine
    text: SomeText


class MarksTable(Table):
    pinned: list[WholeNumber] = []
    left_out: list[WholeNumber] = []


class WatchTable(Table):
    fact: SomeText
    stem: str = ""
    curve: bool = True


@dataclass(frozen=True)
class Act:
    """One action of a step, such as sending a message or setting the budget."""

    verb: str
    value: Any


def map_texts(value: Any, change: Callable[[str], object]) -> Any:
    """An act's value, with every text in it changed, however deep."""
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


class ActTable(Table):
    """An act as it is written. Exactly one key is set."""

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
    attach: AttachTable | Literal[False] | None = None
    passages: bool | None = None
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
    share: AgentName | None = None
    backdate: WholeNumber | None = None
    recall: SomeText | None = None
    watch: WatchTable | Literal[False] | None = None
    explain: Literal[True] | None = None
    why: Literal[True] | None = None
    attention: bool | SomeText | None = None
    fingerprint: Literal[True] | None = None
    model: SomeText | None = None

    def read(self) -> Act:
        if len(given := self.model_dump(exclude_none=True)) != 1:
            raise PydanticCustomError("one_key", "it has no key, or several")
        return Act(*given.popitem())


Acts = Annotated[
    tuple[Act, ...], ValidateAs(list[Annotated[Act, ValidateAs(ActTable, ActTable.read)]], tuple)
]


class ClaimCheck(Table):
    claim: SomeText
    that: SomeText  # an expression over what was measured
    otherwise: str = ""  # in a challenge or a drag, why an attempt falls short if this doesn't hold


@dataclass(frozen=True)
class Prediction:
    ask: str
    choices: tuple[str, ...]
    answer: int  # an index, and right only if the step's checks hold


class PredictionTable(Table):
    ask: SomeText
    choices: Annotated[list[SomeText], Field(min_length=2, max_length=MOST_CHOICES)]
    answer: WholeNumber

    def read(self) -> Prediction:
        return Prediction(self.ask, tuple(self.choices), self.answer - 1)


class LessonStep(Table):
    id: Name = ""  # the parser gives one to a step that has none
    title: SomeText
    text: SomeText
    panes: Annotated[tuple[str, ...], ValidateAs(PaneNames, tuple)]
    point: Target
    stack_view: StackView = "blocks"
    fresh: bool = False  # starts from an empty chat, no notes and the usual settings
    prepare: Acts = ()  # done before the step is shown
    predict: Annotated[Prediction | None, ValidateAs(PredictionTable, PredictionTable.read)] = None
    button: str = ""
    do: Acts = ()
    see: str = ""
    headline: str = ""  # on stage, in place of the title once the claims have held
    then_point: Target | None = None
    checks: list[ClaimCheck] = Field([], alias="check")
    fact: str = ""  # what to ask the verdict about, if a check fails
    solution: Acts = ()  # makes the step a challenge
    record_cuts: bool = False
    notes: str = ""  # for the speaker
    terms: Annotated[tuple[str, ...], ValidateAs(Terms, tuple)] = ()  # of the glossary, to mark

    @property
    def is_a_drag(self) -> bool:
        return bool(self.do) and all(act.verb in ("budget", "drop") for act in self.do)

    def with_notes_before(self, notes: str) -> "LessonStep":
        return self.model_copy(update={"notes": sentences(notes.strip(), self.notes.strip())})


class Borrowed(Table):
    """The steps of another lesson, from its start."""

    lesson: SomeText
    through: Name | None = None
    notes: str = ""


class BlankTable(Table):
    label: OneLine
    default: SomeText


class ExplainBack(Table):
    ask: SomeText
    answer: SomeText


class LessonTable(Table):
    version: Literal[1, 2]
    title: OneLine
    summary: OneLine
    minutes: WholeNumber
    language: str = ENGLISH.tag
    blanks: dict[Name, BlankTable] = {}
    texts: dict[Name, SomeText] = {}
    step: Annotated[list[dict[str, object]], Field(min_length=1)]
    explain_back: ExplainBack


@dataclass(frozen=True)
class Blank:
    """A word that the learner may replace with their own."""

    name: str
    label: str
    default: str


@dataclass(frozen=True)
class Loan:
    """Where a borrowed step comes from."""

    lesson: "Lesson"
    index: int
    notes: str = ""  # the borrower's, which come before the step's own


def numbered_title(number: int | None, title: str) -> str:
    return f"{number}. {title}" if number else title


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
    systems: Mapping[int, Block] = field(default_factory=dict)  # where a fresh step's is unusual
    loans: Mapping[int, Loan] = field(default_factory=dict)  # by the step's index
    language: str = ENGLISH.tag  # that its file is written in
    shipped: bool = False  # it comes with willviz, so the catalogs translate it
    written: "Lesson | None" = None  # what this is a translation of
    translated: frozenset[str] = frozenset()  # those of its texts that a catalog gave

    @property
    def original(self) -> "Lesson":
        """As its file words it. What is stored or compared comes from this."""
        return self.written or self

    def author_of(self, index: int) -> "Lesson":
        """The lesson in whose file a step is written."""
        loan = self.loans.get(index)
        return loan.lesson.author_of(loan.index) if loan else self

    @property
    def has_acts_of_its_own(self) -> bool:
        borrowed = [step.do for other in self.borrows for step in other.steps]
        return not self.borrows or any(step.do not in ((), *borrowed) for step in self.steps)

    @property
    def numbered(self) -> str:
        return numbered_title(self.number, self.title)

    @property
    def defaults(self) -> dict[str, str]:
        return {blank.name: blank.default for blank in self.blanks}
