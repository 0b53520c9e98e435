"""A probe is a measurement that the engine can be asked for, written as a plain value."""

from dataclasses import dataclass
from functools import cached_property

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.chat_language import language_of_chat
from willviz.core.lexicon import Lexicon
from willviz.core.notes import Note
from willviz.core.prompt.prompt import CachingValue, Prompt
from willviz.core.prompt.source import Source
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.why import copies, keys
from willviz.why.facts import LONGEST, Finder, mentions, sentence_around
from willviz.why.findings import Copy, Loss, Score, Stem, Verdict, original
from willviz.why.forms import forms


@dataclass(frozen=True)
class Case(CachingValue):
    """A fact and a question: all that it takes to ask why a reply has the fact, or lacks it."""

    fact: str
    history: tuple[Block, ...]
    prompt: Prompt  # what was sent of it
    settings: Settings
    notes: tuple[Note, ...] = ()
    literal: bool = False  # as in a lesson's `explain`: only these very words, and no corrections

    @property
    def find(self) -> Finder:
        return mentions if self.literal else forms

    @property
    def lexicon(self) -> Lexicon:
        return language_of_chat(self.history)

    @cached_property
    def copies(self) -> tuple[Copy, ...]:
        return copies.copies_of(self.fact, self.prompt, self.history, self.notes, self.find)

    @property
    def present(self) -> bool:
        return any(copy.fate == "sent" for copy in self.copies)

    @property
    def told(self) -> Block:
        source = original(self.copies).source
        return copies.offered(self.prompt, self.history, self.notes)[source]

    @cached_property
    def told_as(self) -> str:
        return self.told.text[slice(*self.find(self.told.text, self.fact)[0])]

    @cached_property
    def told_sentence(self) -> str:
        text = self.told.text
        start, stop = self.find(text, self.fact)[0]
        first, last = sentence_around(text, start, stop)
        return text[max(first, start - 2 * LONGEST) : min(last, stop + LONGEST)].strip()

    @cached_property
    def question_at(self) -> int:
        return max((at for at, b in enumerate(self.history) if b.role == "user"), default=0)

    @property
    def question(self) -> str:
        return self.history[self.question_at].text


@dataclass(frozen=True)
class FindStem:
    case: Case
    replies: tuple[str, ...]


@dataclass(frozen=True)
class ScorePrompt:
    """For a prompt that already has its answer."""

    case: Case
    stem: Stem
    call: Call


@dataclass(frozen=True)
class ScoreCut:
    """The fact's probability under one budget, and then the answer there."""

    case: Case
    stem: Stem
    request: TurnRequest
    known: Score | None = None  # from a run that was stopped before its answer


@dataclass(frozen=True)
class PrepareAnswer:
    """The answer under a budget that the user is likely to try."""

    request: TurnRequest


@dataclass(frozen=True)
class ScoreUntold:
    case: Case
    stem: Stem


@dataclass(frozen=True)
class ScoreChanged:
    """The fact's probability under the other prompt of a verdict's proof."""

    case: Case
    stem: Stem
    changed: tuple[Source, ...]  # those that were sent are taken out, and the others put back
    passage: str = ""  # to quote before the question


@dataclass(frozen=True)
class FindVerdict:
    """Why a reply is as it is or, given a fact, why it has that fact or lacks it."""

    history: tuple[Block, ...]  # all that comes before the reply
    call: Call
    notes: tuple[Note, ...] = ()  # the whole store, sent or not
    fact: str = ""
    stem: Stem | None = None  # None has it found
    literal: bool = False  # see Case
    # Two readings of one prompt round differently, so a score already on show isn't measured again.
    scores: tuple[Score, ...] = ()
    known: Verdict | None = None  # from a run that was stopped

    @property
    def case(self) -> Case:
        call = self.call
        return Case(self.fact, self.history, call.prompt, call.settings, self.notes, self.literal)

    @property
    def notes_in_reach(self) -> frozenset[str]:
        """The notes that could change the verdict."""
        texts = (note.text for note in self.notes)
        return frozenset(text for text in texts if not self.fact or forms(text, self.fact))

    def key(self, planted: bool = False) -> str:
        """It covers the notes only if a lesson `planted` them: a hash could give a PIN away."""
        given = self.stem.text if self.stem and self.stem.source == "given" else None
        asked = [self.fact, given, self.literal, sorted(self.notes_in_reach) if planted else []]
        return f"{keys.verdicts_on(self.history, self.call)} {keys.digest(asked)}"


@dataclass(frozen=True)
class RankBlocks:
    history: tuple[Block, ...]
    call: Call
    known: tuple[Loss, ...] = ()  # from a run that was stopped


@dataclass(frozen=True)
class Attend:
    ids: tuple[int, ...]  # all that comes before the token in question


Probe = (
    FindStem
    | ScorePrompt
    | ScoreCut
    | PrepareAnswer
    | ScoreUntold
    | ScoreChanged
    | FindVerdict
    | RankBlocks
    | Attend
)
