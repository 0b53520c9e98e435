"""Runs the model for an experiment, and says how far it has got."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from willviz.chat.call import CHUNK
from willviz.chat.turn import build_prompt, take_turn
from willviz.core.calls import Call, advance
from willviz.core.errors import Refusal
from willviz.core.prompt.prompt import Prompt
from willviz.core.request import TurnRequest
from willviz.engine.interface import Engine
from willviz.experiments.experiment import Notify
from willviz.why.scores import rewind


class Asked(NamedTuple):
    call: Call  # its `before` has the calls that wrote a summary first
    wait: float  # seconds until the reply's prompt had been read
    seconds: float  # until the reply was whole

    @property
    def reply(self) -> str:
        return self.call.reply.strip() + "…" * (self.call.stop in ("max_tokens", "budget"))


def ask(engine: Engine, question: TurnRequest, tell: Notify) -> Asked:
    """Tools are offered as in the chat, but never run."""
    began = read = perf_counter()
    call = None
    for event in take_turn(engine, replace(question, dry=True)):
        call = advance(call, event)
        doing = "Summing up: " if call.cause == "summary" else ""
        if not call.steps:
            read = perf_counter()
            tell(doing + reading(call.cache.cells, call.to_read))
        else:
            tell(f"{doing}writing token {len(call.steps):,}")
    assert call is not None
    return Asked(call, read - began, perf_counter() - began)


def prompt_for(engine: Engine, question: TurnRequest) -> Prompt:
    require_room(engine, question.settings.budget)
    return build_prompt(engine, question)


def hold(engine: Engine, ids: Sequence[int], tell: Notify) -> None:
    """Leaves exactly these tokens in the cache, as an ordinary read gives them."""
    rewind(engine, ids)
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


def about(subject: str, tell: Notify) -> Notify:
    return lambda doing: tell(f"{subject}: {doing}")
