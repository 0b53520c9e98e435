"""Opens a plain file, a zip or a Zstandard file, and hands out the text that may hold chats."""

import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO

from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.formats.importers import limits
from willviz.storage.text import Undecodable, decode_chunks

CHUNK = 1 << 20

_EXPORT = re.compile(r"(?:conversations(?:-(\d{1,9}))?|prod-grok-backend)\.json", re.IGNORECASE)
_TEXT_SUFFIXES = {".json", ".jsonl", ".txt", ".md"}
# These hold an email address, a phone number or payments, and are never read.
_ACCOUNT_FILES = {"user.json", "users.json", "prod-mc-auth-mgmt-api.json", "prod-mc-billing.json"}
# zipfile reports damage through whichever of these its parser runs into first.
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)
_NOT_CHATS = (
    (rb"GGUF[\x00-\x08]", Later("it is a GGUF model, not a chat")),
    (
        rb"SQLite format 3\x00",
        Later("it is an SQLite database. Export the chat from its app, as with `opencode export`"),
    ),
    (rb"%PDF-", Later("it is a PDF. Copy its text and paste that")),
    (rb"\{\\rtf", Later("it is rich text (RTF). Save it as plain text")),
    (rb"(?i)\s*<(!doctype html|html)", Later("it is a web page. Copy its text and paste that")),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", Later("it is a picture, not a chat")),
    (
        rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ",
        Later("it is an archive that is not a zip. Unpack it first"),
    ),
)
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_LOG_START = re.compile(r'[\ufeff\0\s]*+\{\s*"')
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


class ImportFile:
    """A file to import, in parts: one for a plain file, or one for each chat file in a zip."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._done = 0
        self.size = 0  # of the file, or of a zip's parts unpacked; known once `parts` has begun

    @property
    def fraction_read(self) -> float:
        return min(1.0, self._done / self.size) if self.size else 0.0

    def parts(self) -> Generator[tuple[str, Iterator[str]]]:
        with _as_refusal():
            status = self._path.stat()
            if stat.S_ISDIR(status.st_mode):
                raise Refusal(tr("it is a folder. Choose the export's zip, or a chat file inside"))
            if not stat.S_ISREG(status.st_mode):  # opening a pipe can wait for ever
                raise Refusal(tr("it is not an ordinary file"))
            with self._path.open("rb") as file:
                if (magic := file.read(4)) in (b"PK\x03\x04", b"PK\x05\x06"):
                    with zipfile.ZipFile(file) as archive:
                        yield from self._members(archive)
                else:
                    self.size = status.st_size
                    limits.check(self.size, limits.FILE_BYTES, "bytes")
                    file.seek(0)
                    is_packed = magic == _ZSTANDARD
                    yield (
                        "",
                        _text(self._unpacked(file) if is_packed else self._chunks(lambda: file)),
                    )

    def _members(self, archive: zipfile.ZipFile) -> Iterator[tuple[str, Iterator[str]]]:
        members = _chat_members(archive)
        # zipfile never gives more than a member declares, so these sizes can be relied on.
        self.size = sum(member.file_size for member in members)
        _check_unpacked(self.size, sum(member.compress_size for member in members))
        for member in members:
            if member.flag_bits & 1:
                raise Refusal(tr("the zip has a password. Unpack it first"))
            # zipfile unpacks the other methods with no bound on memory.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Refusal(tr("the zip is compressed in an unusual way. Unpack it first"))
        for member in members:
            yield member.filename, _text(self._chunks(partial(archive.open, member)))

    def _chunks(self, opened: Callable[[], IO[bytes]]) -> Iterator[bytes]:
        with _as_refusal(), opened() as stream:
            while chunk := stream.read(CHUNK):
                self._done += len(chunk)
                yield chunk

    def _unpacked(self, file: BinaryIO) -> Iterator[bytes]:
        """Codex packs its older logs with Zstandard, which needn't declare their size."""
        import pyzstd  # few files need it

        unpacked = 0
        with _as_refusal(pyzstd.ZstdError), pyzstd.ZstdFile(file) as stream:
            while chunk := stream.read(CHUNK):
                self._done, unpacked = file.tell(), unpacked + len(chunk)
                _check_unpacked(unpacked, self.size)
                yield chunk


def _check_unpacked(size: int, packed: int) -> None:
    limits.check(size, limits.FILE_BYTES, "unpacked")
    if size > max(limits.BOMB_BYTES, packed * limits.BOMB_RATIO):
        raise Refusal(
            tr(
                "it looks like a zip bomb: {packed:,} bytes unpack to {size:,}",
                packed=packed,
                size=size,
            )
        )


def _text(chunks: Iterator[bytes]) -> Iterator[str]:
    """Decodes a file, unless it is of a kind that holds no chat."""
    head = next(chunks, b"")
    for magic, reason in _NOT_CHATS:
        if re.match(magic, head):
            raise Refusal(reason())
    pieces = decode_chunks(chain([head], chunks))
    sample = (first := next(pieces))[:8192]
    is_log = bool(_LOG_START.match(first))
    if is_log:  # a crash can leave a run of NUL bytes in it
        sample = sample.replace("\0", "")
    if len(_CONTROL.findall(sample)) > 1 + len(sample) // 50:  # text can have a stray one
        raise Refusal(tr("it is a binary file, not text"))
    try:
        yield from chain([first], pieces)
    except Undecodable as error:
        if not (error.at_end and is_log):
            raise
        yield "\ufffd"  # a log that is still being written: its last line is broken either way


def _chat_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """An export's conversations in shard order, or else every text file."""
    shards, texts = [], []
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/").lower())
        if member.filename.endswith("/") or path.name.startswith("."):  # macOS adds "._name"
            continue
        if path.name == "[content_types].xml":
            raise Refusal(tr("it is an Office document. Copy its text and paste that"))
        if match := _EXPORT.fullmatch(path.name):
            shards.append((int(match[1] or -1), member))
        elif path.suffix in _TEXT_SUFFIXES and path.name not in _ACCOUNT_FILES:
            texts.append(member)
    if shards:
        return [member for _, member in sorted(shards, key=lambda shard: shard[0])]
    if any(name.lower().endswith(".zip") for name in archive.namelist()):
        raise Refusal(tr("the zip holds another zip. Unpack it, and import the one inside"))
    if not texts:
        raise Refusal(tr("the zip holds no conversations.json, nor any other chat file"))
    return sorted(texts, key=lambda member: member.filename)


@contextmanager
def _as_refusal(*damage: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal(tr("there is no such file")) from None
    except PermissionError:
        raise Refusal(tr("you don't have permission to read it")) from None
    except OSError as error:
        raise Refusal(tr("it can't be read ({reason})", reason=error.strerror or error)) from None
    except _ZIP_DAMAGE + damage as error:
        raise Refusal(
            tr("it is damaged or incomplete ({reason})", reason=str(error) or tr("it ends early"))
        ) from None
