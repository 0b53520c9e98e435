"""The benchmark's process: willviz's own loop and the baselines, on one model, a turn at a time."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.prompt.fitter import PromptFitter, most_that_fit
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET, Settings
from willviz.storage import filler
from willviz.worker.engine_start import open_llama
from willviz.worker.process import Child, Died, ParentLine, as_refusal
from willviz.worker.protocol import Setup

if TYPE_CHECKING:
    from willviz.bench.baselines import Bare
    from willviz.engine.interface import Engine

OUR_CACHE = "plain loop, willviz's cache"  # shows what the settings alone gain; never the baseline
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
    request: TurnRequest
    runners: tuple[str, ...]  # send one of these for its tokens a second
    threads: int


@dataclass(frozen=True)
class ReadWhole:
    """Has one of the baselines read a prompt from its start, and answers with the seconds."""

    runner: str
    ids: tuple[int, ...]


Order = Prepare | ReadWhole | str


@contextmanager
def started(model: Path) -> Iterator[Callable[[Order], Any]]:
    """Starts the runners' process, and gives a function that waits for its answer to an order."""
    inbox: SimpleQueue[Any] = SimpleQueue()

    def ask(order: Order) -> Any:
        child.send(order)
        if isinstance(reply := inbox.get(), Died):
            raise Refusal(f"The benchmark crashed ({reply}). {model.name} may be damaged.")
        if isinstance(reply, Refusal):
            raise reply
        return reply

    with closing(Child(_serve, (model,), inbox.put)) as child:
        yield ask


@contextmanager
def open_filled(cache: Path, setup: Setup) -> Iterator["Engine"]:
    """The window's engine, spared a second reading of the same prompt."""
    with open_llama(setup) as engine:
        engine.restore(pickle.loads(cache.read_bytes()))
        yield engine


def _serve(line: ParentLine, path: Path) -> None:
    try:
        with ExitStack() as opened:
            runners = _Runners(path, opened)
            while True:
                line.send(runners.carry_out(line.inbox.get()))
    except Exception as error:
        line.send(as_refusal(error))


class _Runners:
    def __init__(self, path: Path, opened: ExitStack) -> None:
        from willviz.bench import baselines
        from willviz.chat.turn import dry_run
        from willviz.engine.llama import hardware
        from willviz.engine.llama import model as llama

        self._engine = engine = opened.enter_context(llama.load(path, DEFAULT_BUDGET))
        if engine.context < DEFAULT_BUDGET or not engine.info.shape:
            raise Refusal(f"The benchmark needs a plain cache of {DEFAULT_BUDGET:,} tokens.")
        ours, gpu = engine.options, not engine.info.backend.startswith("CPU")
        self._threads, self._call = ours.threads, partial(dry_run, engine)
        counts = sorted({ours.threads, *([] if gpu else [hardware.usable_cores()])})
        self._bare = {OUR_CACHE: (baselines.Bare(engine.model, ours), ours.threads)}
        for flash in (False, True):
            bare = baselines.Bare(engine.model, ours._replace(key_type="F16", flash=flash))
            for threads in counts:
                name = f"bare, flash attention {'on' if flash else 'off'}, {threads} threads"
                self._bare[name] = bare, threads
        self._loops = list(dict.fromkeys(bare for bare, _ in self._bare.values()))
        self._wrapped = baselines.Wrapped(path, DEFAULT_BUDGET, self._threads, gpu)
        for free in (*(bare.free for bare in self._loops), self._wrapped.free):
            opened.callback(free)
        self._runs: dict[str, Callable[[], float]] = {}

    def carry_out(self, order: Order) -> Prepared | float:
        if isinstance(order, ReadWhole):
            bare, threads = self._bare[order.runner.removeprefix("read ")]
            return len(order.ids) / _with_threads(bare, threads, bare.read, order.ids, 0)
        return self._prepare(order) if isinstance(order, Prepare) else self._runs[order]()

    def _prepare(self, order: Prepare) -> Prepared:
        engine, request = self._engine, self._request(order.length, order.writes)
        call = self._call(request)
        engine.keep(call.prompt.tokens + len(engine.vocabulary.encode(_START)))
        saved = engine.save()
        order.cache.write_bytes(pickle.dumps(saved))
        self._wrapped.fill(saved)
        ids, start = saved.cached_ids, max(0, call.prompt.tokens - order.reads)
        self._runs = {
            "write headless": lambda: writing_speed(self._call(request)),
            "write wrapped": partial(self._wrapped.write, ids, order.writes // 4),
            "read headless": partial(self._read, request, start),
        }
        for bare in self._loops:
            bare.use(self._threads)
            bare.fill(saved)
        for name, (bare, threads) in self._bare.items():
            timed = partial(_with_threads, bare, threads)
            self._runs[f"write {name}"] = partial(timed, bare.write, ids, order.writes)
            self._runs[f"read {name}"] = partial(timed, bare.read, ids, start)
        return Prepared(engine.info, request, tuple(self._runs), self._threads)

    def _request(self, length: int, writes: int) -> TurnRequest:
        """As many filler turns as fit the length, and a system prompt padded to make it up."""
        pairs = filler.exchanges() * 3

        def settings(padding: int) -> Settings:
            system = Block("system", "Answer." + " Yes" * padding)
            return Settings(reserve=writes, max_tokens=writes, system=system)

        def tokens(history: tuple[Block, ...], padding: int) -> int:
            fitter = PromptFitter(history, settings(padding), self._engine.template.tokenize_blocks)
            return fitter.needs(fitter.most) - writes

        def history(turns: int) -> tuple[Block, ...]:
            return (*(block for pair in pairs[:turns] for block in pair), _TASK)

        chat = history(most_that_fit(len(pairs), lambda n: tokens(history(n), 0) <= length))
        padding = most_that_fit(length, lambda n: tokens(chat, n) <= length)
        return TurnRequest(chat, settings(padding), start=_START)

    def _read(self, request: TurnRequest, start: int) -> float:
        self._engine.keep(start)
        call = self._call(request.with_settings(max_tokens=1))
        return call.cache.computed / call.read_seconds


def writing_speed(call: Call) -> float:
    return len(call.steps) / call.write_seconds


def _with_threads(bare: "Bare", threads: int, run: Callable[..., float], *args: object) -> float:
    bare.use(threads)
    return run(*args)
