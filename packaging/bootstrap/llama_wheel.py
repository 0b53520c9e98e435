"""Compiles llama.cpp once for a machine, and keeps the wheel outside the checkout.

The native wheel suits this processor only. The portable one, for installers, holds the arithmetic
once for each family of processors, and chooses when it starts.
"""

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

OLDEST_MACOS = "14.4"  # for Qt 6.12, although its wheel says 14.0
_PACKAGE = "llama-cpp-python"
_LEAN = Path("packaging", "lean-llama.cmake")
_PORTABLE = Path("packaging", "portable-llama.cmake")
_DEFINES = ("LLAVA_BUILD=OFF", "CMAKE_PROJECT_llama.cpp_INCLUDE={recipe}")


def defines(portable: bool, system: str = sys.platform) -> list[str]:
    if not portable:
        return [*_DEFINES]
    apple = ["GGML_METAL=ON", f"CMAKE_OSX_DEPLOYMENT_TARGET={OLDEST_MACOS}"]
    return [
        *_DEFINES,
        "GGML_NATIVE=OFF",
        "GGML_BACKEND_DL=ON",
        "GGML_CPU_ALL_VARIANTS=ON",
        "CMAKE_INSTALL_BINDIR=llama_cpp/lib",  # where the variants go, beside libggml
        # Elsewhere OpenMP is a library that the learner's machine may lack.
        f"GGML_OPENMP={'ON' if system == 'linux' else 'OFF'}",
        *(apple if system == "darwin" else []),
    ]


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


def folder(root: Path, portable: bool = False) -> Path:
    """Named after everything that changes what a compile gives."""
    texts = [(root / name).read_text("utf-8") for name in [_LEAN, *[_PORTABLE] * portable]]
    recipe = [*defines(portable), *texts, os.environ.get("CMAKE_ARGS", "")]
    machine = [sysconfig.get_platform(), platform.libc_ver(), "" if portable else cpu_features()]
    key = hashlib.sha256(ascii([recipe, machine]).encode()).hexdigest()[:16]
    return cache_folder() / "wheels" / f"{requirement(root).replace('==', '-')}-{key}"


def cached(root: Path, portable: bool = False) -> Path | None:
    for wheel in folder(root, portable).glob("*.whl"):
        with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(wheel) as archive:
            if archive.testzip() is None:
                return wheel
    return None


def require_compiler() -> None:
    if sys.platform == "win32":
        found = has_visual_cpp(Path(os.environ.get("PROGRAMFILES(X86)", "")))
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


def has_visual_cpp(programs: Path) -> bool:
    """Visual Studio is often there without its compiler."""
    vswhere = programs / "Microsoft Visual Studio/Installer/vswhere.exe"
    compiler = "Microsoft.VisualStudio.Component.VC.Tools.x86.x64"
    query = ["-products", "*", "-prerelease", "-requires", compiler, "-property", "instanceId"]
    with suppress(OSError):
        return bool(subprocess.run([vswhere, *query], capture_output=True).stdout.strip())
    return False


def _works(compiler: str) -> bool:
    # Without Apple's tools, c++ exists but only offers to install them.
    with suppress(OSError):
        return subprocess.run([compiler, "--version"], capture_output=True).returncode == 0
    return False


def compile_wheel(root: Path, python: Path, portable: bool = False) -> Path:
    """pip fetches CMake and Ninja if they are missing. Only a finished wheel enters the cache."""
    final = folder(root, portable)
    unfinished = final.with_name(final.name + ".part")
    for old in (final, unfinished):
        shutil.rmtree(old, ignore_errors=True)
    say("Compiling llama.cpp.")
    # The short -C is newer than the pip that comes with Python 3.11.0.
    recipe = (root / (_PORTABLE if portable else _LEAN)).as_posix()
    settings = [
        f"--config-settings=cmake.define.{d.format(recipe=recipe)}" for d in defines(portable)
    ]
    # pip's own cache would hand back a wheel made for another recipe or processor.
    options = ["--no-cache-dir", "--no-deps", f"--no-binary={_PACKAGE}", *settings]
    pip("compiling llama.cpp", python, "wheel", *options, "-w", unfinished, requirement(root))
    unfinished.rename(final)
    return next(final.glob("*.whl"))
