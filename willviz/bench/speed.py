"""Tokens a second, beside the baselines. Runners take turns, so all meet the same noise."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from willviz.app.actions.conversation import Regenerate
from willviz.bench import rig
from willviz.bench.runners import OUR_CACHE, Prepare, Prepared, open_filled, started, writing_speed
from willviz.bench.served import ServedRunner

LENGTHS = (1900, 256)  # the window's engine opens with the first one's cache
_SELDOM_MS = 400  # each look at the window takes a core from the model that is being timed

Speeds = dict[str, list[float]]  # tokens a second in each round, by runner


class Effort(NamedTuple):
    rounds: int
    writing_rounds: int  # more, since writing's ratios lie nearer to their targets
    writes: int
    reads: int
    trials: int = 1  # rounds before those, which choose the baseline


QUICK, FULL = Effort(3, 3, 16, 64), Effort(15, 45, 32, 256, 3)


def measure(
    model: Path, effort: Effort, folder: Path, say: Callable[[str], None]
) -> dict[str, Any]:
    def in_window(start: str) -> float:
        window.dispatch(Regenerate(start=start))
        speed = writing_speed(rig.answer(window, _SELDOM_MS))
        rig.pause(0.1)  # for its last frame and its autosave, before the next runner starts
        return speed

    with ExitStack() as running:
        ask = running.enter_context(started(model))
        lengths, cache = {}, folder / "cache"
        for length in LENGTHS:
            say(f"Filling the caches with {length:,} tokens…")
            ready: Prepared = ask(Prepare(length, effort.writes, effort.reads, cache))
            if length == LENGTHS[0]:
                window = running.enter_context(rig.opened(model, partial(open_filled, cache)))
                served = ServedRunner(model, partial(open_filled, cache))
                running.callback(served.close)
                served.wait_until_loaded()
            rig.show(window, ready.request.history, ready.request.settings)
            runners = {name: partial(ask, name) for name in ready.runners}
            runners["write window"] = partial(in_window, ready.request.start)
            runners["write served"] = partial(served.write, ready.request)
            say(f"At {length:,} tokens: finding llama.cpp's fastest settings…")
            bare = {name: run for name, run in runners.items() if " bare" in name}
            tried = _rounds(bare, effort.trials, lambda _: None)
            best = {kind: _fastest(tried, kind) for kind in ("write", "read")}
            speeds = tried
            for doing, names in _races(best).items():
                rounds = effort.writing_rounds if doing == "writing" else effort.rounds
                tell = partial(_tell, say, f"At {length:,} tokens: {doing}", rounds)
                speeds |= _rounds({name: runners[name] for name in names}, rounds, tell)
            lengths[str(length)] = _compared(speeds, best)
    ratios = [each["ratios"] for each in lengths.values()]
    worse = {name: min((r[name] for r in ratios), key=itemgetter("median")) for name in ratios[0]}
    return {
        "model": ready.info.name,
        "quantization": ready.info.quantization,
        "backend": ready.info.backend,
        "threads": ready.threads,
        "rounds": effort.rounds,
        "writing_rounds": effort.writing_rounds,
        "ratios": {name: each["median"] for name, each in worse.items()},
        "intervals": {name: [each["low"], each["high"]] for name, each in worse.items()},
        "lengths": lengths,
    }


def _tell(say: Callable[[str], None], what: str, rounds: int, number: int) -> None:
    say(f"{what}, round {number + 1} of {rounds}…")


def _rounds(
    runners: Mapping[str, Callable[[], float]], rounds: int, tell: Callable[[int], None]
) -> Speeds:
    """Every other round runs backwards, so that a drift in the machine's speed cancels out."""
    speeds: Speeds = {name: [] for name in runners}
    for number in range(rounds):
        tell(number)
        for name in list(runners)[:: -1 if number % 2 else 1]:
            speeds[name].append(runners[name]())
    return speeds


def _fastest(speeds: Speeds, kind: str) -> str:
    return max((name for name in speeds if name.startswith(kind)), key=lambda n: median(speeds[n]))


def _races(best: dict[str, str]) -> dict[str, list[str]]:
    """Runners that are compared stand next to each other, as far as they can."""
    writing = ["write window", best["write"], "write headless", "write served", "write wrapped"]
    return {
        "writing": [*writing, f"write {OUR_CACHE}"],
        "reading": [best["read"], "read headless", f"read {OUR_CACHE}"],
    }


def _compared(speeds: Speeds, best: dict[str, str]) -> dict[str, Any]:
    def ratio(ours: str, theirs: str) -> rig.Spread:
        return rig.spread([a / b for a, b in zip(speeds[ours], speeds[theirs], strict=True)])

    return {
        "ratios": {
            "headless": ratio("write headless", best["write"]),
            "window": ratio("write window", best["write"]),
            "prefill": ratio("read headless", best["read"]),
            "over_llama_logprobs": ratio("write headless", "write wrapped"),
            "server": ratio("write served", "write headless"),
            "headless_same_cache": ratio("write headless", f"write {OUR_CACHE}"),
            "prefill_same_cache": ratio("read headless", f"read {OUR_CACHE}"),
        },
        "baselines": best,
        "tokens_per_second": {name: rig.spread(speeds[name]) for name in sorted(speeds)},
    }
