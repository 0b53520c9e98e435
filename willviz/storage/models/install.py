"""Gets a model. Work happens in a hidden folder, so a half-made file never has a model's name."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.core.units import megabytes
from willviz.storage import home, paths
from willviz.storage.files import explained, patiently
from willviz.storage.models import catalog
from willviz.storage.models.catalog import CatalogModel, RemoteFile
from willviz.storage.models.hub import hub_file as hub_file
from willviz.storage.models.hub import hub_path
from willviz.storage.writing import publish

_SPLIT = re.compile(r"-\d{5}-of-(\d{5})\.gguf$", re.IGNORECASE)
_CANT_WRITE_TO = Later("Can't write to {path}: {reason}.")
_CANT_MAKE = Later("Can't make the model in {path}: {reason}.")


@dataclass(frozen=True)
class InstallProgress:
    stage: Literal["Downloading", "Checking", "Converting", "Quantizing"]
    done: int  # bytes
    total: int
    left: str = ""  # the time, in words

    @property
    def share(self) -> float:
        return self.done / max(self.total, 1)


class NeedsQuantizer(Refusal):
    """The weights have arrived, and are kept for a try that can convert them."""


OnProgress = Callable[[InstallProgress], None]
Quantize = Callable[[Path, Path, str], None]


def path_of(name: str) -> Path:
    """Where the model that `get` makes for this name is, or will be."""
    if entry := catalog.find(name):
        return entry.path
    if path := hub_path(name):
        return path
    raise catalog.unknown(name)


def get(name: str, quantize: Quantize | None, report: OnProgress) -> Path:
    """Makes a catalog model, or downloads `owner/repo/file.gguf`, unless it is already here."""
    path = path_of(name)
    if not path.is_file():
        with (
            _work_folder(path) as folder,
            explained(_CANT_MAKE, path.parent),
        ):
            if not path.is_file():  # another willviz may have finished it during the wait
                entry = catalog.find(name)
                if entry:
                    ready = _ready_made(entry, folder, report)
                    made = ready or _make(entry, folder, quantize, report)
                else:
                    made = _fetch(name, folder, report)
                publish(made, path)
            patiently(shutil.rmtree, folder)
    return path


def remove(name: str) -> bool:
    """Deletes a model, and any unfinished work on it. False if there was none.

    `name` is what `get` takes, or the path of a GGUF in willviz's own folder. Nothing outside
    that folder is ever deleted: of a link, only the link goes.
    """
    if (entry := catalog.find(name)) and entry.built_in and not entry.removable:
        raise Refusal(
            tr(
                "{model} came with willviz, and goes only when willviz is removed.",
                model=entry.title,
            )
        )
    path = _own_file(name) or path_of(name)
    with explained(Later("Can't remove {path}: {reason}."), path):
        found = path.is_symlink() or path.exists() or _folder(path).exists()
        if found:
            with _work_folder(path) as folder:
                for piece in _pieces(path):
                    patiently(piece.unlink, missing_ok=True)
                patiently(shutil.rmtree, folder)
    return found


def _own_file(name: str) -> Path | None:
    if catalog.find(name):
        return None
    path = catalog.as_path(name)
    inside = os.path.realpath(path.parent) == os.path.realpath(paths.models())
    if inside and path.suffix.lower() == ".gguf":
        return paths.models() / path.name
    if not hub_file(name) and (path.name != name or path.suffix.lower() == ".gguf"):
        raise Refusal(
            tr(
                "{name} is left alone: willviz only removes GGUFs in {folder}.",
                name=name,
                folder=paths.models(),
            )
        )
    return None


def _pieces(path: Path) -> list[Path]:
    """The file, and the rest of the model if it is one piece of a split one."""
    if not _SPLIT.search(path.name):
        return [path]
    whole = _SPLIT.sub(r"/\1", path.name)
    return [other for other in path.parent.iterdir() if _SPLIT.sub(r"/\1", other.name) == whole]


def _folder(path: Path) -> Path:
    return path.parent / ".making" / path.name


@contextmanager
def _work_folder(path: Path) -> Iterator[Path]:
    folder = _folder(path)
    lock = FileLock(folder.with_name(folder.name + ".lock"))
    with explained(_CANT_WRITE_TO, path.parent):
        home.make_folder(folder.parent)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            raise Refusal(
                tr("Another willviz is getting {file} right now.", file=path.name)
            ) from None
    try:
        with explained(_CANT_WRITE_TO, path.parent):
            home.make_folder(folder)  # only now: whoever held the lock has deleted theirs
        yield folder
    finally:
        lock.release()


def _require_room(folder: Path, needed: int) -> None:
    needed -= sum(file.stat().st_size for file in folder.iterdir())
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise Refusal(
            tr(
                "The disk is too full: this needs {needed} more in {folder} while it works, and"
                " {free} is free.",
                needed=megabytes(needed),
                folder=paths.models(),
                free=megabytes(free),
            )
        )


def _lacking(files: Iterable[RemoteFile], folder: Path) -> int:
    """The bytes that are still to come, after any earlier try."""
    sizes = {path.name.removesuffix(".part"): path.stat().st_size for path in folder.iterdir()}
    return sum(file.size - sizes.get(file.name, 0) for file in files)


def _checking(file: RemoteFile, report: OnProgress) -> Callable[[int], None]:
    return lambda size: report(InstallProgress("Checking", size, file.size))


def _ready_made(entry: CatalogModel, folder: Path, report: OnProgress) -> Path | None:
    """The publisher's GGUF, unless the hub won't give it, or the weights are nearer to done."""
    from willviz.storage.models.download import Unavailable, download

    gguf = entry.gguf
    if not gguf or _lacking(entry.files, folder) < _lacking([gguf.file], folder):
        return None
    _require_room(folder, gguf.file.size)
    path = folder / gguf.file.name
    try:
        download(
            gguf.source,
            gguf.revision,
            gguf.file,
            path,
            lambda size: report(InstallProgress("Downloading", size, gguf.file.size)),
            _checking(gguf.file, report),
        )
    except Unavailable:
        return None
    return path


def _make(entry: CatalogModel, folder: Path, quantize: Quantize | None, report: OnProgress) -> Path:
    # These two take a while to import, and most runs never need them.
    from willviz.storage.models.convert import convert
    from willviz.storage.models.download import download

    whole, small = folder / "whole.part", folder / "small.part"
    total, done = entry.weights_size, 0
    _require_room(folder, 2 * total + entry.size)
    for file in entry.files:

        def arrived(size: int, before: int = done) -> None:
            report(InstallProgress("Downloading", before + size, total))

        download(
            entry.source, entry.revision, file, folder / file.name, arrived, _checking(file, report)
        )
        done += file.size
    if quantize is None:
        raise NeedsQuantizer(
            tr("{model} can be converted only once the engine is set up.", model=entry.title)
        )
    try:
        convert(
            folder,
            whole,
            entry.title,
            lambda share: report(InstallProgress("Converting", int(share * total), total)),
        )
        small.write_bytes(b"")
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(quantize, whole, small, entry.quantization)
            while not wait([job], timeout=0.1).done:
                report(
                    InstallProgress("Quantizing", min(small.stat().st_size, entry.size), entry.size)
                )
            job.result()
    except (OSError, Refusal):
        # numpy and llama.cpp don't pass on why a write failed.
        _require_room(folder, 2 * total + entry.size)
        raise
    finally:
        patiently(whole.unlink, missing_ok=True)
    return small


def _fetch(name: str, folder: Path, report: OnProgress) -> Path:
    from willviz.storage.models.download import describe, download

    repository, filename = hub_file(name) or ("", "")
    if _SPLIT.search(filename):
        raise Refusal(
            tr("{file} is one piece of a split model. Choose a single-file GGUF.", file=filename)
        )
    file = describe(repository, filename)
    if not file.size:
        raise Refusal(
            tr("Can't download {name}: it is empty, or its size isn't stated.", name=name)
        )
    _require_room(folder, file.size)
    path = folder / Path(filename).name
    download(
        repository,
        "main",
        file,
        path,
        lambda n: report(InstallProgress("Downloading", n, file.size)),
        _checking(file, report),
    )
    try:
        catalog.check_gguf(path)
    except Refusal:
        patiently(path.unlink)
        raise
    return path
