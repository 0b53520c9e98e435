"""The results of probes: the verdict, and the measurements that are its evidence."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Literal

from willviz.core.calls import Call, Step, spoken
from willviz.core.prompt.source import SUMMARY, Added, Section, Source, section_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

StemSource = Literal["given", "answer", "restored", "told", "none"]
# What became of a copy of a fact. "unused_note" is in the store but wasn't offered.
Fate = Literal[
    "sent",
    "cut",
    "summed_up",
    "history_off",
    "left_out",
    "reasoning",
    "unused_note",
    "not_retrieved",  # in a passage of the document that matched the message too little
    "dropped_by_app",
]


class Outcome(StrEnum):
    """Every outcome that a verdict can have, by its name in files and JSON."""

    RESTS_ON_CHAT = "rests_on_chat"
    INDEPENDENT = "independent"
    OVERLOOKED = "overlooked"
    CUT = "cut"
    NOT_SENT = "not_sent"
    LOST_IN_SUMMARY = "lost_in_summary"
    DROPPED_BY_APP = "dropped_by_app"
    UNCLEAR = "unclear"
    # The rest need a named fact.
    RECALLED = "recalled"
    PRESENT_UNUSED = "present_unused"
    UNLUCKY_SAMPLE = "unlucky_sample"
    NEVER_SAID = "never_said"
    SUPERSEDED = "superseded"

    @classmethod
    def of_missing(cls, fate: Fate) -> "Outcome":
        own = {
            "cut": cls.CUT,
            "summed_up": cls.LOST_IN_SUMMARY,
            "dropped_by_app": cls.DROPPED_BY_APP,
        }
        return own.get(fate, cls.NOT_SENT)

    @property
    def is_missing(self) -> bool:
        """Whether the model wasn't sent what the reply needed."""
        return self in (
            Outcome.CUT,
            Outcome.NOT_SENT,
            Outcome.LOST_IN_SUMMARY,
            Outcome.DROPPED_BY_APP,
        )


@dataclass(frozen=True, slots=True)
class TokenProbability:
    id: int
    piece: bytes
    p: float
    rank: int  # 1 is the likeliest token


@dataclass(frozen=True, slots=True)
class Score:
    """The probability that the reply to a prompt, begun with a stem, goes on with a word."""

    word: str
    stem: str
    prompt: str  # its id
    p: float
    tokens: tuple[TokenProbability, ...] = ()  # none where the word was scored inside a whole reply

    @classmethod
    def of(cls, word: str, stem: str, prompt: str, tokens: Iterable[TokenProbability]) -> "Score":
        each = tuple(tokens)
        return cls(word, stem, prompt, math.prod(token.p for token in each), each)

    @property
    def quantity(self) -> tuple[str, str, str]:
        """Scores with the same quantity measure the same thing."""
        return self.word, self.stem.strip(), self.prompt

    @property
    def rank(self) -> int:
        """Of its lowest-ranked token, so 1 means that a greedy reply would write all of it."""
        return max(token.rank for token in self.tokens)

    def agreeing_with(self, call: Call | None) -> "Score":
        """With a reply's own figures, where it began with the stem and so measured the same thing.

        A quantized model rounds differently for tokens that are read in one batch and one by one.
        That can move a probability by a few points, and a quantity must have only one figure.
        """
        if call is None or not self.tokens or call.cache.shifted or call.text_at(0):
            return self
        lead, steps = self.stem.rstrip(" "), call.steps
        lengths = range(min(len(steps), len(lead.encode()) + 1))
        start = next((n for n in reversed(lengths) if spoken(steps[:n]) == lead), len(steps))
        tokens = list(self.tokens)
        for index, (token, step) in enumerate(zip(self.tokens, steps[start:], strict=False)):
            ranks = {choice.id: rank for rank, choice in enumerate(step.top, 1)}
            if same := next((c for c in (step.chosen, *step.top) if c.id == token.id), None):
                rank = ranks.get(token.id, token.rank)
                tokens[index] = replace(token, p=same.p or token.p, rank=rank)
            if step.chosen.id != token.id:
                break
        return Score.of(self.word, self.stem, self.prompt, tokens)


@dataclass(frozen=True, slots=True)
class Stem:
    """The words that lead up to a fact, and where they were found."""

    fact: str
    text: str
    source: StemSource = "given"
    form: str = ""  # how the model wrote the fact there, if it differs: "three" for "3"

    @property
    def word(self) -> str:
        return self.form or self.fact


@dataclass(frozen=True, slots=True)
class Point:
    """One prompt's score, and the call that answered it if that was made for the purpose."""

    score: Score
    call: Call | None = None
    answer_due: bool = False  # that call is still to be made


@dataclass(frozen=True, slots=True)
class PreparedAnswer:
    """An answer that was written before it was asked for. It is None if the model called a tool."""

    call: Call | None


@dataclass(frozen=True, slots=True)
class Copy:
    source: Source
    fate: Fate
    echo: bool = False  # the model's own words


def original(copies: Sequence[Copy]) -> Copy:
    """The copy that told the fact: the chat's first, before any note, summary or echo of it."""
    return min(
        copies, key=lambda c: (c.echo, isinstance(c.source, Added), c.source >= SUMMARY, c.source)
    )


@dataclass(frozen=True, slots=True)
class Correction:
    """A later message of the user's that puts another value in a fact's place."""

    source: int
    value: str
    sent: bool
    sure: bool


@dataclass(frozen=True, slots=True)
class Loss:
    """How much less likely a reply is without some blocks, in nats. Negative if more likely."""

    sources: tuple[Source, ...]
    nats: float


@dataclass(frozen=True)
class Ranking:
    """Further evidence for a verdict: what its reply loses without each part of the prompt."""

    losses: tuple[Loss, ...]
    total: int  # of the losses, once all are measured

    @property
    def worst(self) -> Loss | None:
        return max(self.losses, key=lambda loss: loss.nats, default=None)


@dataclass(frozen=True, slots=True)
class DecidingPart:
    """An exchange, note, summary or tool result that decides an answer."""

    sources: tuple[Source, ...]
    nats: float  # the loss in log probability, without it, of the word that needs it most
    fate: Fate = "sent"


@dataclass(frozen=True, slots=True)
class Quote:
    """The sentence of a cause that matters, and where it stands in its block's text."""

    source: Source
    start: int
    stop: int
    text: str


@dataclass(frozen=True, slots=True)
class VerdictStage:
    """How far a verdict has got."""

    doing: str
    done: int
    total: int


# The log probabilities or the steps that the model gave, by a digest of what it was asked.
Measurements = Mapping[str, tuple[float, ...] | tuple[Step, ...]]


@dataclass(frozen=True)
class Verdict:
    """Why a reply is as it is or, with a named fact, why it has that fact or lacks it.

    Until it is complete, it holds what is known so far.
    """

    outcome: Outcome
    reply: str
    fact: str = ""
    # The proof is one word's probability under each prompt that was tried. The word is the fact, or
    # else the one that depends most on the causes, which is the other answer's if they are missing.
    sent: Score | None = None
    removed: Score | None = None  # with the causes, or every copy of the fact, taken out
    restored: Score | None = None  # with them put back
    repeated: Score | None = None  # with the fact said again, or quoted, just before the question
    other_reply: str | None = None  # the greedy answer after that change, or to the prompt as sent
    # What the search finds, where no fact is named.
    causes: tuple[DecidingPart, ...] = ()  # strongest first; none if independent or unclear
    dependent: tuple[int, ...] = ()  # the reply's steps that the causes make likely, or unlikely
    quote: Quote | None = None  # from the first cause
    changed: tuple[Source, ...] = ()  # all that was taken out, or put back
    untried: int = 0  # unsent exchanges and notes that were too many to put back
    quoted: tuple[Source, ...] = ()  # the blocks that the model was pointed to, in that order
    passage: str = ""  # as it was quoted, if the reply overlooked it
    # What is found out about a named fact.
    stem: Stem | None = None
    copies: tuple[Copy, ...] = ()
    steered: bool = False  # the reply had words forced on it
    cut_short: bool = False  # it would have had the fact, had it gone on
    correction: Correction | None = None
    # The rest is never saved.
    progress: VerdictStage | None = None  # None once it is complete
    tokens_read: int = field(default=0, compare=False)  # by the search
    notes: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # within reach
    # Lets a search that was stopped go on. It is empty once complete.
    measured: Measurements = field(default_factory=dict, compare=False, repr=False)

    @property
    def complete(self) -> bool:
        return self.progress is None

    @property
    def proof(self) -> dict[str, Score]:
        """The scores to show, by what the model was given, the prompt as sent first.

        The keys are English in any language. The report translates them.
        """
        if self.outcome == Outcome.UNCLEAR or self.sent is None:
            return {}  # a fact's spelling says nothing about a reply that only follows it
        if self.outcome == Outcome.OVERLOOKED:
            tried = {"Quoted": self.repeated, "Control": self.removed}
        else:
            tried = {
                "Taken out": self.removed,
                "Put back": self.restored,
                "Repeated": self.repeated,
            }
        return {"As sent": self.sent} | {label: score for label, score in tried.items() if score}

    @property
    def because(self) -> tuple[Source, ...]:
        return tuple(source for cause in self.causes for source in cause.sources)

    @property
    def source(self) -> Source | None:
        """The block that it points to."""
        if self.correction:
            return self.correction.source
        if self.copies:
            return original(self.copies).source
        return self.quote.source if self.quote else next(iter(self.because), None)

    @property
    def used_an_unsent_note(self) -> bool:
        """Whether it draws on a note that the call wasn't even offered."""
        if any(copy.fate == "unused_note" for copy in self.copies):
            return True
        offered = {s for cause in self.causes if cause.fate != "unused_note" for s in cause.sources}
        put_back = () if self.outcome == Outcome.RESTS_ON_CHAT else self.changed
        sources = {*put_back, *self.because} - offered
        return any(section_of(source) == Section.NOTE for source in sources)


@dataclass(frozen=True, eq=False)
class Attention:
    """What the model looked at as it worked out the probability of one token."""

    weights: "NDArray[np.float32]"  # [layer, head, earlier position]; each head's add up to 1


@dataclass(frozen=True, slots=True)
class Failed:
    reason: str


Kept = Stem | Point | Verdict | Ranking  # in files; attention is too large
Finding = Kept | PreparedAnswer | Attention | Failed


def is_whole(finding: Finding | None) -> bool:
    if isinstance(finding, Verdict):
        return finding.complete
    if isinstance(finding, Point):
        return not finding.answer_due
    if isinstance(finding, Ranking):
        return len(finding.losses) == finding.total
    return finding is not None
