"""willviz bench"""

import logging
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import click

from willviz.cli import options, terminal
from willviz.cli.terminal import paint, show
from willviz.session.engine_wait import wait_for_engine
from willviz.session.files import locate, remarks
from willviz.session.status import Status
from willviz.storage import paths, processor

_QUICK_MODEL = "smollm2-135m"
_PARTS = ("speed", "window", "waits", "logs", "commands", "features", "launch")
_RATIOS = {
    "headless": "Writing with top-ten probabilities, over bare llama.cpp",
    "window": "The same with every pane painting",
    "prefill": "Reading, with progress and Stop",
    "over_llama_logprobs": "Writing, over Llama(logprobs=10)",
    "server": "Streaming through the server, over writing",
    "headless_same_cache": "Writing, over a plain loop with the same cache",
    "prefill_same_cache": "Reading, over a plain loop with the same cache",
}
_WAITS = {
    "release_cold_s": ("From letting go to a token, at a budget that nothing prepared", " s"),
    "release_idle_s": ("The same after an idle moment, with the fact named", " s"),
    "release_unwatched_s": ("The same with no fact named", " s"),
    "yield_s": ("Until background work makes way", " s"),
    "cliff_in_reads": ("Both sides of the cliff, over one cold reading", ""),
    "curve_over_bare": ("The recall curve, over reading each of its prompts", ""),
}


@click.command()
@options.for_model
@click.option("--quick", is_flag=True, help="Only the ratios, by default on the 135M model.")
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(_PARTS),
    help="Run only this part. It may be given several times.",
)
@options.as_json
def bench(model: str | None, quick: bool, parts: tuple[str, ...], as_json: bool) -> None:
    """Measure speed beside bare llama.cpp, and how the window responds.

    Close other programs first. Without a display, the window is painted off screen.
    """
    path = locate(model or (_QUICK_MODEL if quick else None))
    wait_for_engine()
    displays = ("DISPLAY", "WAYLAND_DISPLAY")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # The user's own chats and settings stay out of it; their models and processor don't.
    processor.use(processor.chosen())
    os.environ["WILLVIZ_MODELS"] = str(paths.models())
    remarks.setLevel(logging.WARNING)  # the others would be about its made-up files
    with tempfile.TemporaryDirectory() as home, Status() as status:
        os.environ["WILLVIZ_HOME"] = home
        report = _measure(
            path, quick, parts or (_PARTS[:1] if quick else _PARTS), Path(home), status.set
        )
    if as_json:
        terminal.show_json(report)
    else:
        _show(report)


def _measure(
    model: Path, quick: bool, parts: Collection[str], folder: Path, say: Callable[[str], None]
) -> dict[str, Any]:
    from willviz.ui.shell.start import load_qt

    load_qt()
    from willviz.bench import (
        cold_ask,
        commands,
        features,
        launch_time,
        long_chats,
        responsiveness,
        speed,
        timings,
        waits,
        window_files,
    )
    from willviz.ui.shell.application import application, tune_interpreter

    machine = {"system": platform.platform(), "display": application().platformName()}
    tune_interpreter()
    report = responsiveness.measure(model, folder, say) if "window" in parts else {}
    if "speed" in parts or "waits" in parts:  # the waits need to know the fastest baseline
        effort = speed.FULL if "speed" in parts and not quick else speed.QUICK
        speeds = speed.measure(model, effort, folder, say)
        report |= speeds if "speed" in parts else {}
    if "waits" in parts:
        baseline = speeds["lengths"][str(speed.LENGTHS[0])]["baselines"]["read"]
        report["waits"], call = waits.measure(model, baseline, say)
        say("Timing the command line…")
        report["ask_over_llama"] = cold_ask.measure(model, call, speeds["threads"], folder)
    if "logs" in parts:
        report["logs"] = long_chats.measure(model, folder, say)
    rows: list[timings.Timing] = []
    has_python = not getattr(sys, "frozen", False)  # an installer has none to start for a floor
    if "commands" in parts and has_python:
        rows += commands.measure(model, folder, say)
    if "features" in parts:
        rows += features.measure(model, folder, say)
        rows += window_files.measure(model, folder, say) if has_python else ()
    if rows:
        report["timings"] = timings.ranked(rows)
    if "launch" in parts:
        say("Timing the launch…")
        report["launch"] = launch_time.measure(folder)
    return report | machine


def _spread(each: dict[str, float], digits: int = 2) -> str:
    return "{median:.{d}f} ({low:.{d}f}–{high:.{d}f})".format(d=digits, **each)


def _show(report: dict[str, Any]) -> None:
    if "lengths" in report:
        _show_speeds(report)
        show()
    if felt := list(_felt(report)):
        show(paint("The window", bold=True))
        show(*(f"{words:<63}{figure}\n" for words, figure in felt))
    if "timings" in report:
        _show_timings(report["timings"])


def _show_speeds(report: dict[str, Any]) -> None:
    lengths = sorted(report["lengths"].items(), key=lambda each: int(each[0]))
    heading = "{model} {quantization} on {backend}, {threads} threads".format(**report)
    show(paint(heading, bold=True))
    rounds = "{writing_rounds} rounds of writing and {rounds} of reading".format(**report)
    show(f"Medians of {rounds}, with their 95% confidence intervals.", end="\n\n")
    columns = "".join(f"{f'at {int(length):,} tokens':<22}" for length, _ in lengths)
    show(paint(f"{'Ratios':<56}{'worse':<8}{columns}".rstrip(), bold=True))
    for name, words in _RATIOS.items():
        cells = "".join(f"{_spread(each['ratios'][name]):<22}" for _, each in lengths)
        show(f"{words:<56}{report['ratios'][name]:<8.2f}{cells}".rstrip())
    show("\n", paint("Tokens a second", bold=True))
    for name in lengths[0][1]["tokens_per_second"]:
        cells = "".join(f"{_spread(each['tokens_per_second'][name], 0):<22}" for _, each in lengths)
        show(f"{name:<56}{cells}".rstrip())


def _show_timings(rows: list[dict[str, Any]]) -> None:
    show(paint(f"{'The longest wait beyond its floor first':<50}{'took':<10}floor", bold=True))
    for row in rows:
        what, took = "{interface}: {feature}, {input}".format(**row), f"{row['seconds']:.2f} s"
        show(f"{what:<50}{took:<10}{row['floor_seconds']:.2f} s, {row['floor']}")


def _felt(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if "step_ms" in report:
        yield from _of_the_window(report)
    if waits := report.get("waits"):
        yield from ((words, f"{waits[name]:.2f}{unit}") for name, (words, unit) in _WAITS.items())
    if asking := report.get("ask_over_llama"):
        yield "The speed of willviz ask, over a new Python with Llama", _spread(asking)
    if logs := report.get("logs"):
        yield "A 50 MB log to its plot's data, over json.loads", f"{logs['read_over_json']:.2f}"
        yield "The same to its plot in the window", f"{logs['plot_over_json']:.2f}"
        yield "Reading it, over reading a tenth of it", f"{logs['ten_times_the_size']:.1f}"
        yield "Longest stall while opening it", f"{logs['stall_ms']:.0f} ms"
        yield f"A slider step at {logs['slider_tokens']:,} tokens", f"{logs['slider_ms']:.1f} ms"
    if launch := report.get("launch"):
        yield "Launch to a lesson, over an empty window", _spread(launch["ratio"])


def _of_the_window(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for turns, steps in report["step_ms"].items():
        for kind, ms in steps.items():
            yield f"A {kind} step at {int(turns):,} turns, 95th percentile", f"{ms:.1f} ms"
    for doing, ms in report["stall_ms"].items():
        yield f"Longest stall while {doing}", f"{ms:.0f} ms"
    for doing, ms in report["stop_ms"].items():
        yield f"Stop to idle while {doing}", f"{ms:.0f} ms"
    yield "Tokens read for a new turn", "{read}, of {new} new".format(**report["new_turn"])
    yield "Memory beyond weights and cache", f"{report['memory_mb']:.0f} MB"
    yield "CPU when idle", f"{report['idle_cpu_percent']:.1f}%"
