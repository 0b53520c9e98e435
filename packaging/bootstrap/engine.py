"""Gives an environment its llama.cpp. It can be ended at any moment, and then goes on next time."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bootstrap import llama_wheel, routes
from bootstrap.environment import Environment
from bootstrap.steps import ISOLATED, Hear, SetupFailed, alone, pip, step
from bootstrap.workshop import Show, Workshop

News = dict[str, str | float | None]


def log_path() -> Path:
    return llama_wheel.cache_folder() / "engine.log"


def provide(environment: Environment, tell: Callable[[News], None]) -> None:
    """While another process is at it, this passes on that one's progress."""
    latest = llama_wheel.cache_folder() / "engine-progress.json"

    def show(stage: str, share: float | None) -> None:
        tell(news := {"stage": stage, "share": share})
        latest.write_text(json.dumps(news), "utf-8")

    def pass_on() -> None:
        with suppress(OSError, ValueError):  # it is being written
            tell(json.loads(latest.read_bytes()))

    with alone(llama_wheel.cache_folder() / "engine.lock", pass_on):
        if not environment.engine_order.exists():
            return
        with log_path().open("w", encoding="utf-8", buffering=1) as file:

            def log(line: str) -> None:
                print(line, file=file)

            try:
                if not _install_cached(environment, show, log):
                    _build(environment, show, log)
            finally:  # a process that is ended doesn't come here, so its work is kept
                _discard_work()
            environment.engine_order.unlink()


def _install_cached(environment: Environment, show: Show, log: Hear) -> bool:
    if not (wheel := llama_wheel.cached(environment.root, environment.portable)):
        return False
    try:
        _install(environment, wheel, show, log)
    except SetupFailed as failure:
        if failure.of_the_machine:
            raise
        return False
    return True


def _building() -> Path:
    return llama_wheel.cache_folder() / "building"


def _discard_work() -> None:
    """Deleting takes a while, and half of a folder must not pass for the whole."""
    discarded = _building().with_name("discarded")
    shutil.rmtree(discarded, ignore_errors=True)
    with suppress(OSError):
        _building().rename(discarded)
    for folder in (discarded, _building()):
        shutil.rmtree(folder, ignore_errors=True)


def _build(environment: Environment, show: Show, log: Hear) -> None:
    final = llama_wheel.folder(environment.root, environment.portable)
    folder = _building() / final.name[-8:]  # short, for Windows
    if not folder.exists():
        _discard_work()  # another recipe's
    folder.mkdir(parents=True, exist_ok=True)
    wheel = _by_the_first_route_that_works(environment, folder, show, log)
    shutil.rmtree(final, ignore_errors=True)
    final.parent.mkdir(exist_ok=True)
    wheel.parent.rename(final)


def _by_the_first_route_that_works(
    environment: Environment, folder: Path, show: Show, log: Hear
) -> Path:
    show("Looking for a compiler", None)
    workshop = Workshop(environment, folder, show, log)
    *first, last = routes.available(folder, environment.portable)
    for route in first:
        if not (failed := folder / f"{route}.failed").exists():
            try:
                return _install(environment, workshop.make(route), show, log)
            except SetupFailed as failure:
                if failure.of_the_machine:
                    raise
                log(str(failure))
                failed.touch()
    return _install(environment, workshop.make(last), show, log)


def _install(environment: Environment, wheel: Path, show: Show, log: Hear) -> Path:
    """Returns the wheel, once it has decoded in a process of its own."""
    show("Checking the engine", None)
    python = environment.python
    for old in environment.engine_folders():  # pip can't remove what it only half installed
        shutil.rmtree(old)
    pip("installing llama.cpp", python, "install", "--no-deps", "--no-index", wheel, hear=log)
    step("trying llama.cpp", [python, *ISOLATED, "-m", "willviz.engine.llama.trial"], log)
    show("Finishing", None)
    # The window didn't wait for this. A file that can't be compiled only imports more slowly.
    with suppress(SetupFailed):
        compile_all = ["-m", "compileall", "-qq", *map(str, environment.libraries())]
        step("compiling modules", [python, *ISOLATED, *compile_all], log)
    return wheel
