"""The ways in which this computer can come by llama.cpp, best first."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal

from bootstrap.steps import SetupFailed

Route = Literal["system", "zig", "release"]

_RELEASE = (
    "https://github.com/abetlen/llama-cpp-python/releases/download/v{version}"
    "/llama_cpp_python-{version}-py3-none-win_amd64.whl"
)
_SAMPLE = "#include <filesystem>\nint main() { return std::filesystem::current_path().empty(); }\n"


def available(scratch: Path, portable: bool, system: str = sys.platform) -> list[Route]:
    if system == "win32":
        has_own = has_visual_cpp(Path(os.environ.get("PROGRAMFILES(X86)", "")))
        others: list[Route] = ["zig", "release"]
    elif system == "darwin":
        # Without Apple's tools, c++ exists but only opens an offer to install them.
        has_own, others = _succeeds(["xcode-select", "--print-path"]), []
    else:
        has_own, others = _has_compiler(scratch), ["zig"]
    if not (has_own or others):
        raise SetupFailed(
            "On a Mac, the engine needs Apple's command line tools."
            " Install them with: xcode-select --install",
            of_the_machine=True,
        )
    if not portable:
        return ["system", *others] if has_own else others
    if not has_own:  # what is handed to a class is built in one way only
        raise SetupFailed(
            "The portable engine, which installers carry, needs the system's own C++ compiler."
            " docs/teachers/installer.md says what to install.",
            of_the_machine=True,
        )
    return ["system"]


def release_address(version: str) -> str:
    return os.environ.get("WILLVIZ_WHEEL_URL") or _RELEASE.format(version=version)


def has_visual_cpp(programs: Path) -> bool:
    """Visual Studio is often there without its compiler."""
    vswhere = programs / "Microsoft Visual Studio/Installer/vswhere.exe"
    compiler = "Microsoft.VisualStudio.Component.VC.Tools.x86.x64"
    query = ["-products", "*", "-prerelease", "-requires", compiler, "-property", "instanceId"]
    with suppress(OSError):
        return bool(subprocess.run([vswhere, *query], capture_output=True).stdout.strip())
    return False


def _has_compiler(scratch: Path) -> bool:
    """One that has its headers and its linker too."""
    (source := scratch / "sample.cpp").write_text(_SAMPLE, "ascii")
    chosen = shlex.split(os.environ.get("CXX", ""))
    return any(
        _succeeds([*compiler, "-std=c++17", str(source), "-o", str(scratch / "sample")])
        for compiler in ([chosen] if chosen else [["c++"], ["g++"], ["clang++"]])
    )


def _succeeds(command: list[str]) -> bool:
    with suppress(OSError):
        return subprocess.run(command, capture_output=True).returncode == 0
    return False
