"""How llama.cpp is compiled, and where its wheel is kept: once for a machine, for every checkout.

The native wheel suits this processor only. The portable one, for installers, holds the arithmetic
once for each family of processors, and chooses when it starts.
"""

import hashlib
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

OLDEST_MACOS = "14.4"  # for Qt 6.12, although its wheel says 14.0
_PACKAGE = "llama-cpp-python"
_ITS_OWN_NEEDS = ("diskcache>=5.6.1", "typing-extensions>=4.5")  # and numpy and jinja2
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


def recipe(root: Path, portable: bool) -> Path:
    return root / (_PORTABLE if portable else _LEAN)


def requirement(root: Path) -> str:
    return next(str(line) for line in _project(root)["dependencies"] if line.startswith(_PACKAGE))


def other_requirements(root: Path, extra: str = "") -> list[str]:
    """All that an environment needs besides the wheel, with what the wheel itself needs."""
    project = _project(root)
    lines = [*project["dependencies"], *(project["optional-dependencies"][extra] if extra else ())]
    return [*(line for line in lines if not line.startswith(_PACKAGE)), *_ITS_OWN_NEEDS]


def _project(root: Path) -> Any:
    return tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]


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
    inputs = [*defines(portable), *texts, os.environ.get("CMAKE_ARGS", "")]
    machine = [sysconfig.get_platform(), platform.libc_ver(), "" if portable else cpu_features()]
    key = hashlib.sha256(ascii([inputs, machine]).encode()).hexdigest()[:16]
    return cache_folder() / "wheels" / f"{requirement(root).replace('==', '-')}-{key}"


def cached(root: Path, portable: bool = False) -> Path | None:
    for wheel in folder(root, portable).glob("*.whl"):
        with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(wheel) as archive:
            if archive.testzip() is None:
                return wheel
    return None
