"""Finds the GGUF files already on this machine. The search changes nothing, and never fails."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from willviz.storage import paths
from willviz.storage.models import catalog, ollama_forms
from willviz.storage.paths import expanded

_LARGEST_JSON = 2**20
_SHARD = re.compile(r"-(\d{5})-of-\d{5}$")
_DIGEST = re.compile(r"sha256[:-]([0-9a-f]{64})")
_WEIGHTS = "application/vnd.ollama.image.model"
# Where Linux packages of Ollama, which run as a service, keep their models.
_OLLAMA_SERVICES = (
    "/usr/share/ollama/.ollama/models",
    "/var/lib/ollama",
    "/var/snap/ollama/common/models",
)


@dataclass(frozen=True)
class Found:
    title: str
    path: Path
    size: int  # bytes, of all its pieces if the model is split
    where: str  # "willviz", "LM Studio" or "Ollama"
    problem: str = ""  # why llama.cpp can't load it, where that is known


def discover() -> list[Found]:
    """Each file once, without the catalog's models, projectors or a split model's later pieces."""
    seen = {os.path.realpath(entry.path) for entry in catalog.entries()}
    found = []
    for where, candidates in (
        ("willviz", _named_ggufs(paths.models(), depth=0)),
        ("LM Studio", (f for folder in _lm_studio_folders() for f in _named_ggufs(folder, 3))),
        ("Ollama", (f for folder in _ollama_folders() for f in _ollama_blobs(folder))),
    ):
        for title, path in sorted(candidates, key=lambda pair: (pair[0].lower(), pair[1])):
            real = os.path.realpath(path)
            if real not in seen and (size := size_of(path)):
                seen.add(real)
                problem = _ollama_problem(path) if where == "Ollama" else ""
                found.append(Found(title, path, size, where, problem))
    return found


def _files(folder: Path, depth: int) -> Iterator[Path]:
    """Regular files that aren't hidden. The depth also ends any loop of links."""
    children: list[Path] = []
    with suppress(OSError, ValueError):
        children = [child for child in folder.iterdir() if not child.name.startswith(".")]
    for child in children:
        with suppress(OSError):
            if child.is_file():
                yield child
            elif depth:
                yield from _files(child, depth - 1)


def _named_ggufs(folder: Path, depth: int) -> Iterator[tuple[str, Path]]:
    for path in _files(folder, depth):
        shard = _SHARD.search(path.stem)
        later = shard is not None and int(shard[1]) > 1
        if path.suffix.lower() == ".gguf" and "mmproj" not in path.name.lower() and not later:
            yield _SHARD.sub("", path.stem).replace("--", "/"), path


def size_of(path: Path) -> int:
    """0 unless the file is a GGUF."""
    if _start_of(path, 4) != b"GGUF":
        return 0
    pieces = [path]
    if _SHARD.search(path.stem):
        whole = _SHARD.sub("", path.stem)
        siblings = (other for other in _files(path.parent, 0) if _SHARD.search(other.stem))
        pieces = [other for other in siblings if _SHARD.sub("", other.stem) == whole]
    with suppress(OSError):
        return sum(piece.stat().st_size for piece in pieces)
    return 0


def _start_of(path: Path, size: int) -> bytes:
    with suppress(OSError, ValueError):
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _json(path: Path) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(_start_of(path, _LARGEST_JSON))
    return None


def _lm_studio_folders() -> Iterator[Path]:
    homes = [expanded("~/.lmstudio"), expanded("~/.cache/lm-studio")]
    pointer = _start_of(expanded("~/.lmstudio-home-pointer"), 4096)
    homes.append(expanded(pointer.decode("utf-8-sig", "replace").strip()))
    for home in filter(Path.is_absolute, homes):
        yield home / "models"
        moved = _field(_json(home / "settings.json"), "downloadsFolder")
        if isinstance(moved, str) and expanded(moved).is_absolute():
            yield expanded(moved)


def _ollama_folders() -> list[Path]:
    folders = os.environ.get("OLLAMA_MODELS"), "~/.ollama/models", *_OLLAMA_SERVICES
    return [expanded(folder).absolute() for folder in folders if folder]


def _ollama_blobs(folder: Path) -> Iterator[tuple[str, Path]]:
    """A manifest, at host/owner/model/tag, names the blob that holds the weights.

    Newer versions write manifests-v2, which overrides what manifests says of the same model.
    """
    manifests: dict[tuple[str, ...], Path] = {}
    for manifest in (*_files(folder / "manifests", 3), *_files(folder / "manifests-v2", 3)):
        host, *name = manifest.parts[-4:]
        manifests[host.replace("registry.ollama.ai", "ollama.com"), *name] = manifest
    for (*_, owner, model, tag), manifest in manifests.items():
        title = f"{model}:{tag}" if owner == "library" else f"{owner}/{model}:{tag}"
        # A manifest can list others, one for each of Ollama's runners. Not all are downloaded.
        whole = _json(manifest)
        listed = sorted(_items(whole, "manifests"), key=lambda m: _field(m, "runner") != "llamacpp")
        for variant in (whole, *map(_json, _blobs(folder, listed))):
            layers = [x for x in _items(variant, "layers") if _field(x, "mediaType") == _WEIGHTS]
            if weights := [blob for blob in _blobs(folder, layers) if size_of(blob)]:
                yield from ((title, blob) for blob in weights)
                break


def _items(value: Any, name: str) -> list[Any]:
    return items if isinstance(items := _field(value, name), list) else []


def _blobs(folder: Path, references: list[Any]) -> list[Path]:
    digests = (_DIGEST.fullmatch(str(_field(reference, "digest"))) for reference in references)
    return [folder / "blobs" / f"sha256-{digest[1]}" for digest in digests if digest]


def _ollama_problem(path: Path) -> str:
    if not ollama_forms.family(_start_of(path, 2**20)):
        return ""
    return ollama_forms.problem(_start_of(path, ollama_forms.HEADER_BYTES))
