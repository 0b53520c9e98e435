"""The checkout's .venv. A stamp, written last, says what a finished one was made from."""

import hashlib
import json
import os
import platform
import subprocess
import sys
import sysconfig
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bootstrap import llama_wheel
from bootstrap.steps import ISOLATED, SetupFailed, alone, pip, say, step


class Environment:
    """With `building`, a second one for installers: the portable llama.cpp, and PyInstaller."""

    def __init__(self, root: Path, building: bool = False) -> None:
        self.root, self.folder = root, root / ("build/venv" if building else ".venv")
        self._building = building
        self._portable = building or os.environ.get("WILLVIZ_PORTABLE") == "1"
        self.python = self.program("python")
        self._stamp = self.folder / "willviz-stamp.json"

    def program(self, name: str) -> Path:
        return self.folder / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")

    def prepare(self, dev: bool) -> None:
        """Makes it ready, with the test tools if `dev`. Silent and quick when it already is."""
        if not self._ready(dev):
            with alone(llama_wheel.cache_folder() / "set-up.lock"):
                if not self._ready(dev):
                    self._set_up(dev)

    def _sources(self) -> str:
        project = hashlib.sha256((self.root / "pyproject.toml").read_bytes()).hexdigest()
        return f"{project} {llama_wheel.folder(self.root, self._portable).name}"

    def _contents(self) -> set[str]:
        patterns = "bin/*", "Scripts/*", "lib/*/site-packages/*", "Lib/site-packages/*"
        paths = (path for pattern in patterns for path in self.folder.glob(pattern))
        return {str(path) for path in paths if path.name != "__pycache__"}

    def _whole(self) -> Any:
        """The stamp, if all that it lists is still in the same place and Python still starts."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stamp = json.loads(self._stamp.read_bytes())
            if self._contents().issuperset(stamp["contents"]):
                # pip can't be found once the system's Python has moved to another version.
                probe = subprocess.run([self.python, "-I", "-c", "import pip"], capture_output=True)
                return stamp if probe.returncode == 0 else None
        return None

    def _ready(self, dev: bool) -> bool:
        stamp = self._whole()
        return bool(stamp) and stamp["sources"] == self._sources() and (stamp["dev"] or not dev)

    def _set_up(self, dev: bool) -> None:
        whole, wheel = self._whole(), llama_wheel.cached(self.root, self._portable)
        require_system(sysconfig.get_platform(), platform.mac_ver()[0])
        if not whole:
            _require_venv()
        if not wheel:
            llama_wheel.require_compiler()
        say(f"Setting up willviz in {self.folder}. Later runs start at once.")
        if not wheel:
            minutes = 11 if self._portable else 3
            say(f"The first run compiles llama.cpp: about {minutes} minutes on two cores.")
        self._stamp.unlink(missing_ok=True)
        if not whole:
            # This may be running on the very environment that is about to be emptied.
            base = getattr(sys, "_base_executable", sys.executable)
            step("making the environment", [base, *ISOLATED, "-m", "venv", "--clear", self.folder])
        wheel = wheel or llama_wheel.compile_wheel(self.root, self.python, self._portable)
        dev = dev or bool(whole and whole["dev"])
        say("Installing packages.")
        install = "installing packages", self.python, "install", "--quiet"
        pip(*install, "--no-deps", "--force-reinstall", wheel)
        extras = "[build]" if self._building else "[dev]" if dev else ""
        pip(*install, "--editable", f"{self.root}{extras}")
        # pip writes the checkout's path in UTF-8, and before 3.12.4 Python reads it in Windows'
        # code page. A relative one has none of the user's letters.
        for link in self.folder.glob("Lib/site-packages/*willviz.pth"):
            link.write_text(os.path.relpath(self.root, link.parent), "ascii")
        stamp = {"sources": self._sources(), "dev": dev, "contents": sorted(self._contents())}
        self._stamp.write_text(json.dumps(stamp), "utf-8")


def require_system(kind: str, macos: str) -> None:
    """Refuses before the compile what would only fail after it."""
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
