"""Compiles llama.cpp once for a machine, and keeps the wheel outside the checkout."""

import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from bootstrap.steps import SetupFailed, pip, say

_PACKAGE = "llama-cpp-python"
_RECIPE = Path("packaging", "lean-llama.cmake")
_DEFINES = ("LLAVA_BUILD=OFF", "CMAKE_PROJECT_llama.cpp_INCLUDE={recipe}")


def cache_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "willviz", "Cache")
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).absolute() / "willviz"


def requirement(root: Path) -> str:
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    return next(str(line) for line in project["dependencies"] if line.startswith(_PACKAGE))


def cpu_features() -> str:
    """The build uses every instruction that this processor has, and crashes on one with fewer."""
    with suppress(OSError):
        if sys.platform == "darwin":
            return subprocess.getoutput("/usr/sbin/sysctl -n machdep.cpu.brand_string")
        if flags := re.search(r"(?m)^(?:flags|Features).*", Path("/proc/cpuinfo").read_text()):
            return " ".join(sorted(flags[0].split()))
    return platform.processor()


def folder(root: Path) -> Path:
    """Named after everything that changes what a compile gives."""
    recipe = [*_DEFINES, (root / _RECIPE).read_text("utf-8"), os.environ.get("CMAKE_ARGS", "")]
    machine = [sysconfig.get_platform(), platform.libc_ver(), cpu_features()]
    key = hashlib.sha256(ascii([recipe, machine]).encode()).hexdigest()[:16]
    return cache_folder() / "wheels" / f"{requirement(root).replace('==', '-')}-{key}"


def cached(root: Path) -> Path | None:
    for wheel in folder(root).glob("*.whl"):
        with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(wheel) as archive:
            if archive.testzip() is None:
                return wheel
    return None


def require_compiler() -> None:
    if sys.platform == "win32":
        found = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio").is_dir()
        advice = "Install Visual Studio's Build Tools, with “Desktop development with C++”."
    else:
        chosen = shlex.split(os.environ.get("CXX", ""))[:1]
        found = any(map(_works, chosen or ["c++", "g++", "clang++"]))
        advice = (
            "Install one with: xcode-select --install"
            if sys.platform == "darwin"
            else "Install one with:\n"
            "  Debian, Ubuntu: sudo apt install g++\n"
            "  Fedora:         sudo dnf install gcc-c++"
        )
    if not found:
        raise SetupFailed(f"willviz needs a C++ compiler to build llama.cpp. {advice}")


def _works(compiler: str) -> bool:
    # Without Apple's tools, c++ exists but only offers to install them.
    with suppress(OSError):
        return subprocess.run([compiler, "--version"], capture_output=True).returncode == 0
    return False


def compile_wheel(root: Path, python: Path) -> Path:
    """pip fetches CMake and Ninja if they are missing. Only a finished wheel enters the cache."""
    final = folder(root)
    unfinished = final.with_name(final.name + ".part")
    for old in (final, unfinished):
        shutil.rmtree(old, ignore_errors=True)
    say("Compiling llama.cpp.")
    # The short -C is newer than the pip that comes with Python 3.11.0.
    settings = [
        f"--config-settings=cmake.define.{d.format(recipe=root / _RECIPE)}" for d in _DEFINES
    ]
    # pip's own cache would hand back a wheel made for another recipe or processor.
    options = ["--no-cache-dir", "--no-deps", f"--no-binary={_PACKAGE}", *settings]
    pip("compiling llama.cpp", python, "wheel", *options, "-w", unfinished, requirement(root))
    unfinished.rename(final)
    return next(final.glob("*.whl"))
