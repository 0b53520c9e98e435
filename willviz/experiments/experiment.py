"""What every experiment has in common, and the ways in which one runs the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple, Protocol, TypeVar

from willviz.chat.call import CHUNK, reusable
from willviz.chat.turn import build_prompt, take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Call, Event, advance
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speaking, tr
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


def ask(engine: Engine, request: TurnRequest, tell: TellNews, stored: bool = False) -> Asked:
    """Tools are offered as in the chat, but never run. A refusal to be `stored` is in English."""
    began = read = perf_counter()
    call, events = None, take_turn(engine, replace(request, dry=True))
    for event in _refusing_in_english(events) if stored else events:
        call = advance(call, event)
        say = about(tr("Summing up"), tell) if call.cause == "summary" else tell
        if not call.steps:
            read = perf_counter()
            say(reading(call.cache.cells, call.to_read))
        else:
            say(tr("writing token {number:,}", number=len(call.steps)))
    assert call is not None
    return Asked(call, read - began, perf_counter() - began)


def _refusing_in_english(events: Iterator[Event]) -> Iterator[Event]:
    while True:
        with speaking(ENGLISH):
            try:
                event = next(events, None)
            except Refusal as refusal:
                raise Refusal(str(refusal)) from refusal
        if event is None:
            return
        yield event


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
            tr(
                "This takes {tokens:,} tokens, and {model} can hold {most:,}.",
                tokens=tokens,
                model=engine.info.name,
                most=engine.context,
            )
        )


def reading(done: int, tokens: int) -> str:
    return tr("reading {done:,} of {tokens:,} tokens", done=done, tokens=tokens)


def about(subject: str, tell: TellNews) -> TellNews:
    return lambda doing: tell(busy_with(subject, doing))


def busy_with(subject: str, doing: str) -> str:
    # Translators: as in "Round 2: reading 64 of 512 tokens".
    return tr("{subject}: {doing}", subject=subject, doing=doing)
