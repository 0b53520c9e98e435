"""Estimates the memory that a model takes, so that a second one is loaded only if it fits."""

import re
from pathlib import Path

import psutil

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.model import CacheShape
from willviz.core.units import megabytes
from willviz.storage.files import CANT_OPEN_MODEL, read_bytes
from willviz.storage.models.discovery import size_of

_HEADER_BYTES = 2**16  # a model's dimensions come before its vocabulary
_PROCESS_BYTES = 300 * 10**6  # Python, llama.cpp's buffers and the template's sandbox
_CACHES = 2  # one for replies, and one for measurements


def footprint(path: Path, context: int) -> int:
    """In bytes. It leaves the caches out if the header doesn't give their shape."""
    header = read_bytes(path, CANT_OPEN_MODEL, _HEADER_BYTES)

    def stated(key: bytes) -> int:
        found = re.search(re.escape(key) + rb"\x04\0\0\0(.{4})", header, re.DOTALL)  # a uint32
        return int.from_bytes(found[1], "little") if found else 0

    heads = max(1, stated(b".attention.head_count"))
    shape = CacheShape(
        layers=stated(b".block_count"),
        heads=stated(b".attention.head_count_kv") or heads,
        head_size=stated(b".attention.key_length") or stated(b".embedding_length") // heads,
    )
    return size_of(path) + _CACHES * context * shape.bytes_per_token + _PROCESS_BYTES


def require_memory(path: Path, context: int, beside: Path | None = None) -> None:
    """`beside` is a model that stays loaded, whose mapped file the system counts as available."""
    needed = footprint(path, context)
    free = max(0, psutil.virtual_memory().available - (size_of(beside) if beside else 0))
    if free < needed:
        raise Refusal(
            tr(
                "There isn't enough memory for {file}: it needs about {needed}, and {free} is free."
                " Close other programs, or choose a smaller model.",
                file=path.name,
                needed=megabytes(needed),
                free=megabytes(free),
            )
        )
