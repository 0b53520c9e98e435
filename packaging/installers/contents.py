"""The bundle's data: resources, the manual, lessons, the catalog and the model."""

import json
import os
import re
import shutil
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import gguf

from installers.tools import ROOT, run
from willviz.core.errors import Refusal
from willviz.lessons.format.library import RECORDING
from willviz.storage.models import catalog

MODEL_LICENCE = "models/LICENCE.txt"


def gather(
    data: Path, slim: bool, model: str | None, licence: Path | None, lessons: Path | None
) -> None:
    name = model or catalog.default()
    entry = catalog.find(name)
    if entry and licence:
        raise Refusal(f"--model-licence is for a GGUF of your own; {entry.title}'s is known.")
    if not entry and slim:
        raise Refusal(
            "A slim installer downloads its model, so --model must be a name, not a file."
        )
    shutil.copytree(ROOT / "resources", data / "resources")
    _add_manual(data)
    if lessons:
        _add_lessons(lessons, data / "resources")
    (data / "models").mkdir()
    text = (ROOT / "models/catalog.toml").read_text("utf-8")
    if entry is None:
        source = catalog.locate(name)
        entry = _describe(source)
        if not licence:
            raise Refusal(f"Passing {source.name} on needs its licence: add --model-licence FILE.")
        shutil.copyfile(licence, data / MODEL_LICENCE)
        text += _as_toml(entry)
        link_or_copy(source, data / "models" / entry.file_name)
    elif not slim:
        run([sys.executable, "-m", "willviz", "models", "get", entry.name])
        link_or_copy(entry.path, data / "models" / entry.file_name)
    text = re.sub(r"(?m)^default = .*", f'default = "{entry.name}"', text)
    (data / "models/catalog.toml").write_text(text, "utf-8")


def _add_manual(data: Path) -> None:
    """The same pages as in the wheel."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    (data / "docs").mkdir()
    for name in project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]:
        if name.startswith("docs/"):
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, data / name)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    # Windows couldn't delete the work folder's link while any willviz had the model open.
    if sys.platform != "win32":
        with suppress(OSError):
            os.link(os.path.realpath(source), target)
            return
    shutil.copy(source, target)


def _add_lessons(folder: Path, resources: Path) -> None:
    """A lesson with a built-in one's name takes its place."""
    own = {_lesson_name(path): path for path in sorted(folder.glob("*.toml"))}
    if not own:
        raise Refusal(f"{folder} has no lessons: they are .toml files.")
    for path in (resources / "lessons").glob("*.toml"):
        if _lesson_name(path) in own:
            path.unlink()
    for name, path in own.items():
        shutil.copyfile(path, resources / "lessons" / path.name)
        # A talk that only borrows steps needs none. The finished bundle is checked for the rest.
        recording = resources / "recordings" / f"{name}{RECORDING}"
        recording.unlink(missing_ok=True)
        if (folder / recording.name).is_file():
            shutil.copyfile(folder / recording.name, recording)


def _lesson_name(path: Path) -> str:
    return re.sub(r"^\d+-", "", path.stem)


def _describe(path: Path) -> catalog.CatalogModel:
    """A catalog entry for a teacher's own GGUF, so that the app knows it by name."""
    if re.search(r"-\d{5}-of-\d{5}$", path.stem):
        raise Refusal(f"{path.name} is one piece of a split model. Choose a single-file GGUF.")
    try:
        fields = gguf.GGUFReader(path).fields
    except (ValueError, IndexError, KeyError) as error:
        raise Refusal(f"{path.name} is truncated or damaged: {error}.") from None

    def said(key: str) -> str:
        field = fields.get(f"general.{key}")
        return " ".join(str(field.contents()).split()) if field else ""

    quantization = "GGUF"
    with suppress(ValueError):
        quantization = gguf.LlamaFileType(int(said("file_type"))).name.split("_", 1)[-1]
    name = re.sub(r"[^a-z0-9.]+", "-", path.stem.lower()).strip("-.")
    name = name.removesuffix(re.sub(r"_", "-", f"-{quantization.lower()}")) or "model"
    return catalog.CatalogModel(
        name=f"own-{name}" if catalog.find(name) else name,
        title=said("name") or path.stem,
        about="Came with this installer",
        source=path.name,
        revision="",
        licence=said("license") or "the licence in Help, About",
        quantization=quantization,
        size=path.stat().st_size,
        files=(),
    )


def _as_toml(entry: catalog.CatalogModel) -> str:
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}"
        for key, value in vars(entry).items()
        if value is not None
    )
    return "\n[[models]]\n" + "\n".join(lines) + "\n"
