"""One turn of a chat. The model remembers nothing, so the whole stack is sent every time."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter

from willviz.core.blocks import Block
from willviz.core.calls import Began, CacheUse, Call, Cause, Ended, Event, Read, Step, Stop, Wrote
from willviz.core.errors import Refusal
from willviz.core.fitting import fit
from willviz.core.prompt import shared_start
from willviz.core.settings import Settings
from willviz.engine.interface import Engine
from willviz.engine.sampling import Odds, check

# Small enough that Stop is heard soon; fixed, so that the same path gives the same numbers.
CHUNK = 32


@dataclass(frozen=True)
class Question:
    history: tuple[Block, ...]
    settings: Settings
    cause: Cause = "send"
    inherited: tuple[Step, ...] = ()  # the start of another reply, to go on from
    forced: int | None = None  # the token to write next, whatever the odds


def take_turn(
    engine: Engine, question: Question, stopped: Callable[[], bool] = lambda: False
) -> Iterator[Event]:
    """At every event the engine's cache holds exactly the cells that the call has counted."""
    settings = question.settings
    check(settings.sampling)
    if settings.budget > engine.context:
        raise Refusal(
            f"A budget of {settings.budget:,} is more than the {engine.context:,} tokens"
            f" that {engine.info.name} can hold."
        )
    if settings.sampling.seed is None and not settings.sampling.greedy:
        settings = replace(settings, sampling=replace(settings.sampling, seed=secrets.randbits(31)))

    # 1. Stack as many blocks as fit the budget, and turn them into token ids.
    prompt = fit(question.history, settings, partial(engine.template.lay_out, day=settings.date))
    steps = question.inherited
    ids = prompt.ids + tuple(step.chosen.id for step in steps)
    if not ids:
        raise Refusal("There is nothing to send: the chat is empty.")
    if len(ids) > settings.budget:
        raise Refusal(
            f"The prompt and the reply so far come to {len(ids):,} tokens,"
            f" and the budget is {settings.budget:,}."
        )

    # 2. Cells that already hold the same start can stay. The last token is always read,
    #    because reading it is what gives the odds of the next.
    engine.keep(shared_start(engine.held, ids[:-1]) if settings.cache == "reuse" else 0)
    reused = len(engine.held)
    yield Began(
        Call(engine.info, settings, prompt, question.cause, steps, len(steps), CacheUse(reused))
    )

    # 3. Read the rest.
    began = perf_counter()
    while len(engine.held) < len(ids) and not stopped():
        logits = engine.read(ids[len(engine.held) :][:CHUNK])
        yield Read(len(engine.held) - reused)
    read_at = perf_counter()

    # 4. Write: pick a token from the odds, read it too, and repeat.
    written = len(steps)
    stop: Stop | None = "stopped" if len(engine.held) < len(ids) else None
    while not (stop := stop or _limit(settings, prompt.tokens, written, stopped())):
        odds = Odds(logits, settings.sampling, engine.vocabulary.piece)
        forced = question.forced if written == len(steps) else None
        token = odds.pick(written) if forced is None else forced
        ends = engine.vocabulary.ends_reply(token)
        step = Step(odds.choice(token), odds.top(), forced is not None, ends)
        logits = engine.read([token])
        written += 1
        stop = "end" if ends else None
        yield Wrote(step)

    if settings.cache == "discard":
        engine.keep(0)
    yield Ended(stop, read_at - began, perf_counter() - read_at)


def _limit(settings: Settings, prompt: int, written: int, stopped: bool) -> Stop | None:
    if written >= settings.max_tokens:
        return "max_tokens"
    if prompt + written >= settings.budget:
        return "budget"
    return "stopped" if stopped else None
