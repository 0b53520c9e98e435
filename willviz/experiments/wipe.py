"""Compares a kept, a wiped and a shifted KV cache, by their time and their answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Literal

from willviz.core.blocks import exchange_starts
from willviz.core.calls import Call
from willviz.core.language import Later, figure, sentences, tr
from willviz.core.prompt.fitter import TooLong
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN
from willviz.core.request import TurnRequest
from willviz.core.settings import Sampling
from willviz.core.units import duration, points
from willviz.engine.interface import Engine
from willviz.experiments.experiment import (
    Asked,
    Subject,
    TellNews,
    about,
    ask,
    fill_cache,
    prompt_for,
    warm_up,
)

Way = Literal["kept", "wiped", "shifted", "read_again"]
NAMES: dict[Way, Later] = {
    "kept": Later("Cache kept"),
    "wiped": Later("Cache wiped"),
    "shifted": Later("Turn dropped, cells shifted"),
    "read_again": Later("Turn dropped, read again"),
}
_NO_TURN = Later("The prompt has no earlier turn to drop, so no shift was tried.")
_NO_SHIFT = Later("The cells couldn't be shifted here, so they were read again.")
_SKIPPED = {reason.message: reason for reason in (_NO_TURN, _NO_SHIFT)}


@dataclass(frozen=True)
class Wait:
    round: int
    way: Way
    seconds: float  # until the first token
    reply: str
    reused: int
    computed: int
    shifted: int
    # In any token's probability: "wiped" against "kept", and "read_again" against "shifted".
    difference: float | None = None
    skipped: str = ""  # why the later ways weren't tried, in English, as files hold it

    @property
    def skipped_because(self) -> str:
        return _SKIPPED[self.skipped]() if self.skipped else ""


def largest_difference(one: Call, other: Call) -> float:
    """Over the likeliest tokens at each step, for as long as both had written the same.

    A token that only one lists is at most as likely as the last that the other lists.
    """
    largest = 0.0
    for a, b in zip(one.steps, other.steps, strict=False):
        for mine, theirs in ((a.top, b.top), (b.top, a.top)):
            known = {choice.id: choice.p for choice in theirs}
            largest = max(largest, *(c.p - known.get(c.id, theirs[-1].p) for c in mine))
        if a.chosen.id != b.chosen.id:
            break
    return largest


def typical_wait(results: Sequence[Wait], way: Way) -> Wait | None:
    """The latest trial, with the median time and the largest difference of them all."""
    same = [result for result in results if result.way == way]
    if not same:
        return None
    differences = [result.difference for result in same if result.difference is not None]
    seconds = median(result.seconds for result in same)
    return replace(same[-1], seconds=seconds, difference=max(differences, default=None))


@dataclass(frozen=True)
class Wiping:
    subject: Subject
    rounds: int = 2

    @property
    def context(self) -> int:
        return self.subject.request.settings.budget

    @property
    def trials(self) -> int:
        return self.rounds * len(NAMES)

    def run(self, engine: Engine, tell: TellNews) -> Iterator[Wait]:
        request = self.subject.under(policy="oldest", cache="reuse", sampling=Sampling()).request
        prompt = prompt_for(engine, request)
        newest = max(exchange_starts(request.history), default=OPEN)
        before = prompt.ids[: prompt.starts[newest]]
        shorter = _one_turn_less(engine, request, prompt)
        warm_up(engine)
        for number in range(1, self.rounds + 1):
            fill_cache(
                engine, before, about(tr("Filling the cache, as the chat so far would"), tell)
            )
            kept = ask(engine, request, about(NAMES["kept"](), tell))
            yield _wait(number, "kept", kept)
            engine.keep(0)
            wiped = ask(engine, request, about(NAMES["wiped"](), tell))
            yield _wait(number, "wiped", wiped, kept, "" if shorter else _NO_TURN.message)
            if shorter:
                fill_cache(engine, before, tell)
                shifting = shorter.with_settings(cache="shift")
                shifted = ask(engine, shifting, about(NAMES["shifted"](), tell))
                moved = shifted.call.cache.shifted
                yield _wait(number, "shifted", shifted, None, "" if moved else _NO_SHIFT.message)
                if moved:
                    again = ask(engine, shorter, about(NAMES["read_again"](), tell))
                    yield _wait(number, "read_again", again, shifted)

    def finding(self, results: Sequence[Wait]) -> str:
        kept, wiped, shifted, again = (typical_wait(results, way) for way in NAMES)
        if not (kept and wiped):
            return ""
        waits = {"before": duration(kept.seconds), "after": duration(wiped.seconds)}
        said = [tr("Wiping the cache took the wait from {before} to {after}.", **waits)]
        said.append(_compared(kept, wiped))
        if shifted and again:
            ratio = again.seconds / shifted.seconds
            faster = tr(
                "Shifting was {ratio} times as fast as reading again, but it is a different"
                " computation.",
                ratio=figure(ratio, ".1f" if ratio < 10 else ".0f"),
            )
            said += [faster, _compared(shifted, again)]
        return sentences(*said, results[-1].skipped_because)


def _one_turn_less(engine: Engine, request: TurnRequest, prompt: Prompt) -> TurnRequest | None:
    """With a budget one token too small, unless there is no turn that it could drop."""
    shorter = request.with_settings(budget=prompt.tokens + request.settings.reserve - 1)
    try:
        prompt_for(engine, shorter)
    except TooLong:
        return None
    return shorter


def _wait(
    number: int, way: Way, asked: Asked, against: Asked | None = None, skipped: str = ""
) -> Wait:
    use = asked.call.cache
    difference = largest_difference(asked.call, against.call) if against else None
    cells = use.reused, use.computed, use.shifted
    return Wait(number, way, asked.wait, asked.reply, *cells, difference, skipped)


def _compared(first: Wait, second: Wait) -> str:
    if first.reply == second.reply:
        if not second.difference:
            return tr("The answer stayed the same, and no probability moved.")
        moved = points(second.difference)
        return tr(
            "The answer stayed the same, and probabilities moved by up to {points}.", points=moved
        )
    if not second.difference:
        return tr("The answer changed, and no probability moved.")
    moved = points(second.difference)
    return tr("The answer changed, and probabilities moved by up to {points}.", points=moved)
