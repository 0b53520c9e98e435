"""What run.py can do: run the app, test it, check it and build its installers."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from bootstrap import conflicts
from bootstrap.environment import ROOT, Environment
from bootstrap.steps import ISOLATED, SetupFailed, say

_CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
_CATALOGS = str(ROOT / "packaging" / "catalogs.py")
_SIDE_BY_SIDE = ("--numprocesses=2", "--dist=loadfile")  # most tests keep only one core busy
_PREFLIGHT = """
from willviz.core.errors import Refusal
from willviz.ui.shell.preflight import require_qt
try:
    require_qt()
except Refusal as refusal:
    raise SystemExit(refusal)
"""
_WAIT_FOR_ENGINE = """
import logging
from willviz.core.errors import Refusal
from willviz.session.engine_wait import wait_for_engine
logging.basicConfig(level="INFO", format="%(message)s")
try:
    wait_for_engine()
except Refusal as refusal:
    raise SystemExit(refusal)
except KeyboardInterrupt:
    raise SystemExit(130)
"""


def main(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    portable = os.environ.get("WILLVIZ_PORTABLE") == "1"
    environment = Environment(ROOT, building=command == "build", portable=portable)
    try:
        environment.prepare(dev=command in ("test", "check"))
        if command in ("test", "check", "build") and not _has_engine(environment):
            return 1
        if command == "test":
            return _test(environment, arguments[1:])
        if command == "check":
            return _check(environment)
        if command == "catalogs":
            return _become(environment.python, [_CATALOGS, *arguments[1:]])
        if command == "build":
            script = str(ROOT / "packaging" / "build.py")
            return _become(environment.python, [script, *arguments[1:]])
        return _become(environment.program("willviz"), arguments)
    except SetupFailed as failure:
        say(str(failure))
    except OSError as error:
        say(f"Set-up stopped: {error}.")
    except KeyboardInterrupt:
        say("Stopped. Run the same command to go on.")
        return 130
    return 1


def _has_engine(environment: Environment) -> bool:
    """Waits for it, as willviz's own commands do."""
    if not environment.engine_order.exists():
        return True
    return subprocess.call([environment.python, *ISOLATED, "-c", _WAIT_FOR_ENGINE]) == 0


def _test(environment: Environment, arguments: list[str]) -> int:
    os.chdir(ROOT)
    # The tests start hundreds of processes, and each would compile willviz again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if sys.platform == "linux":
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if subprocess.call([environment.python, "-c", _PREFLIGHT]):
        return 1
    return _become(environment.python, ["-m", "pytest", *(arguments or _SIDE_BY_SIDE)])


def _check(environment: Environment) -> int:
    """Runs every check, even after one fails."""
    failed = [
        " ".join([name, *options])
        for name, *options in _CHECKS
        if subprocess.call([environment.program(name), *options], cwd=ROOT)
    ]
    if subprocess.call([environment.python, _CATALOGS, "--check"], cwd=ROOT):
        failed.append("catalogs")
    if markers := list(conflicts.markers(ROOT)):
        say("\n".join(f"{place}: a merge conflict's marker" for place in markers))
        failed.append("conflict markers")
    if failed:
        say(f"Failed: {', '.join(failed)}.")
    return 1 if failed else 0


def _become(program: Path, arguments: list[str]) -> int:
    """Replaces this process where the system can, so that signals reach the program itself."""
    if sys.platform != "win32":
        os.execv(program, [str(program), *arguments])
    # Ctrl+C reaches the program too. An end to this wait would kill it while it saves.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([program, *arguments])
