"""Gets a model. Work happens in a hidden folder, so a half-made file never has a model's name."""

import re
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from willviz.core.errors import Refusal
from willviz.core.units import megabytes
from willviz.storage import places
from willviz.storage.files import explained, publish
from willviz.storage.models import catalog
from willviz.storage.models.catalog import Entry

_SEGMENT = r"\w[\w.+-]*"
_HUB_FILE = re.compile(rf"({_SEGMENT}/{_SEGMENT})/((?:{_SEGMENT}/)*{_SEGMENT}\.gguf)", re.ASCII)
_HUB_ADDRESS = re.compile(
    r"^(?:https://)?(?:huggingface|hf)\.co/([^/]+/[^/]+)/(?:blob|resolve)/main"
)


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int  # bytes
    total: int


Report = Callable[[Progress], None]
Quantize = Callable[[Path, Path, str], None]


def hub_file(name: str) -> tuple[str, str] | None:
    """The repository and file in `owner/repo/file.gguf`, or in that file's web address."""
    match = _HUB_FILE.fullmatch(_HUB_ADDRESS.sub(r"\1", name.strip().partition("?")[0]))
    return (match[1], match[2]) if match else None


def path_of(name: str) -> Path:
    """Where the model that `get` makes for this name is, or will be."""
    if entry := catalog.find(name):
        return entry.path
    if found := hub_file(name):
        return places.models() / "--".join(found).replace("/", "--")
    raise catalog.unknown(name)


def get(name: str, quantize: Quantize, report: Report) -> Path:
    """Makes a catalog model, or downloads `owner/repo/file.gguf`, unless it is already here."""
    path = path_of(name)
    if not path.is_file():
        with _workshop(path) as folder, explained("make the model in", path.parent):
            if entry := catalog.find(name):
                finished = _make(entry, folder, quantize, report)
            else:
                finished = _fetch(name, folder, report)
            publish(finished, path)
            shutil.rmtree(folder)
    return path


def remove(name: str) -> bool:
    """Deletes a model that `get` made, and any unfinished work on it. False if there was none."""
    path = path_of(name)
    found = path.exists() or _folder(path).exists()
    if found:
        with _workshop(path) as folder, explained("remove", path):
            path.unlink(missing_ok=True)
            shutil.rmtree(folder)
    return found


def _folder(path: Path) -> Path:
    return path.parent / ".making" / path.stem


@contextmanager
def _workshop(path: Path) -> Iterator[Path]:
    folder = _folder(path)
    lock = FileLock(folder.with_name(folder.name + ".lock"))
    with explained("write to", path.parent):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            raise Refusal(f"Another willviz is getting {path.name} right now.") from None
    try:
        yield folder
    finally:
        lock.release()


def _require_room(folder: Path, needed: int) -> None:
    needed -= sum(file.stat().st_size for file in folder.iterdir())
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise Refusal(
            f"The disk is too full: this needs {megabytes(needed)} more in {places.models()}"
            f" while it works, and {megabytes(free)} is free."
        )


def _make(entry: Entry, folder: Path, quantize: Quantize, report: Report) -> Path:
    # These two take a while to import, and most runs never need them.
    from willviz.storage.models.convert import convert
    from willviz.storage.models.download import download

    whole, small = folder / "whole.part", folder / "small.part"
    total, done = entry.download_size, 0
    _require_room(folder, 2 * total + entry.size)
    for file in entry.files:

        def arrived(size: int, before: int = done) -> None:
            report(Progress("Downloading", before + size, total))

        download(entry.source, entry.revision, file, folder / file.name, arrived)
        done += file.size
    try:
        convert(
            folder,
            whole,
            entry.title,
            lambda share: report(Progress("Converting", int(share * total), total)),
        )
        small.write_bytes(b"")
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(quantize, whole, small, entry.quantization)
            while not wait([job], timeout=0.1).done:
                report(Progress("Quantizing", min(small.stat().st_size, entry.size), entry.size))
            job.result()
    except (OSError, Refusal):
        # numpy and llama.cpp don't pass on why a write failed.
        _require_room(folder, 2 * total + entry.size)
        raise
    finally:
        whole.unlink(missing_ok=True)
    return small


def _fetch(name: str, folder: Path, report: Report) -> Path:
    from willviz.storage.models.download import describe, download

    repository, filename = hub_file(name) or ("", "")
    if re.search(r"-\d{5}-of-\d{5}\.gguf$", filename):
        raise Refusal(f"{filename} is one piece of a split model. Choose a single-file GGUF.")
    file = describe(repository, filename)
    if not file.size:
        raise Refusal(f"Can't download {name}: it is empty, or its size isn't stated.")
    _require_room(folder, file.size)
    path = folder / Path(filename).name
    download(
        repository, "main", file, path, lambda n: report(Progress("Downloading", n, file.size))
    )
    try:
        catalog.check_gguf(path)
    except Refusal:
        path.unlink()
        raise
    return path
