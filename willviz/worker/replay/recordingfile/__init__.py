"""The .recording file: JSON, compressed with xz. docs/reference/file-formats.md describes it."""

import json
import lzma
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.chatfile import version_2
from willviz.formats.chatfile.decode import cause, require
from willviz.storage import home
from willviz.storage.files import CANT_OPEN_RECORDING, CANT_WRITE, explained
from willviz.storage.writing import write_atomically
from willviz.worker.garbage import uncollected
from willviz.worker.replay.recording import OlderKeys, Recording
from willviz.worker.replay.recordingfile import schema, version_1
from willviz.worker.replay.recordingfile.decode import decode
from willviz.worker.replay.recordingfile.encode import encode
from willviz.worker.replay.recordingfile.old_keys import older_rehearsal_name, request_key

__all__ = ["load", "older_rehearsal_name", "save"]

# Small values take far more memory than they take bytes, so both are limited.
MOST_BYTES = 32_000_000
MOST_VALUES = 2_000_000
MOST_EXTRAS = 100_000  # notes and tool blocks, over all calls; each is slow to check
_MOST_XZ_MEMORY = 2**27  # twice what xz's best compression needs


def save(recording: Recording, path: Path) -> None:
    data = encode(recording)
    _check_size(data, path)
    with explained(CANT_WRITE, path):
        home.make_folder(path.parent)
    write_atomically(path, lzma.compress(data))


@uncollected()  # nothing here makes a cycle, and looking for them doubles a large file's time
def load(path: Path) -> Recording:
    """Every model in it says that it is recorded."""
    try:
        data, version = _read(path)
        require(
            data.count(b'"source"') <= MOST_EXTRAS,
            tr("it has over {most:,} extras", most=MOST_EXTRAS),
        )
        recording = decode(schema.SavedRecording.model_validate_json(data, strict=True))
    except ValueError as error:
        raise Refusal(
            tr("The recording {file} is damaged ({reason}).", file=path.name, reason=cause(error))
        ) from error
    if version == schema.VERSION:
        return recording
    older = OlderKeys(request_key, version_2.finding_for)
    return replace(recording, models=tuple(replace(m, older=older) for m in recording.models))


def _check_size(data: bytes, path: Path, packed: bool = False) -> None:
    if len(data) > MOST_BYTES or (not packed and sum(map(data.count, b",[{")) > MOST_VALUES):
        raise Refusal(
            tr(
                "The recording {file} is too large."
                " Unpacked, one can hold at most {megabytes} MB and {values:,} values.",
                file=path.name,
                megabytes=MOST_BYTES // 10**6,
                values=MOST_VALUES,
            )
        )


def _unpacked(path: Path) -> bytes:
    with explained(CANT_OPEN_RECORDING, path):
        # Opening a pipe can wait for ever.
        require(path.is_file() or not path.exists(), tr("it isn't an ordinary file"))
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    _check_size(data, path, packed=True)
    xz = lzma.LZMADecompressor(memlimit=_MOST_XZ_MEMORY)
    with suppress(lzma.LZMAError):
        data = xz.decompress(data, MOST_BYTES + 1)
        _check_size(data, path)
    require(xz.eof, tr("it is cut short, or can't be unpacked"))
    return data


def _read(path: Path) -> tuple[bytes, int]:
    """The file's JSON in today's layout, and the version that it was written as."""
    data, file = _unpacked(path), None
    with suppress(ValueError, RecursionError):
        file = json.loads(data)
    if not (isinstance(file, dict) and file.get("format") == schema.FORMAT):
        raise ValueError(tr("it is another kind of file"))
    version = file.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(tr("it doesn't state its version"))
    if version > schema.VERSION:
        raise Refusal(
            tr("{file} was recorded by a newer willviz. Update willviz to play it.", file=path.name)
        )
    return version_1.migrate(file) if version == 1 else data, version
