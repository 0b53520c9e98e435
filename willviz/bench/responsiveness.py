"""How the window feels: steps, stalls, Stop, memory, and what it costs when idle."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import quantiles
from time import perf_counter
from typing import Any

import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from willviz.app.actions.conversation import Regenerate, Send, Stop, Type
from willviz.app.actions.navigation import Drag, GoToTurn, Release, StepTurn
from willviz.app.actions.options import TryBudget, WipeCache
from willviz.app.state import Action
from willviz.bench import rig
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.settings import DEFAULT_BUDGET, Settings
from willviz.storage import filler
from willviz.ui.shell.window import Window

_TURNS = (200, 2000)
_STEPS, _STOPS = 100, 3
_IDLE_SECONDS = 10
_SETTINGS = Settings(system=Block("system", "Answer briefly."), max_tokens=96)
_TASK, _START = Block("user", "Count from 1 to 500."), "1, 2, 3, 4,"


def measure(model: Path, folder: Path, say: Callable[[str], None]) -> dict[str, Any]:
    stalls: dict[str, float] = {}
    with rig.opened(model) as window:
        say("Timing the window's stalls…")
        QApplication.processEvents()
        with longest_stall(stalls, "loading"):
            rig.counted(window)
        rig.show(window, [*_chat(_TURNS[0]), _TASK], _SETTINGS)
        with longest_stall(stalls, "reading"):
            window.dispatch(Regenerate(start=_START))
            rig.wait(window, lambda state: not state.pending or _writing(state.pending.call))
        with longest_stall(stalls, "writing"):
            call = rig.answer(window)
            rig.pause(0.3)
        memory = _memory(window, model, call)
        say("Timing Stop…")
        stops = {"writing": _stop(window, False), "reading": _stop(window, True)}
        say("Waiting, to see what an idle window costs…")
        idle = _idle(window)
        new_turn, steps = _new_turn(window), {}
        for turns in _TURNS:
            say(f"Importing and stepping through {turns:,} turns…")
            path = written_chat(folder, turns)
            with longest_stall(stalls, f"importing {turns:,} turns"):
                import_chat(window, path, turns)
            steps[str(turns)] = _steps(window, turns)
    return {
        "step_ms": steps,
        "stall_ms": stalls,
        "stop_ms": stops,
        "new_turn": new_turn,
        "memory_mb": memory,
        "idle_cpu_percent": idle,
    }


def _chat(turns: int) -> list[Block]:
    """Numbered, so that no two blocks are the same and each has to be counted."""
    pairs = islice(cycle(filler.exchanges()), turns)
    return [Block(b.role, f"{n}. {b.text}") for n, pair in enumerate(pairs, 1) for b in pair]


def _writing(call: Call | None) -> bool:
    return bool(call and call.steps)


@contextmanager
def longest_stall(stalls: dict[str, float], name: str) -> Iterator[None]:
    """The longest that a timer of one millisecond had to wait for its turn."""
    beats, timer = [perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(perf_counter()))
    timer.start()
    try:
        yield
    finally:
        timer.stop()
    stalls[name] = 1000 * max(b - a for a, b in pairwise([*beats, perf_counter()]))


def written_chat(folder: Path, turns: int) -> Path:
    messages = [{"role": block.role, "content": block.text} for block in _chat(turns)]
    (path := folder / f"{turns}.json").write_text(json.dumps(messages), "utf-8")
    return path


def import_chat(window: Window, path: Path, turns: int) -> None:
    window.files.open(path)
    rig.wait(window, lambda state: len(state.chat.nodes) == 2 * turns)
    # The oldest block is counted last. Looking at all of them meanwhile would itself be a stall.
    rig.wait(window, lambda state: state.chat.history[0] in state.token_counts.parts)
    rig.counted(window)


def _steps(window: Window, turns: int) -> dict[str, float]:
    def painted(action: Action) -> float:
        began = perf_counter()
        window.dispatch(action)
        QApplication.processEvents()
        return 1000 * (perf_counter() - began)

    window.dispatch(TryBudget(DEFAULT_BUDGET))  # an import opens whole
    window.dispatch(GoToTurn(turns - 1))
    rig.pause(0.5)
    slider = [painted(Drag(DEFAULT_BUDGET - 18 * step)) for step in range(_STEPS)]
    for action in (Release(), Stop(), GoToTurn(turns - 1)):
        window.dispatch(action)
    rig.pause(0.5)
    turn = [painted(StepTurn(-1)) for _ in range(_STEPS)]
    return {"slider": quantiles(slider, n=20)[-1], "turn": quantiles(turn, n=20)[-1]}


def _stop(window: Window, while_reading: bool) -> float:
    """The longest time from Stop until the window knows that the engine has stopped."""
    waits = []
    for attempt in range(_STOPS):
        if while_reading:
            window.dispatch(WipeCache())
            rig.wait(window, lambda state: not state.engine.last)
        window.dispatch(Regenerate(start=_START))
        rig.wait(window, lambda state: not state.pending or state.pending.call)
        rig.pause(0.2 + 0.13 * attempt)
        began = perf_counter()
        window.dispatch(Stop())
        rig.wait(window, lambda state: not state.engine.last or state.engine.last.stop, 1)
        waits.append(1000 * (perf_counter() - began))
    return max(waits)


def _new_turn(window: Window) -> dict[str, int]:
    rig.show(window, _chat(4), _SETTINGS)
    calls = []
    for text in ("Say hello.", "Say goodbye."):
        window.dispatch(Type(text))
        window.dispatch(Send())
        calls.append(rig.answer(window))
    before, after = calls
    return {"new": after.prompt.tokens - len(before.ids), "read": after.cache.computed}


def _processes(window: Window) -> list[psutil.Process]:
    return [psutil.Process(), psutil.Process(window.workspace.own.session.pid)]


def _memory(window: Window, model: Path, call: Call) -> float:
    """Resident in both processes with a full window, less the weights and the cache."""
    cache = DEFAULT_BUDGET * call.model.shape.bytes_per_token if call.model.shape else 0
    resident = sum(int(process.memory_info().rss) for process in _processes(window))
    return (resident - model.stat().st_size - cache) / 1e6


def _idle(window: Window) -> float:
    """As a share of one core."""
    rig.pause(1)
    processes = _processes(window)
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    rig.pause(_IDLE_SECONDS)
    after = sum(sum(process.cpu_times()[:2]) for process in processes)
    return float(100 * (after - before) / _IDLE_SECONDS)
