"""The benchmark's process: willviz's own loop and the baselines, on one model, a turn at a time."""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.prompt.fitter import PromptFitter, most_that_fit
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET, Settings
from willviz.storage import filler
from willviz.worker.engine_start import open_llama
from willviz.worker.process import Line, as_refusal
from willviz.worker.protocol import Setup

if TYPE_CHECKING:
    from willviz.engine.interface import Engine

# Counting keeps any model writing, without forcing its tokens.
_TASK, _START = Block("user", "Count from 1 to 500."), "1, 2, 3, 4,"


@dataclass(frozen=True)
class Prepare:
    """Fills every runner's cache to a length, and saves willviz's own to a file."""

    length: int
    writes: int  # tokens, in each run
    reads: int  # the last so many of the prompt
    cache: Path


@dataclass(frozen=True)
class Prepared:
    info: ModelInfo
    question: TurnRequest
    runners: tuple[str, ...]  # send one of these for its tokens a second
    threads: int


@contextmanager
def open_filled(cache: Path, setup: Setup) -> Iterator["Engine"]:
    """The window's engine, spared a second reading of the same prompt."""
    with open_llama(setup) as engine:
        engine.restore(pickle.loads(cache.read_bytes()))
        yield engine


def race(line: Line, path: Path) -> None:
    try:
        with ExitStack() as opened:
            track = _Track(path, opened)
            while True:
                order = line.inbox.get()
                line.send(track.prepare(order) if isinstance(order, Prepare) else track.run(order))
    except Exception as error:
        line.send(as_refusal(error))


class _Track:
    def __init__(self, path: Path, opened: ExitStack) -> None:
        from willviz.bench import baselines
        from willviz.engine.llama import context
        from willviz.engine.llama import model as llama

        self._engine = engine = opened.enter_context(llama.load(path, DEFAULT_BUDGET))
        if engine.context < DEFAULT_BUDGET or not engine.info.shape:
            raise Refusal(f"The benchmark needs a plain cache of {DEFAULT_BUDGET:,} tokens.")
        self._threads, gpu = context.threads(), not engine.info.backend.startswith("CPU")
        self._bare = {
            flash: baselines.Bare(engine.model, DEFAULT_BUDGET, flash) for flash in (False, True)
        }
        self._wrapped = baselines.Wrapped(path, DEFAULT_BUDGET, self._threads, gpu)
        for free in (*(bare.free for bare in self._bare.values()), self._wrapped.free):
            opened.callback(free)
        self._runs: dict[str, Callable[[], float]] = {}

    def run(self, runner: str) -> float:
        return self._runs[runner]()

    def prepare(self, order: Prepare) -> Prepared:
        engine, question = self._engine, self._question(order.length, order.writes)
        call = self._call(question)
        engine.keep(call.prompt.tokens + len(engine.vocabulary.encode(_START)))
        saved = engine.save()
        order.cache.write_bytes(pickle.dumps(saved))
        self._wrapped.fill(saved)
        start = max(0, call.prompt.tokens - order.reads)
        self._runs = {
            "write headless": lambda: writing_speed(self._call(question)),
            "write wrapped": partial(self._wrapped.write, saved.cached_ids, order.writes // 4),
            "read headless": partial(self._read, question, start),
        }
        counts = {self._threads, *([] if engine.info.backend == "Metal" else [_cores()])}
        for flash, bare in self._bare.items():
            bare.use(self._threads)
            bare.fill(saved)
            for threads in sorted(counts):
                name = f"bare, flash attention {'on' if flash else 'off'}, {threads} threads"

                def using(run: Callable[[], float], use: Callable[[], None]) -> float:
                    use()
                    return run()

                use = partial(bare.use, threads)
                write = partial(bare.write, saved.cached_ids, order.writes)
                self._runs[f"write {name}"] = partial(using, write, use)
                self._runs[f"read {name}"] = partial(
                    using, partial(bare.read, saved.cached_ids, start), use
                )
        return Prepared(engine.info, question, tuple(self._runs), self._threads)

    def _question(self, length: int, writes: int) -> TurnRequest:
        """As many filler turns as fit the length, and a system prompt padded to make it up."""
        pairs = filler.exchanges() * 3
        settings = Settings(reserve=writes, max_tokens=writes)

        def tokens(history: tuple[Block, ...], padding: int) -> int:
            system = Block("system", "Answer." + " Yes" * padding)
            cuts = PromptFitter(
                history, replace(settings, system=system), self._engine.template.tokenize_blocks
            )
            return cuts.needs(cuts.most) - writes

        def history(turns: int) -> tuple[Block, ...]:
            return (*(block for pair in pairs[:turns] for block in pair), _TASK)

        chat = history(most_that_fit(len(pairs), lambda n: tokens(history(n), 0) <= length))
        padding = most_that_fit(length, lambda n: tokens(chat, n) <= length)
        system = Block("system", "Answer." + " Yes" * padding)
        return TurnRequest(chat, replace(settings, system=system), start=_START)

    def _call(self, question: TurnRequest) -> Call:
        from willviz.chat.turn import dry_run

        return dry_run(self._engine, question)

    def _read(self, question: TurnRequest, start: int) -> float:
        self._engine.keep(start)
        call = self._call(replace(question, settings=replace(question.settings, max_tokens=1)))
        return call.cache.computed / call.read_seconds


def writing_speed(call: Call) -> float:
    return len(call.steps) / call.write_seconds


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
