"""Tokens a second, beside the baselines. Runners take turns, so all meet the same noise."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from statistics import median
from typing import Any, NamedTuple

from willviz.app.actions.conversation import Regenerate
from willviz.bench import rig
from willviz.bench.runners import Prepare, Prepared, open_filled, race, writing_speed
from willviz.bench.served import ServedRunner
from willviz.core.errors import Refusal
from willviz.worker.process import Child, Died, receive

LENGTHS = (1900, 256)  # the window's engine opens with the first one's cache


class Effort(NamedTuple):
    rounds: int
    writes: int
    reads: int


QUICK, FULL = Effort(3, 16, 64), Effort(7, 64, 512)


def measure(
    model: Path, effort: Effort, folder: Path, say: Callable[[str], None]
) -> dict[str, Any]:
    inbox: SimpleQueue[Any] = SimpleQueue()

    def ask(order: Prepare | str) -> Any:
        child.send(order)
        if isinstance(reply := receive(inbox), Died):
            raise Refusal(f"The benchmark crashed ({reply}). {model.name} may be damaged.")
        if isinstance(reply, Refusal):
            raise reply
        return reply

    def in_window(start: str) -> float:
        window.dispatch(Regenerate(start=start))
        speed = writing_speed(rig.answer(window))
        rig.pause(0.1)  # for its last frame and its autosave, before the next runner starts
        return speed

    with ExitStack() as running:
        child = Child(race, (model,), inbox.put)
        running.callback(child.close)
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
            speeds: dict[str, list[float]] = {name: [] for name in sorted(runners)}
            for number in range(effort.rounds):
                say(f"At {length:,} tokens: round {number + 1} of {effort.rounds}…")
                for name in sorted(runners, reverse=bool(number % 2)):
                    speeds[name].append(runners[name]())
            lengths[str(length)] = _compared(speeds)
    ratios = [each["ratios"] for each in lengths.values()]
    return {
        "model": ready.info.name,
        "quantization": ready.info.quantization,
        "backend": ready.info.backend,
        "threads": ready.threads,
        "rounds": effort.rounds,
        "ratios": {name: min(each[name]["median"] for each in ratios) for name in ratios[0]},
        "lengths": lengths,
    }


def _compared(speeds: dict[str, list[float]]) -> dict[str, Any]:
    def fastest(kind: str) -> str:
        bare = (name for name in speeds if name.startswith(f"{kind} bare"))
        return max(bare, key=lambda name: median(speeds[name]))

    def ratio(ours: str, theirs: str) -> rig.Spread:
        return rig.spread([a / b for a, b in zip(speeds[ours], speeds[theirs], strict=True)])

    return {
        "ratios": {
            "headless": ratio("write headless", fastest("write")),
            "window": ratio("write window", fastest("write")),
            "prefill": ratio("read headless", fastest("read")),
            "over_llama_logprobs": ratio("write headless", "write wrapped"),
            "server": ratio("write served", "write headless"),
        },
        "baselines": {kind: fastest(kind) for kind in ("write", "read")},
        "tokens_per_second": {name: rig.spread(each) for name, each in speeds.items()},
    }
