"""The licences of everything that the bundle carries, found from the files that went into it."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from installers.contents import MODEL_LICENCE
from installers.tools import NOTICES
from willviz.core.errors import Refusal
from willviz.storage.models.catalog import published_as

Notice = tuple[str, str]  # a heading and its text

_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")
_QT_PACKAGES = ("pyside6_essentials", "shiboken6")
_QT = """\
Qt, PySide6 and Shiboken are copyright The Qt Company Ltd. and other contributors. They are used
unchanged under the GNU Lesser General Public License, version 3, which follows with the General
Public License that it builds on. They are separate shared libraries in this bundle's PySide6 and
shiboken6 folders, and you may replace them with your own builds.

Their source is at https://download.qt.io/official_releases/ and the notices of the code that Qt
itself includes are at https://doc.qt.io/qt-6/licenses-used-in-qt.html"""
_INSIDE_LLAMA = """\
It includes code under the same MIT licence that is copyright 2024 Mozilla Foundation, and
copyright 2023 Jeffrey Quesnelle and Bowen Peng."""


def write(data: Path, sources: Iterable[str]) -> None:
    paths = {_real(source) for source in sources if source}
    notices = [*_model(data), _python(), *_packages(paths), *_system(paths)]
    rule = "=" * 80
    index = "\n".join(f"  {heading}" for heading, _ in notices)
    pages = [f"{rule}\n{heading}\n{rule}\n\n{text.strip()}" for heading, text in notices]
    opening = f"willviz comes with the work of others, each part under its own licence:\n\n{index}"
    (data / NOTICES).write_text("\n\n".join([opening, *pages]) + "\n", "utf-8")


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _standard(name: str) -> str:
    import spdx

    text = Path(spdx.__file__).with_name("data").joinpath(f"{name}.txt").read_text("utf-8")
    # The texts are templates, with the usual wording as each blank's default.
    text = re.sub(r"<<var;.*?original=(.*?);\s*match=.*?>>", r"\1", text, flags=re.DOTALL)
    return re.sub(r"<<(?:begin|end)Optional.*?>>", "", text)


def _model(data: Path) -> Iterator[Notice]:
    catalog = tomllib.loads((data / "models/catalog.toml").read_text("utf-8"))
    entry = next(model for model in catalog["models"] if model["name"] == catalog["default"])
    if (own := data / MODEL_LICENCE).is_file():
        yield f"The model {entry['title']}", own.read_text("utf-8", "replace")
    elif model := next((data / "models").glob("*.gguf"), None):
        changes = f"converted to GGUF and quantized to {entry['quantization']}"
        origin = f"From {entry['source']} at revision {entry['revision']}, {changes}."
        if published_as(model):
            origin = f"From {entry['gguf']['source']} at revision {entry['gguf']['revision']}."
        yield f"The model {entry['title']}", f"{origin}\n\n{_standard(entry['licence'])}"


def _python() -> Notice:
    folders = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    for path in (folder / "LICENSE.txt" for folder in folders):
        if path.is_file():
            return f"Python {platform.python_version()}", path.read_text("utf-8", "replace")
    return f"Python {platform.python_version()}", _standard("Python-2.0")


def _packages(paths: set[str]) -> Iterator[Notice]:
    for package in sorted(metadata.distributions(), key=lambda package: package.name.lower()):
        name, files = package.name.lower().replace("-", "_"), package.files or []
        used = any(_real(str(file.locate())) in paths for file in files)
        # PyInstaller's own part is the program that starts the bundle.
        if (used or name == "pyinstaller") and name not in ("willviz", *_QT_PACKAGES):
            yield from _package(package)
    qt = metadata.version(_QT_PACKAGES[0])
    yield f"Qt and PySide6 {qt}", "\n\n".join([_QT, _standard("LGPL-3.0"), _standard("GPL-3.0")])
    if any("libicu" in path for path in paths):
        yield "ICU, which Qt uses", _standard("ICU")


def _package(package: metadata.Distribution) -> Iterator[Notice]:
    texts = []
    for file in package.files or []:
        if file.name == "llama.cpp-LICENSE" and file.parts[0] == "llama_cpp":
            yield "llama.cpp", f"{file.read_text('utf-8')}\n{_INSIDE_LLAMA}"
        elif file.name == "LICENSE.unicode" and file.parts[0] == "babel":
            yield "Unicode's locale data, which Babel uses", file.read_text("utf-8")
        elif file.parts[0].endswith(".dist-info") and _LICENCE_FILE.search(file.as_posix()):
            texts.append(Path(str(file.locate())).read_text("utf-8", "replace"))
    if not texts:
        raise Refusal(f"{package.name} has no licence file, so it can't be passed on.")
    yield f"{package.name} {package.version}", "\n\n".join(texts)


def _system(paths: set[str]) -> Iterator[Notice]:
    """The libraries that came from the system, or with Python, rather than from a package."""
    libraries = sorted(Path(path) for path in paths if re.search(r"/lib[^/]+\.so[\d.]*$", path))
    owners = {_debian_owner(path) for path in libraries if path.parts[1] in ("lib", "usr")}
    for owner in sorted(filter(None, owners)):
        text = Path("/usr/share/doc", owner, "copyright")
        if text.is_file():
            yield f"{owner}, from the system that built this", text.read_text("utf-8", "replace")
    # Python's modules use these wherever it was built.
    yield "OpenSSL", f"Copyright The OpenSSL Project Authors.\n\n{_standard('Apache-2.0')}"
    yield "bzip2", _standard("bzip2-1.0.6")


def _debian_owner(library: Path) -> str:
    try:
        pattern = f"*/{library.name}"
        found = subprocess.run(["dpkg-query", "--search", pattern], capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return found.stdout.partition(":")[0]
