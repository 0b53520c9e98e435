"""The checkout's .venv. A stamp, written last, says what a finished one was made from.

It is finished without llama.cpp. For that it holds an order, which willviz carries out.
"""

import hashlib
import json
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bootstrap import link_wheel, llama_wheel
from bootstrap.steps import ISOLATED, SetupFailed, alone, pip, require_room, say, step

ROOT = Path(__file__).resolve().parents[2]
_MEGABYTES = 500
_DOWNLOAD = re.compile(r"\s*Downloading (?:\S*/)?([^/\s-]+)\S*(?<!\.metadata) (\([\d.]+ MB\))")
_ROUTINE = re.compile(
    r"\s*(Collecting|Downloading|Looking in|Obtaining|Processing|Requirement already|Using cached"
    r"|Attempting uninstall|Found existing|Uninstalling|Successfully|━|$)"
)


def program_in(venv: Path, name: str) -> Path:
    return venv / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")


def base_python() -> str:
    """This may be running on the very environment that is about to be emptied."""
    return getattr(sys, "_base_executable", sys.executable)


class Environment:
    """With `building`, a second one for installers: the portable llama.cpp, and PyInstaller."""

    def __init__(self, root: Path, building: bool = False, portable: bool = False) -> None:
        self.root, self.folder = root, root / ("build/venv" if building else ".venv")
        self._building, self.portable = building, building or portable
        self.python = self.program("python")
        self._stamp = self.folder / "willviz-stamp.json"
        self.engine_order = self.folder / "willviz-engine-order.json"

    def program(self, name: str) -> Path:
        return program_in(self.folder, name)

    def libraries(self) -> set[Path]:
        patterns = "lib/*/site-packages", "Lib/site-packages"
        return {path for pattern in patterns for path in self.folder.glob(pattern)}

    def engine_folders(self) -> list[Path]:
        return [path for library in self.libraries() for path in library.glob("llama_cpp*")]

    def prepare(self, dev: bool) -> None:
        """Makes it ready, with the test tools if `dev`. Silent and quick when it already is."""
        if not self._ready(dev):
            with alone(llama_wheel.cache_folder() / "set-up.lock"):
                if not self._ready(dev):
                    self._set_up(dev)

    def _sources(self) -> str:
        return hashlib.sha256((self.root / "pyproject.toml").read_bytes()).hexdigest()

    def _engine(self) -> str:
        return llama_wheel.folder(self.root, self.portable).name

    def _contents(self) -> set[str]:
        folders = self.python.parent, *self.libraries()
        paths = {path for folder in folders for path in folder.glob("*")}
        paths -= set(self.engine_folders())  # they come and go with the order
        return {str(path) for path in paths if path.name != "__pycache__"}

    def _whole(self) -> Any:
        """The stamp, if all that it lists is still in the same place and Python still starts."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stamp = json.loads(self._stamp.read_bytes())
            if self._contents().union(map(str, self.engine_folders())) >= set(stamp["contents"]):
                # pip can't be found once the system's Python has moved to another version.
                probe = subprocess.run([self.python, "-I", "-c", "import pip"], capture_output=True)
                return stamp if probe.returncode == 0 else None
        return None

    def _has_packages(self, stamp: Any, dev: bool) -> bool:
        return bool(stamp) and stamp["sources"] == self._sources() and (stamp["dev"] or not dev)

    def _has_engine(self, stamp: Any) -> bool:
        """Or an order for it."""
        is_there = any(path.name == "llama_cpp" for path in self.engine_folders())
        is_current = bool(stamp) and stamp.get("engine") == self._engine()
        return is_current and (is_there or self.engine_order.exists())

    def _ready(self, dev: bool) -> bool:
        stamp = self._whole()
        return self._has_packages(stamp, dev) and self._has_engine(stamp)

    def _set_up(self, dev: bool) -> None:
        whole = self._whole()
        dev = dev or bool(whole and whole["dev"])
        require_system(sysconfig.get_platform(), platform.mac_ver()[0])
        if not whole:
            _require_venv()
            require_room(self.root, _MEGABYTES)
        self._stamp.unlink(missing_ok=True)
        if not self._has_packages(whole, dev):
            say(f"Setting up willviz in {self.folder}. Later runs start at once.")
            if not whole:
                venv = [base_python(), *ISOLATED, "-m", "venv", "--clear", str(self.folder)]
                step("making the environment", venv)
            self._install(dev, engine_follows=not self._has_engine(whole))
        if not self._has_engine(whole):
            self._order_engine()
        stamp = {"sources": self._sources(), "engine": self._engine(), "dev": dev}
        self._stamp.write_text(json.dumps(stamp | {"contents": sorted(self._contents())}), "utf-8")

    def _install(self, dev: bool, engine_follows: bool) -> None:
        say("Installing packages.")
        extra = "build" if self._building else "dev" if dev else ""
        packages = llama_wheel.other_requirements(self.root, extra)
        later = ["--no-compile"] if engine_follows else []  # the engine's set-up compiles them
        with tempfile.TemporaryDirectory() as folder:
            link = link_wheel.write(self.root, min(self.libraries()), Path(folder))
            arguments = ["install", "--progress-bar=off", *later, str(link), *packages]
            pip("installing packages", self.python, *arguments, hear=_tell_progress)

    def _order_engine(self) -> None:
        options = {"--building": self._building, "--portable": self.portable}
        command = [str(self.python), "-E", "-X", "utf8", str(self.root / "packaging/engine.py")]
        command += [option for option, given in options.items() if given]
        self.engine_order.write_text(json.dumps({"version": 1, "command": command}), "utf-8")


def _tell_progress(line: str) -> None:
    """Of pip's lines, the large downloads, which are minutes on a slow network, and any trouble."""
    if download := _DOWNLOAD.match(line):
        say(f"Downloading {download[1]} {download[2]}.")
    elif line.startswith("Installing collected"):
        say("Unpacking.")
    elif not _ROUTINE.match(line):
        say(line)


def require_system(kind: str, macos: str) -> None:
    """Refuses before the set-up what would only fail after it."""
    if kind.startswith("win") and kind != "win-amd64":
        raise SetupFailed(
            f"willviz needs the 64-bit x86 Python, even on an Arm computer, and this is {kind}."
        )
    # An old build of Python gives 10.16 for every macOS since 11.
    if macos not in ("", "10.16") and _numbers(macos) < _numbers(llama_wheel.OLDEST_MACOS):
        raise SetupFailed(
            f"willviz needs macOS {llama_wheel.OLDEST_MACOS} or later, and this is {macos}."
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _require_venv() -> None:
    if not (find_spec("venv") and find_spec("ensurepip")):
        package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
        raise SetupFailed(
            "This Python lacks its venv module. On Debian or Ubuntu, install it with:"
            f" sudo apt install {package}"
        )
