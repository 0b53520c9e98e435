"""The cost of length: the time to read a prompt, and the cache that it fills."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np

from willviz.core.language import sentences, tr
from willviz.core.prompt.prompt import Prompt
from willviz.core.units import duration, mebibytes
from willviz.engine.interface import Engine
from willviz.experiments.experiment import (
    TellNews,
    busy_with,
    reading,
    require_room,
    small_talk,
    warm_up,
)
from willviz.storage import filler

TURN = 64  # the new tokens of one turn
_MOST_LENGTHS = 16
_FEWEST_TO_FIT = 4
_UNEVEN = 1.25  # the slowest round over the quickest


@dataclass(frozen=True)
class TimedReading:
    round: int
    tokens: int
    seconds_cache_off: float  # to read them all, from an empty cache
    seconds_cache_on: float  # to read the last TURN of them, with the rest in the cache
    cache_bytes: int  # as llama.cpp counts them


class CurveFit(NamedTuple):
    """Reading n tokens takes linear × n + quadratic × n² seconds."""

    linear: float
    quadratic: float


def typical(results: Sequence[TimedReading]) -> list[TimedReading]:
    """The median over the rounds at each length, so that one busy moment doesn't bend the fit."""
    points = []
    for tokens in sorted({result.tokens for result in results}):
        same = [result for result in results if result.tokens == tokens]
        off = median(result.seconds_cache_off for result in same)
        on = median(result.seconds_cache_on for result in same)
        points.append(TimedReading(0, tokens, off, on, same[0].cache_bytes))
    return points


def fitted(results: Sequence[TimedReading]) -> CurveFit | None:
    """By least squares, with neither part below zero."""
    points = typical(results)
    if len(points) < _FEWEST_TO_FIT:
        return None
    n = np.array([point.tokens for point in points], float)
    seconds = np.array([point.seconds_cache_off for point in points])
    linear, quadratic = np.linalg.lstsq(np.column_stack([n, n**2]), seconds)[0]
    if quadratic < 0:
        return CurveFit(float(n @ seconds / (n @ n)), 0.0)
    if linear < 0:
        return CurveFit(0.0, float(n**2 @ seconds / (n**2 @ n**2)))
    return CurveFit(float(linear), float(quadratic))


@dataclass(frozen=True)
class Length:
    tokens: int = 2048
    rounds: int = 3
    day: str = ""

    @property
    def context(self) -> int:
        return self.tokens

    @property
    def lengths(self) -> range:
        step = TURN * -(-self.tokens // (TURN * _MOST_LENGTHS))
        return range(step, self.tokens + 1, step)

    @property
    def trials(self) -> int:
        return self.rounds * len(self.lengths)

    def run(self, engine: Engine, tell: TellNews) -> Iterator[TimedReading]:
        """Reading a long prompt is reading each of its beginnings, so one pass times them all."""
        require_room(engine, self.tokens)
        blocks = [*small_talk(len(filler.exchanges())), *small_talk(1)[:1]]
        talk = Prompt(engine.template.tokenize_blocks(list(enumerate(blocks)), self.day))
        ids = list(islice(cycle(talk.ids), max(self.lengths, default=0)))
        warm_up(engine)
        for number in range(1, self.rounds + 1):
            engine.keep(0)
            times: list[float] = []
            for start in range(0, len(ids), TURN):
                tell(busy_with(tr("Round {number}", number=number), reading(start, len(ids))))
                began = perf_counter()
                engine.read(ids[start : start + TURN])
                times.append(perf_counter() - began)
                if (cells := start + TURN) in self.lengths:
                    yield TimedReading(number, cells, sum(times), times[-1], engine.cache_bytes)

    def finding(self, results: Sequence[TimedReading]) -> str:
        if not (fit := fitted(results)):
            return ""
        last = typical(results)[-1]
        linear, quadratic = fit.linear * last.tokens, fit.quadratic * last.tokens**2
        said = tr(
            "At {tokens:,} tokens, a turn with {new} new ones waits {without} with the cache off,"
            " and {with_it} with it on. The fit puts {share:.0%} of the full read in the quadratic"
            " part. The cache takes {size}.",
            tokens=last.tokens,
            new=TURN,
            without=duration(last.seconds_cache_off),
            with_it=duration(last.seconds_cache_on),
            share=quadratic / (linear + quadratic),
            size=mebibytes(last.cache_bytes),
        )
        rounds = [result.seconds_cache_off for result in results if result.tokens == last.tokens]
        if max(rounds) <= _UNEVEN * min(rounds):
            return said
        caution = tr(
            "The rounds took from {least} to {most}, so other work may have bent the curve.",
            least=duration(min(rounds)),
            most=duration(max(rounds)),
        )
        return sentences(said, caution)
