"""How the window copes with an agent's 50 MB log, and with a chat of a million tokens."""

from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from PySide6.QtWidgets import QApplication

from willviz.app.actions.conversation import Stop
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import TryBudget
from willviz.bench import agent_log, rig
from willviz.bench.responsiveness import longest_stall
from willviz.core.blocks import Block, Role
from willviz.core.settings import BUDGET_PRESETS, Settings
from willviz.ui.panes.log.calls import CallsPane
from willviz.ui.shell.window import Window

LOG_BYTES = 50_000_000
TURNS = 5000
_ROUNDS, _STEPS = 5, 100
_SENTENCE = "The ferry leaves at noon, and the harbour café shuts soon after. "


def measure(model: Path, folder: Path, say: Callable[[str], None]) -> dict[str, float]:
    say("Reading an agent's log…")
    large, small = folder / "large.jsonl", folder / "small.jsonl"
    agent_log.write_log(large, LOG_BYTES)
    agent_log.write_log(small, LOG_BYTES // 10)
    rounds = [
        (agent_log.parse_seconds(large), *map(agent_log.read_seconds, (large, small)))
        for _ in range(_ROUNDS)
    ]
    figures = {
        "read_over_json": median(read / bare for bare, read, _ in rounds),
        "ten_times_the_size": median(read / tenth for _, read, tenth in rounds),
    }
    openings = [_opening(model, large) for _ in range(_ROUNDS)]
    figures |= {name: median(each[name] for each in openings) for name in openings[0]}
    say("Dragging the budget over a million tokens…")
    with rig.opened(model) as window:
        return figures | _slider(window)


def _opening(model: Path, log: Path) -> dict[str, float]:
    figures: dict[str, float] = {}
    with rig.opened(model) as window:
        rig.counted(window)
        plot, parse = window.board.pane(CallsPane).plot, agent_log.parse_seconds(log)
        with longest_stall(figures, "stall_ms"):
            began = perf_counter()
            window.files.open(log)
            rig.wait(window, lambda state: state.log and plot.drawn, 5)
            QApplication.processEvents()
            figures["plot_over_json"] = (perf_counter() - began) / parse
            rig.pause(2)  # counting and the autosave have begun
    return figures


def _slider(window: Window) -> dict[str, float]:
    roles: tuple[Role, Role] = ("user", "assistant")
    history = [Block(roles[n % 2], f"{n}. {_SENTENCE * 6}") for n in range(2 * TURNS)]
    rig.show(window, history, Settings())
    window.dispatch(TryBudget(BUDGET_PRESETS[-1]))
    rig.pause(3)
    tokens, steps = window.display.prompt.tokens, []
    for step in range(_STEPS):
        began = perf_counter()
        window.dispatch(Drag(tokens - step * (tokens // 1000)))
        QApplication.processEvents()
        steps.append(1000 * (perf_counter() - began))
    for action in (Release(), Stop()):
        window.dispatch(action)
    return {"slider_tokens": tokens, "slider_ms": quantiles(steps, n=20)[-1]}
