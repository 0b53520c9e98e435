"""Takes the fingerprint of a model's weights."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from willviz.core.language import Later
from willviz.core.model import Fingerprint
from willviz.storage.files import explained
from willviz.worker.jobs import Cancelled

_PIECE = 2**24  # bytes


def fingerprint_of(
    file: Path, stopped: Callable[[], bool], progress: Callable[[float], None] = lambda _: None
) -> Fingerprint:
    """Reads every byte anew, and keeps nothing for the next time."""
    digest, size = hashlib.sha256(), 0
    with (
        explained(Later("Can't read the model {path}: {reason}."), file),
        file.open("rb") as stream,
    ):
        whole = file.stat().st_size
        while piece := stream.read(_PIECE):
            if stopped():
                raise Cancelled
            digest.update(piece)
            size += len(piece)
            progress(size / max(size, whole))
    return Fingerprint(digest.hexdigest(), size)
