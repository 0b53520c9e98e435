"""Takes out of PyInstaller's list of files what willviz never loads, or the system should give."""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path, PurePath

from installers import elf, linux
from installers.tools import ROOT, run

File = tuple[str, str, str]  # its place in the bundle, its source or a link's target, its kind

_OPENGL = ("QtOpenGL", "QtOpenGLWidgets")
UNUSED_MODULES = [
    *(f"PySide6.{name}" for name in _OPENGL),
    *("PySide6.QtNetwork", "PySide6.QtDBus", "PySide6.QtTest"),
    *("pyqtgraph.examples", "pyqtgraph.opengl", "llama_cpp.server"),
    *("fsspec", "hf_xet", "requests", "huggingface_hub.cli"),  # willviz downloads with httpx2
    *("yaml._yaml", "_yaml"),  # gguf imports yaml, which manages without its C part
    *("PIL", "PyInstaller", "pkg_resources", "setuptools", "_distutils_hack", "distutils"),
    *("tkinter", "curses", "readline", "lib2to3", "pydoc_data", "numpy.f2py", "numpy.testing"),
]
# Rare processors take the next variant down. numpy can't run where only "x64" would.
_SPARE_VARIANTS = ("x64", "piledriver", "cannonlake", "cooperlake")
_PLUGINS = (
    *("qxcb", "qwayland", "qcocoa", "qwindows", "qoffscreen"),
    *("xdg-shell", "adwaita", "bradient", "qxdgdesktopportal"),
    *("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    *("qmacstyle", "qmodernwindowsstyle", "qsvg", "qsvgicon"),
)


def trim(files: list[File]) -> list[File]:
    files = link_copies([file for file in files if wanted(PurePath(file[0]))])
    if sys.platform == "linux":
        files = only_reached(files, elf.needs)
    stand_in = str(ROOT / "packaging" / "no_opengl.py")
    files += [(str(PurePath("PySide6", f"{name}.py")), stand_in, "DATA") for name in _OPENGL]
    return without_dead_links(files)


def shipped_languages() -> set[str]:
    """Without their regions, since a user's own region decides how numbers are written."""
    return {path.stem.partition("_")[0] for path in (ROOT / "resources/languages").glob("*.po")}


def wanted(place: PurePath) -> bool:
    if place.parts[:2] == ("babel", "locale-data"):
        return place.stem in ("root", "en") or place.stem.partition("_")[0] in shipped_languages()
    if place.parts[0] != "PySide6":
        spare = place.stem.partition("ggml-cpu-")[2] in _SPARE_VARIANTS
        emptied = place.parts[0] == "llama_cpp" and "unused-" in place.name
        return not (spare or emptied or "peegee" in place.parts)  # pyqtgraph's mascot
    if "plugins" in place.parts:
        return place.stem.removeprefix("lib") in _PLUGINS
    if "translations" in place.parts:
        part, _, tag = place.stem.partition("_")
        return part == "qtbase" and tag.partition("_")[0] in shipped_languages()
    return place.name != "opengl32sw.dll"


def link_copies(files: list[File]) -> list[File]:
    """A wheel can't hold links, so it has each of llama.cpp's libraries under three names.

    The middle one is what the other libraries ask for, and the shortest what Python asks for.
    """
    kept, names = [], defaultdict(list)
    for file in files:
        place = PurePath(file[0])
        if place.parts[:2] == ("llama_cpp", "lib") and file[2] == "BINARY":
            names[Path(file[1]).read_bytes()].append(file)
        else:
            kept.append(file)
    for copies in names.values():
        shortest, *others = sorted(copies, key=lambda file: len(file[0]))
        if others:
            kept += [others[0], (shortest[0], PurePath(others[0][0]).name, "SYMLINK")]
        else:
            kept.append(shortest)
    return kept


def only_reached(files: list[File], needs: Callable[[Path], elf.Needs]) -> list[File]:
    """Keeps a shared library only if something asks for it, and a desktop can't be counted on to
    have it. An older copy of one that it does have would break its drivers and fonts."""

    def shared(file: File) -> bool:
        place = PurePath(file[0])
        carried = place.parent in (PurePath(), PurePath("PySide6/Qt/lib"))
        return file[2] == "BINARY" and carried and not place.name.startswith("libpython")

    spare = {PurePath(file[0]).name: file for file in files if shared(file)}
    kept = [file for file in files if not shared(file)]
    for _, source, kind in kept:  # the list grows as it is walked
        if kind in ("BINARY", "EXTENSION"):
            asked = needs(Path(source)).libraries
            kept += [spare.pop(name) for name in asked if name in spare and not linux.given(name)]
    return kept


def without_dead_links(files: list[File]) -> list[File]:
    # A link can also lead to a folder, or through other links, as in Apple's frameworks.
    libraries = {PurePath(place).name for place, _, _ in files if len(PurePath(place).parts) > 1}
    return [
        (place, source, kind)
        for place, source, kind in files
        if kind != "SYMLINK" or len(PurePath(place).parts) > 1 or PurePath(source).name in libraries
    ]


def stripped(file: File, scratch: Path) -> File:
    """Drops debugging data, but not from a wheel's libraries that were patched to find each other:
    stripping can break those."""
    place, source, kind = file
    if kind not in ("BINARY", "EXTENSION"):
        return file
    if "site-packages" in Path(source).parts and elf.needs(Path(source)).search:
        return file
    target = scratch / place
    target.parent.mkdir(parents=True, exist_ok=True)
    run(["strip", "--strip-unneeded", "-o", target, source])
    return place, str(target), kind
