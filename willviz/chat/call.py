"""One call to the model: it reads a prompt, then writes one token at a time."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from time import perf_counter

from willviz.chat.steering import Steering
from willviz.core.calls import Began, CacheUse, Call, Ended, Event, Read, Step, Stop, Wrote, advance
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt.cache_shift import plan_shift
from willviz.core.prompt.prompt import shared_start
from willviz.core.reading_plan import ReadingPlan
from willviz.engine.interface import Engine, Interrupted
from willviz.engine.sampling import Distribution, Logits

# Large enough to be quick, small enough to show progress, and fixed, so that the same path gives
# the same numbers.
CHUNK = 128

Stopped = Callable[[], bool]


def make_call(
    engine: Engine,
    call: Call,
    steering: Steering,
    stopped: Stopped,
    plan: ReadingPlan | None = None,
) -> Generator[Event, None, tuple[Call, Ended]]:
    """Returns the call and its last event, which is for the caller to complete and yield.

    At every event the engine's cache holds exactly the cells that the call has counted.
    """
    settings, ids = call.settings, call.ids
    if not ids:
        raise Refusal(tr("There is nothing to send: the chat is empty."))
    if len(ids) > settings.budget:
        raise Refusal(
            tr(
                "The prompt and the reply so far come to {tokens:,} tokens, and the budget is"
                " {budget:,}.",
                tokens=len(ids),
                budget=settings.budget,
            )
        )

    # 1. Cells that already hold the same start can stay. The last token is always read,
    #    because reading it is what gives the probabilities of the next.
    call = replace(call, cache=_reuse(engine, call, plan))
    yield Began(call)

    # 2. Read the rest.
    began = perf_counter()
    for logits in read_along(engine, ids, stopped, plan):  # noqa: B007
        yield (read := Read(len(engine.cached_ids) - call.cache.reused, perf_counter() - began))
        call = advance(call, read)
    read_at = perf_counter()

    # 3. Write: pick a token by its probability, read it too, and repeat.
    stop: Stop | None = "stopped" if len(engine.cached_ids) < len(ids) else None
    while not (stop := stop or _limit(call, stopped())):
        step = _next_step(engine, call, steering, logits)
        logits = engine.read([step.chosen.id])
        stop = "end" if step.ends else None
        yield (wrote := Wrote(step))
        call = advance(call, wrote)

    if settings.cache == "discard":
        engine.keep(0)
    return call, Ended(stop, read_at - began, perf_counter() - read_at)


def read_along(
    engine: Engine, ids: Sequence[int], stopped: Stopped, plan: ReadingPlan | None = None
) -> Iterator[Logits]:
    """Reads the tokens that the cache lacks, a chunk at a time. It can stop within a chunk."""
    usual = engine.interrupt
    while (start := len(engine.cached_ids)) < len(ids) and not stopped():
        stop = plan.stop(start, len(ids), CHUNK) if plan else start + CHUNK
        engine.interrupt = stopped
        try:
            logits = engine.read(ids[start:stop])
        except Interrupted:
            return
        finally:
            engine.interrupt = usual
        yield logits


def read_ahead(engine: Engine, call: Call, stopped: Stopped) -> Iterator[Event]:
    """Reads all of a prompt that comes before the message still being typed. It writes nothing."""
    ids = call.prompt.known_ids
    engine.keep(reusable(engine, ids))
    reused = len(engine.cached_ids)
    yield Began(replace(call, cache=CacheUse(reused)))
    for _ in read_along(engine, ids, stopped):
        yield Read(len(engine.cached_ids) - reused)
    yield Ended("stopped")


def reusable(engine: Engine, ids: Sequence[int]) -> int:
    """How many cache cells already hold what a fresh reading of these tokens begins with."""
    return min(engine.unshifted, shared_start(engine.cached_ids, ids))


def _reuse(engine: Engine, call: Call, plan: ReadingPlan | None) -> CacheUse:
    """Empties the cells that the call has no use for. Only a shift may use shifted ones."""
    mode, ids = call.settings.cache, call.ids[:-1]
    kept = 0 if mode == "discard" else reusable(engine, ids)
    kept = plan.kept(kept, len(call.ids)) if plan else kept
    cannot_shift = False
    if mode == "shift":
        gaps, reused = plan_shift(engine.cached_ids, engine.unshifted, call.prompt, ids)
        cannot_shift = not all(engine.remove_cells(gap.start, gap.stop) for gap in reversed(gaps))
        kept = kept if cannot_shift else reused
    engine.keep(kept)
    cells = len(engine.cached_ids)
    return CacheUse(cells, shifted=cells - engine.unshifted, cannot_shift=cannot_shift)


def _next_step(engine: Engine, call: Call, steering: Steering, logits: Logits) -> Step:
    vocabulary, allowed = engine.vocabulary, steering.grammar(call)
    distribution = Distribution(logits, call.settings.sampling, vocabulary.piece, allowed)
    picked = distribution.pick(len(call.steps))
    forced = steering.instead(call, picked)
    token = picked if forced is None else forced
    ends, constrained = vocabulary.ends_reply(token), allowed is not None and forced is None
    chosen = distribution.choice(token)
    return Step(chosen, distribution.top(), forced is not None, ends, constrained)


def _limit(call: Call, stopped: bool) -> Stop | None:
    if len(call.steps) >= call.settings.max_tokens:
        return "max_tokens"
    if call.prompt.tokens + len(call.steps) >= call.settings.budget:
        return "budget"
    return "stopped" if stopped else None
