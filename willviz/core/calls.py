"""A call to the model, recorded as a value, and the events that build one up."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal

from willviz.core.blocks import Block, Kind
from willviz.core.language import tr
from willviz.core.model import ModelInfo
from willviz.core.prompt.prompt import CachingValue, Placed, Prompt
from willviz.core.prompt.source import OPEN
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.reasoning import answer_in, opening_in
from willviz.core.settings import Settings

Stop = Literal["end", "max_tokens", "budget", "stopped", "tool_call"]
# Why the call was made: a new message, asking again, another budget, a token picked by hand,
# or to sum up the turns that another call has no room for.
Cause = Literal["send", "again", "what_if", "forced", "summary"]

HIDDEN_TOKEN = "(•)".encode()  # the piece that stands for a private one


@dataclass(frozen=True, slots=True)
class Choice:
    id: int
    piece: bytes
    p: float  # the model's own probability, over the whole vocabulary
    chance: float  # of being picked, once the sampling settings have been applied


@dataclass(frozen=True, slots=True)
class Step:
    """One token of a reply, with the likeliest tokens at that point."""

    chosen: Choice
    top: tuple[Choice, ...]
    forced: bool = False  # written by the user or the app, whatever its probability
    ends: bool = False  # the token with which the model closes its block
    constrained: bool = False  # picked only from the tokens that a grammar allowed


@dataclass(frozen=True, slots=True)
class CacheUse:
    """The cells that a call left in the KV cache, in order."""

    reused: int = 0
    computed: int = 0
    generated: int = 0
    # The last so many of the reused cells were computed while text since cut out was in view.
    # A call with any is a different computation from reading its prompt.
    shifted: int = 0
    cannot_shift: bool = False  # a shift was called for, but this model had to read again
    prepared: bool = False  # the computing was done ahead, in the second cache, or begun there

    @property
    def cells(self) -> int:
        return self.reused + self.computed + self.generated

    @property
    def unshifted(self) -> int:
        """How many cells, from the first, owe nothing to a shift."""
        return self.reused - self.shifted if self.shifted else self.cells

    @property
    def caveat(self) -> str:
        """What must be said wherever the call is shown, if anything."""
        if self.shifted:
            return tr("shifted cache: a different computation")
        return tr("read again: this model can't shift its cache") if self.cannot_shift else ""


@dataclass(frozen=True, eq=False)
class Call(CachingValue):
    model: ModelInfo
    settings: Settings
    prompt: Prompt
    cause: Cause = "send"
    steps: tuple[Step, ...] = ()
    inherited: int = 0  # steps taken over from the reply that this one branches from
    cache: CacheUse = field(default_factory=CacheUse)
    stop: Stop | None = None  # None while it runs
    read_seconds: float = 0.0
    write_seconds: float = 0.0
    before: tuple["Call", ...] = ()  # the calls that wrote this one's summary
    tool: str = ""  # the tool that it called

    @property
    def to_read(self) -> int:
        return self.prompt.tokens + self.inherited

    @property
    def reading(self) -> bool:
        return self.stop is None and self.cache.cells < self.to_read

    @property
    def seconds_a_token(self) -> float:
        """The pace of its reading so far, or 0 if that isn't known."""
        return self.read_seconds / self.cache.computed if self.cache.computed else 0.0

    def text_at(self, steps: int) -> str:
        """All that its block held after so many tokens, reasoning included."""
        return opening_in(self.prompt.parts[OPEN].text) + spoken(self.steps[:steps])

    @cached_property
    def block(self) -> Block:
        kind: Kind = "tool_call" if self.stop == "tool_call" else "message"
        return Block("assistant", self.text_at(len(self.steps)), "generated", kind, self.tool)

    @property
    def reply(self) -> str:
        """What a user is shown."""
        return answer_in(self.block.text)

    @cached_property
    def start(self) -> str:
        """The answer's first words, if they were written for the model."""
        forced = sum(1 for _ in takewhile(lambda step: step.forced, self.steps))
        others = self.cause == "forced" or self.settings.think  # a picked token, or a scratchpad
        return "" if others else answer_in(self.text_at(forced)).strip()

    @property
    def ids(self) -> tuple[int, ...]:
        return self.prompt.ids + tuple(step.chosen.id for step in self.steps)

    def sharing(self, counts: TokenCounts) -> "Call":
        """The same call, holding no second copy of the blocks that every turn sends again."""
        stack = tuple(
            Placed(source, known if (known := counts.part(part.block)) == part else part)
            for source, part in self.prompt.stack
        )
        return replace(self, prompt=replace(self.prompt, stack=stack))


@dataclass(frozen=True)
class Began:
    call: Call


@dataclass(frozen=True)
class Read:
    computed: int
    seconds: float = 0.0  # that they have taken; 0 in a recording


@dataclass(frozen=True)
class Wrote:
    step: Step


@dataclass(frozen=True)
class Ended:
    """The turn goes on with another call if this one was a summary, or has a tool's result."""

    stop: Stop
    read_seconds: float = 0.0
    write_seconds: float = 0.0
    result: Block | None = None


Event = Began | Read | Wrote | Ended


def advance(call: Call | None, event: Event) -> Call:
    """The call after one more of its events. The first is always Began."""
    if isinstance(event, Began):
        return event.call
    assert call is not None
    match event:
        case Read(computed, seconds):
            return replace(call, cache=replace(call.cache, computed=computed), read_seconds=seconds)
        case Wrote(step):
            cache = replace(call.cache, generated=call.cache.generated + 1)
            return replace(call, steps=(*call.steps, step), cache=cache)
        case Ended(stop, reading, writing, result):
            tool = result.name if result else ""
            return replace(call, stop=stop, read_seconds=reading, write_seconds=writing, tool=tool)


def end_of_start(reply: str, start: str) -> int:
    """Where the model's own words begin, in a reply that was started for it."""
    if not (given := answer_in(start).lstrip()):
        return 0
    # A tokenizer may put a space in front.
    return len(reply) - len(reply.lstrip()) + len(given)


def whole_characters(pieces: Sequence[bytes]) -> list[str]:
    """Each token's text. A character split across tokens goes to the one that completes it."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    return [decoder.decode(piece) for piece in pieces]


def spoken(steps: Sequence[Step]) -> str:
    """The steps' text: without the end token, or a character still being written."""
    written = b"".join([step.chosen.piece for step in steps if not step.ends])
    return codecs.utf_8_decode(written, "replace", False)[0]
