"""How long a learner waits for a cut's answer and for the recall curve, in the real window."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

from PySide6.QtWidgets import QApplication

from willviz.app.actions.conversation import Regenerate, Stop
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import WipeCache, WorkAhead
from willviz.app.actions.why import PauseCurve, Watch
from willviz.app.why.curve import Curve, curve_at
from willviz.bench import rig, runners
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.errors import Refusal
from willviz.core.prompt.fitter import most_that_fit
from willviz.core.settings import Settings
from willviz.storage import filler
from willviz.ui.shell.window import Window

SETTINGS = Settings(system=Block("system", "Answer briefly."), max_tokens=32)
_JOINED = 3  # filler exchanges in each turn, which keeps the curve to a few minutes
_YIELDS = 3
_POLL_MS = 10


def measure(
    model: Path, baseline: str, say: Callable[[str], None]
) -> tuple[dict[str, float], Call]:
    """The waits, and a call that read the full chat."""
    with rig.opened(model) as window:
        # Each measure has a fact of its own, so that none finds its work done by another.
        ask_cold = partial(_ask_cold, window, _filling(window))
        say("Timing a cut after an idle moment…")
        rig.pause(2 * ask_cold("7305").read_seconds)
        waits = {"release_unwatched_s": _release(window)}

        say("Timing the cliff…")
        reading, began = ask_cold("9164").read_seconds, perf_counter()
        window.dispatch(Watch("9164"))
        _until(window, lambda curve: all(curve.points[side] for side in curve.cliff_sides))
        waits["cliff_in_reads"] = (perf_counter() - began) / reading
        rig.pause(max(0, began + 2 * reading - perf_counter()))
        waits["release_idle_s"] = _release(window)

        say("Timing a cut that nothing prepared…")
        window.dispatch(WorkAhead(False))
        ask_cold("4821")
        waits["release_cold_s"] = _release(window)

        say("Timing the recall curve…")
        call = ask_cold("2957")
        waits["curve_over_bare"] = _curve_over_bare(window, "2957", model, baseline)
        waits["yield_s"] = _longest_yield(window)
    return waits, call


def _chat(code: str, turns: list[Block]) -> list[Block]:
    told = Block("user", f"The door code is {code}."), Block("assistant", "Noted.", "filler")
    return [*told, *turns, Block("user", "What is the door code?")]


def _filling(window: Window) -> list[Block]:
    """As many turns as the budget holds between the fact and the question."""
    pairs = filler.exchanges()

    def joined(exchanges: int) -> list[Block]:
        chosen = list(islice(cycle(pairs), exchanges))
        turns = (chosen[at : at + _JOINED] for at in range(0, exchanges, _JOINED))
        sides = (side for turn in turns for side in zip(*turn, strict=True))
        return [replace(side[0], text=" ".join(block.text for block in side)) for side in sides]

    def fits(exchanges: int) -> bool:
        rig.show(window, _chat("0000", joined(exchanges)), SETTINGS)
        return not window.display.dropped

    return joined(most_that_fit(SETTINGS.budget // 8, fits))


def _ask_cold(window: Window, turns: list[Block], code: str) -> Call:
    rig.show(window, _chat(code, turns), SETTINGS)
    window.dispatch(WipeCache())
    window.dispatch(Regenerate())
    return rig.answer(window)


def _release(window: Window) -> float:
    """From letting go at the cut that drops the first turn, until a token of its answer shows."""
    fitter = window.display.fitter
    window.dispatch(Drag(fitter.needs(fitter.most) - 1))
    QApplication.processEvents()
    began = perf_counter()
    window.dispatch(Release())
    rig.wait(window, lambda _: window.display.dropped and window.display.steps, _POLL_MS)
    QApplication.processEvents()
    seconds = perf_counter() - began
    rig.answer(window)
    return seconds


def _until(window: Window, done: Callable[[Curve], object]) -> Curve:
    def reached(_: object) -> object:
        if (curve := curve_at(window.display)) and curve.failure:
            raise Refusal(curve.failure)
        return curve and done(curve)

    rig.wait(window, reached, 5 * _POLL_MS)
    curve = curve_at(window.display)
    assert curve
    return curve


def _curve_over_bare(window: Window, fact: str, model: Path, baseline: str) -> float:
    """The curve is paused after each point, while the baseline reads that point's prompt.

    The baseline then reads the prompts that the curve left unmeasured.
    The answers at its cliff are written early, and their time is left out. The curve also reads the
    whole chat with the fact taken out. For that, the baseline reads it without the fact's turn.
    """
    ours, theirs, timed = 0.0, 0.0, set[int]()

    def drawn(curve: Curve) -> set[int]:
        return {index for index, point in enumerate(curve.points) if point}

    with runners.started(model) as ask:
        ask(runners.ReadWhole(baseline, (0,)))  # waits for it to load
        began = perf_counter()
        window.dispatch(Watch(fact))
        while True:
            curve = _until(window, lambda curve: drawn(curve) - timed)
            ours += perf_counter() - began
            window.dispatch(PauseCurve(True))
            rig.pause(0.3)
            for index in drawn(curve) - timed:
                theirs += ask(runners.ReadWhole(baseline, curve.spans[index].prompt.ids))
            timed.update(drawn(curve))
            began = perf_counter()
            window.dispatch(PauseCurve(False))
            if not curve.owed:
                curve = _until(window, lambda curve: curve.untold)
                answers = (point.call for point in curve.points if point and point.call)
                writing = sum(call.write_seconds for call in answers if call.cause == "what_if")
                ours += perf_counter() - began - writing
                window.dispatch(PauseCurve(True))
                rest = [*set(range(len(curve.spans))) - timed, -2]
                for index in rest:
                    theirs += ask(runners.ReadWhole(baseline, curve.spans[index].prompt.ids))
                window.dispatch(PauseCurve(False))
                return ours / theirs


def _longest_yield(window: Window) -> float:
    """From asking until the engine has begun, while it is writing the curve's answers."""
    waits = []
    for attempt in range(_YIELDS):
        rig.pause(0.5 + 0.37 * attempt)
        began = perf_counter()
        window.dispatch(Regenerate())
        rig.wait(window, lambda state: not state.pending or state.pending.began, 1)
        waits.append(perf_counter() - began)
        window.dispatch(Stop())
    return max(waits)
