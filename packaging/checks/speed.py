"""Measures a Linux bundle beside its two yardsticks, in turns, on an otherwise idle machine.

build/venv/bin/python packaging/checks/speed.py start dist/willviz
build/venv/bin/python packaging/checks/speed.py tokens dist/willviz .venv/bin/willviz
"""

import json
import mmap
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import click

_THERE = click.Path(exists=True, path_type=Path)
_PROMPT = "Here is a list to read.\n" + "".join(f"Item {n} is a word.\n" for n in range(40))
_PATIENCE_SECONDS = 120

Figures = dict[str, float]


@click.group(help=__doc__)
def measure() -> None:
    pass


def _compare(ours: Callable[[], Figures], theirs: Callable[[], Figures], rounds: int) -> None:
    ours(), theirs()  # fills the disk's cache
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    for name in pairs[0][0]:
        bundle, yardstick = (median(pair[side][name] for pair in pairs) for side in (0, 1))
        ratios = sorted(one[name] / other[name] for one, other in pairs)
        click.echo(
            f"{name}: {bundle:.3f} beside {yardstick:.3f}; ratio {median(ratios):.2f}"
            f" (from {ratios[0]:.2f} to {ratios[-1]:.2f} in {rounds} pairs)"
        )


@contextmanager
def _screen() -> Iterator[tuple[str, mmap.mmap]]:
    """A display, and its pixels."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1200x24", "-noreset"]
        with subprocess.Popen([*command, "-fbdir", folder], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                display = f":{int(server.stdout.readline())}"
                with Path(folder, "Xvfb_screen0").open("rb") as file:
                    yield display, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            finally:
                server.terminate()


def _until_painted(program: Path, display: str, pixels: mmap.mmap) -> Figures:
    """From starting the program, in a new home, to its first pixels across the screen's middle."""
    middle = slice(len(pixels) // 2, len(pixels) // 2 + 1920 * 4)
    blank = pixels[middle]
    with tempfile.TemporaryDirectory() as home:
        variables = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "WILLVIZ_HOME": home}
        began = time.perf_counter()
        with subprocess.Popen([program], env=os.environ | variables) as running:
            try:
                while pixels[middle] == blank:
                    if (
                        running.poll() is not None
                        or time.perf_counter() > began + _PATIENCE_SECONDS
                    ):
                        raise click.ClickException(f"{program} showed no window.")
                    time.sleep(0.004)
                seconds = time.perf_counter() - began
            finally:
                running.kill()
    time.sleep(0.7)  # for its children and its window to go
    return {"seconds to the first frame": seconds}


@measure.command()
@click.argument("bundle", type=_THERE)
@click.option("--rounds", default=11)
def start(bundle: Path, rounds: int) -> None:
    """The time to the first frame, beside a frozen empty PySide6 and pyqtgraph window."""
    folder = bundle.absolute().parent / "yardstick"
    empty = folder / "empty_window" / "empty_window"
    if not empty.exists():
        places = ["--distpath", folder, "--workpath", folder / "work", "--specpath", folder]
        script = Path(__file__).with_name("empty_window.py")
        subprocess.check_call(
            [sys.executable, "-m", "PyInstaller", "--log-level=ERROR", *map(str, places), script]
        )
    with _screen() as screen:
        _compare(
            lambda: _until_painted(bundle / "willviz", *screen),
            lambda: _until_painted(empty, *screen),
            rounds,
        )


def _rates(program: Path, model: str) -> Figures:
    with tempfile.TemporaryDirectory() as home:
        saved = Path(home, "run.willviz")
        question = f"{_PROMPT}Now write a long story about these items."
        command = ["ask", question, "--model", model, "--max-tokens", "96", "--json", "--save"]
        variables = os.environ | {"WILLVIZ_HOME": home}
        said = subprocess.check_output([program, *command, saved], env=variables)
        cache = json.loads(said)["calls"][0]["cache"]
        nodes = json.loads(saved.read_bytes())["nodes"]
    call = next(node["call"] for node in nodes if node.get("call"))
    return {
        "tokens read a second": cache["computed"] / call["read_seconds"],
        "tokens written a second": cache["generated"] / call["write_seconds"],
    }


@measure.command()
@click.argument("bundle", type=_THERE)
@click.argument("native", type=_THERE)
@click.option("--model", default="smollm2-135m")
@click.option("--rounds", default=11)
def tokens(bundle: Path, native: Path, model: str, rounds: int) -> None:
    """Tokens a second, beside a willviz whose llama.cpp was compiled for this processor."""
    _compare(lambda: _rates(bundle / "willviz", model), lambda: _rates(native, model), rounds)


if __name__ == "__main__":
    measure()
