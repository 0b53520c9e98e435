"""Puts the engine's cache back as it once was: from a rehearsal's file, or by reading again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from willviz.chat.call import read_along, reusable
from willviz.core.prompt.prompt import shared_start
from willviz.engine.interface import Engine, Saved
from willviz.storage.writing import write_atomically
from willviz.worker.replay.keys import saved_cache_key

_WORTH_SAVING = 64  # cells; fewer are quicker to read
_MOST_BYTES = 2**30  # in one folder


def _path(folder: Path, engine: Engine, ids: Sequence[int]) -> Path:
    shape = engine.info.shape  # a copy fits only a cache with the same type of keys
    kind = f".{shape.key_type}" if shape and shape.key_type != "F16" else ""
    return folder / f"{saved_cache_key(engine.info.fingerprint, ids)}{kind}.cache"


def _checksum(data: bytes | bytearray) -> bytes:
    """llama.cpp may abort on a damaged state."""
    return crc32(data).to_bytes(4)


def save(engine: Engine, folder: Path) -> None:
    path, cells = _path(folder, engine, engine.cached_ids), len(engine.cached_ids)
    if cells < _WORTH_SAVING or engine.unshifted < cells or path.exists():
        return
    if sum(file.stat().st_size for file in folder.iterdir()) + engine.cache_bytes <= _MOST_BYTES:
        data = engine.save().data
        write_atomically(path, _checksum(data) + data)


def prime(
    engine: Engine, ids: tuple[int, ...], folder: Path | None, give_up: Callable[[int], bool]
) -> None:
    """`give_up` is told how many tokens are still to read."""
    if folder and shared_start(engine.cached_ids, ids) < len(ids):
        with suppress(OSError):
            stored = _path(folder, engine, ids).read_bytes()
            if stored[:4] == _checksum(data := stored[4:]):
                engine.restore(Saved(ids, len(ids), data))
    engine.keep(reusable(engine, ids))
    for _ in read_along(engine, ids, lambda: give_up(len(ids) - len(engine.cached_ids))):
        pass
