"""What every experiment has in common."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

from willviz.core.blocks import Block
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.storage import filler

Result = TypeVar("Result")
Notify = Callable[[str], None]  # hears what the model is busy with, between results

_SAMPLE_TURNS = 12


def quietly(_: str) -> None:
    pass


class Experiment(Protocol[Result]):
    @property
    def context(self) -> int:
        """The cells that it needs the cache to hold."""

    @property
    def trials(self) -> int:
        """The most results that it yields."""

    def run(self, engine: Engine, tell: Notify = quietly) -> Iterator[Result]: ...

    def finding(self, results: Sequence[Result]) -> str:
        """What these results show, and no more: they may be only the first few."""


@dataclass(frozen=True)
class Subject:
    """A chat that ends in a question, and the fact that the answer should hold."""

    question: TurnRequest
    fact: str = ""
    stem: str | None = None  # the words of an answer that lead up to it; None has them found

    def under(self, **settings: Any) -> "Subject":
        changed = replace(self.question.settings, **settings)
        return replace(self, question=replace(self.question, settings=changed))


def sample(day: str = "") -> Subject:
    """A name, some prepared turns, and the question. All of it fits its budget."""
    told = (Block("user", "My name is Priya.", "filler"), Block("assistant", "Got it.", "filler"))
    history = (*told, *small_talk(_SAMPLE_TURNS), Block("user", "What is my name?", "filler"))
    return Subject(TurnRequest(history, Settings(reserve=32, date=day)), "Priya", "Your name is")


def small_talk(exchanges: int) -> tuple[Block, ...]:
    """Prepared turns, from the top again when they run out."""
    prepared = filler.exchanges()
    return tuple(block for at in range(exchanges) for block in prepared[at % len(prepared)])
