"""Turns bytes into text, a chunk at a time, whichever way an editor saved them."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from willviz.core.errors import Refusal

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_CHATS = (
    (rb"GGUF[\x00-\x08]", "a GGUF model, not a chat"),
    (rb"%PDF-", "a PDF. Copy its text and paste that"),
    (rb"\{\\rtf", "rich text (RTF). Save it as plain text"),
    (rb"(?i)\s*<(!doctype html|html)", "a web page. Copy its text and paste that"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture, not a chat"),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ", "an archive that is not a zip. Unpack it first"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4,}")


def decode(chunks: Iterator[bytes]) -> Iterator[str]:
    """No byte is ever dropped or replaced: what can't be decoded is refused."""
    head = next(chunks, b"")
    for magic, what in _NOT_CHATS:
        if re.match(magic, head):
            raise Refusal(f"it is {what}")
    encoding = _wide_encoding(head) or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)()
    may_be_1252 = encoding == "utf-8"
    line = 1
    for index, chunk in enumerate(chain([head], chunks, [b""])):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            _refuse_binary(error.object.decode(encoding, "replace"))
            if not (may_be_1252 and _is_windows_1252(error.object)):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
                raise Refusal(
                    f"line {line} is damaged, or in an encoding that can't be told. "
                    "Save the file as UTF-8"
                ) from None
            encoding = "cp1252"
            decoder = codecs.getincrementaldecoder(encoding)()
            text = error.object.decode(encoding)
        if index == 0:
            _refuse_binary(text)
        # Until something outside ASCII has been read, the two encodings are the same.
        may_be_1252 = may_be_1252 and text.isascii()
        line += text.count("\n")
        yield text


def _wide_encoding(head: bytes) -> str:
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows in the zero beside each ASCII character.
    even, odd = head[0:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(head[:4096]) // 20, 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _refuse_binary(text: str) -> None:
    sample = text[:8192]
    if len(_CONTROL.findall(sample)) > 1 + len(sample) // 50:  # text can have a stray one
        raise Refusal("it is a binary file, not text")


def _is_windows_1252(data: bytes) -> bool:
    """Nearly any bytes decode as Windows-1252, so rule out what would come out garbled."""
    if data.startswith(codecs.BOM_UTF8) or "\ufffd" in data.decode("cp1252", "replace"):
        return False
    plain = len(data.decode("ascii", "ignore"))
    high = len(data) - plain
    valid = data.decode("utf-8", "ignore")
    is_damaged_utf8 = 2 * (len(valid.encode()) - plain) > high
    # Western languages have an accent here and there; other scripts have whole words of them.
    is_other_script = 3 * sum(map(len, _HIGH_RUN.findall(data))) > high
    return not (is_damaged_utf8 or is_other_script)
