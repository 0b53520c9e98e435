"""The results of probes: scores, verdicts, causes and attention."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from willviz.core.calls import Call, Step, spoken
from willviz.core.prompt.source import Section, Source, section_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Outcome = Literal[
    "recalled",
    "cut",
    "not_sent",
    "lost_in_summary",
    "present_unused",
    "unlucky_sample",
    "never_said",
    "superseded",
    "unclear",
]
StemSource = Literal["given", "answer", "restored", "told", "none"]
ReplyOutcome = Literal[
    "rests_on_chat", "cut", "not_sent", "lost_in_summary", "independent", "unclear"
]
# What became of a copy of a fact. "unused_note" is in the store but wasn't offered.
Fate = Literal["sent", "cut", "summed_up", "history_off", "left_out", "reasoning", "unused_note"]


@dataclass(frozen=True, slots=True)
class TokenProbability:
    id: int
    piece: bytes
    p: float
    rank: int  # 1 is the likeliest token


@dataclass(frozen=True, slots=True)
class Score:
    """The probability that a reply which begins with a stem goes on with a fact."""

    tokens: tuple[TokenProbability, ...]

    @property
    def p(self) -> float:
        return math.prod(token.p for token in self.tokens)

    @property
    def text(self) -> str:
        return b"".join(token.piece for token in self.tokens).decode("utf-8", "replace")

    @property
    def rank(self) -> int:
        """Of its lowest-ranked token, so 1 means that a greedy reply would write all of it."""
        return max(token.rank for token in self.tokens)

    def agreeing_with(self, call: Call | None, stem: str) -> "Score":
        """With a reply's own figures, where it began with the stem and so measured the same thing.

        A quantized model rounds differently for tokens that are read in one batch and one by one.
        That can move a probability by a few points, and a quantity must have only one figure.
        """
        if call is None or call.cache.shifted or call.text_at(0):
            return self
        lead, steps = stem.rstrip(" "), call.steps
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
        return Score(tuple(tokens))


@dataclass(frozen=True, slots=True)
class Stem:
    """The words that lead up to a fact, and where they were found."""

    text: str
    source: StemSource
    form: str = ""  # how the model wrote the fact there, if it differs: "three" for "3"


@dataclass(frozen=True, slots=True)
class Point:
    """One prompt's score, and the call that answered it if that was made for the purpose."""

    score: Score
    call: Call | None = None
    answer_due: bool = False  # that call is still to be made


@dataclass(frozen=True, slots=True)
class Prepared:
    """An answer that was written before it was asked for. It is None if the model called a tool."""

    call: Call | None


@dataclass(frozen=True, slots=True)
class Copy:
    source: Source
    fate: Fate
    echo: bool = False  # the model's own words


@dataclass(frozen=True, slots=True)
class Correction:
    """A later message of the user's that puts another value in a fact's place."""

    source: int
    value: str
    sent: bool
    sure: bool


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    fact: str
    stem: Stem
    reply: str
    copies: tuple[Copy, ...]
    sent: Score
    restored: Score  # with the fact put back; the same as `sent` if it wasn't missing
    removed: Score  # with every copy taken out
    repeated: Score | None = None  # with it said again just before the question
    other_reply: str | None = None  # the greedy answer with it put back or repeated, or as sent
    steered: bool = False  # the reply had words forced on it
    cut_short: bool = False  # it would have had the fact, had it gone on
    correction: Correction | None = None


@dataclass(frozen=True, slots=True)
class Loss:
    """How much less likely a reply is without some blocks, in nats. Negative if more likely."""

    sources: tuple[Source, ...]
    nats: float


@dataclass(frozen=True)
class Causes:
    losses: tuple[Loss, ...]
    total: int  # of the losses, once all are measured

    @property
    def worst(self) -> Loss | None:
        return max(self.losses, key=lambda loss: loss.nats, default=None)


@dataclass(frozen=True, slots=True)
class Cause:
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
class Proof:
    """The word that depends most on a cause, and its probability after the words before it.

    It is a word of the reply if the cause was sent, and otherwise of the other answer.
    """

    word: str
    stem: str
    sent: float  # in the prompt as it was sent
    changed: float  # with the cause taken out, or put back


# The log probabilities or the steps that the model gave, by a digest of what it was asked.
Measurements = Mapping[str, tuple[float, ...] | tuple[Step, ...]]


@dataclass(frozen=True)
class Explanation:
    """What a reply rests on. Until it is complete, it holds what is known so far."""

    outcome: ReplyOutcome
    reply: str
    causes: tuple[Cause, ...] = ()  # strongest first; none if independent or unclear
    dependent: tuple[int, ...] = ()  # the reply's steps that the causes make likely, or unlikely
    quote: Quote | None = None  # from the first cause
    other_reply: str | None = None  # the greedy answer with `changed` taken out, or put back
    changed: tuple[Source, ...] = ()
    proof: Proof | None = None
    untried: int = 0  # unsent exchanges and notes that were too many to put back
    tokens_read: int = field(default=0, compare=False)
    progress: "Working | None" = None  # None once it is complete
    # Lets a run that was stopped go on. It is empty once complete, and is never saved.
    measured: Measurements = field(default_factory=dict, compare=False, repr=False)

    @property
    def complete(self) -> bool:
        return self.progress is None

    @property
    def because(self) -> tuple[Source, ...]:
        return tuple(source for cause in self.causes for source in cause.sources)

    @property
    def used_an_unsent_note(self) -> bool:
        """Whether its other answer was written with a note that the call wasn't even offered."""
        offered = {s for cause in self.causes if cause.fate != "unused_note" for s in cause.sources}
        put_back = () if self.outcome == "rests_on_chat" else self.changed
        sources = {*put_back, *self.because} - offered
        return any(section_of(source) == Section.NOTE for source in sources)


@dataclass(frozen=True, eq=False)
class Attention:
    """What the model looked at as it worked out the probability of one token."""

    weights: "NDArray[np.float32]"  # [layer, head, earlier position]; each head's add up to 1


@dataclass(frozen=True, slots=True)
class Working:
    """Stands in for a finding that is still being measured."""

    doing: str
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Failed:
    reason: str


Kept = Stem | Point | Verdict | Explanation | Causes  # in files; attention is too large
Finding = Kept | Prepared | Attention | Working | Failed


FROM_A_NOTE = "unsent "  # begins the keys of a watched fact that only an unsent note holds
_NO_NOTES = "cb3a08b7b22e776f97fc"  # the digest of an empty list


def without_notes_key(key: str) -> str:
    """The key that an explanation has where there are no notes."""
    return f"{key.rpartition(' ')[0]} {_NO_NOTES}"


def is_whole(finding: Finding | None) -> bool:
    if isinstance(finding, Explanation):
        return finding.complete
    if isinstance(finding, Point):
        return not finding.answer_due
    if isinstance(finding, Causes):
        return len(finding.losses) == finding.total
    return finding is not None and not isinstance(finding, Working)
