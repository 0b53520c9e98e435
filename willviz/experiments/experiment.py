"""What every experiment has in common, and the ways in which one runs the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple, Protocol, TypeVar

from willviz.chat.call import CHUNK, reusable
from willviz.chat.turn import build_prompt, take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Call, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.storage import filler

Result = TypeVar("Result")
TellNews = Callable[[str], None]  # hears what the model is busy with, between results

_SAMPLE_TURNS = 12


class Experiment(Protocol[Result]):
    @property
    def context(self) -> int:
        """The cells that it needs the cache to hold."""

    @property
    def trials(self) -> int:
        """The most results that it yields."""

    def run(self, engine: Engine, tell: TellNews) -> Iterator[Result]: ...

    def finding(self, results: Sequence[Result]) -> str:
        """What these results show, and no more: they may be only the first few."""


@dataclass(frozen=True)
class Subject:
    """A chat that ends in a question, and the fact that the answer should hold."""

    request: TurnRequest
    fact: str = ""
    stem: str | None = None  # the words of an answer that lead up to it; None has them found

    def under(self, **settings: Any) -> "Subject":
        return replace(self, request=self.request.with_settings(**settings))


def sample(day: str = "") -> Subject:
    """A name, some prepared turns, and the question. All of it fits its budget."""
    told = (Block("user", "My name is Priya.", "filler"), Block("assistant", "Got it.", "filler"))
    history = (*told, *small_talk(_SAMPLE_TURNS), Block("user", "What is my name?", "filler"))
    return Subject(TurnRequest(history, Settings(reserve=32, date=day)), "Priya", "Your name is")


def small_talk(exchanges: int) -> tuple[Block, ...]:
    """Prepared turns, from the top again when they run out."""
    return tuple(filler.following((), exchanges))


class Asked(NamedTuple):
    call: Call  # its `before` has the calls that wrote a summary first
    wait: float  # seconds until the reply's prompt had been read
    seconds: float  # until the reply was whole

    @property
    def reply(self) -> str:
        reply = self.call.reply.strip()
        return f"{reply}…" if self.call.stop in ("max_tokens", "budget") else reply


def ask(engine: Engine, request: TurnRequest, tell: TellNews) -> Asked:
    """Tools are offered as in the chat, but never run."""
    began = read = perf_counter()
    call = None
    for event in take_turn(engine, replace(request, dry=True)):
        call = advance(call, event)
        say = about("Summing up", tell) if call.cause == "summary" else tell
        if not call.steps:
            read = perf_counter()
            say(reading(call.cache.cells, call.to_read))
        else:
            say(f"writing token {len(call.steps):,}")
    assert call is not None
    return Asked(call, read - began, perf_counter() - began)


def prompt_for(engine: Engine, request: TurnRequest) -> Prompt:
    require_room(engine, request.settings.budget)
    return build_prompt(engine, request)


def fill_cache(engine: Engine, ids: Sequence[int], tell: TellNews) -> None:
    """Leaves exactly these tokens in the cache, as an ordinary read gives them."""
    engine.keep(reusable(engine, ids))
    while (done := len(engine.cached_ids)) < len(ids):
        tell(reading(done, len(ids)))
        engine.read(ids[done : done + CHUNK])


def warm_up(engine: Engine) -> None:
    """The first read also brings the weights in from the disk, which no timing should count."""
    engine.keep(0)
    engine.read([0] * min(CHUNK, engine.context))
    engine.keep(0)


def require_room(engine: Engine, tokens: int) -> None:
    if tokens > engine.context:
        raise Refusal(
            f"This takes {tokens:,} tokens, and {engine.info.name} can hold {engine.context:,}."
        )


def reading(done: int, tokens: int) -> str:
    return f"reading {done:,} of {tokens:,} tokens"


def about(subject: str, tell: TellNews) -> TellNews:
    return lambda doing: tell(f"{subject}: {doing}")
