"""Decodes the text files that users bring. chardet detects the character encoding."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from willviz.core.errors import Refusal
from willviz.core.language import tr

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LATIN = ("cp1252", "cp1250", "mac-roman")
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5")
# What a crash leaves where a write was lost. No encoding has so many NUL bytes in a row.
_HOLE = re.compile(rb"\0{8,}")


class Undecodable(Refusal, ValueError):
    """Bytes that aren't valid in the file's encoding. Its text is the `reason` of a refusal."""

    def __init__(self, line: int, at_end: bool = False) -> None:
        super().__init__(
            tr("line {line} is damaged, or the file is binary. Save it as UTF-8 text", line=line)
        )
        self.line = line
        self.at_end = at_end  # the file stops in the middle of a character


def decode(data: bytes) -> str:
    return "".join(decode_chunks([data]))


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decodes a file as it is read. A byte is replaced only in a chunk that a crash has torn."""
    encoding, decoder, line = "", codecs.getincrementaldecoder("ascii")(), 1
    for chunk, following in pairwise(chain(chunks, [b"", b""])):
        # Plain ASCII says nothing about the encoding, and a large export can begin with a lot.
        if not encoding and (b"\0" in chunk or not chunk.isascii()):
            encoding = _encoding(chunk + following)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            if encoding != "utf-8" or not _HOLE.match(error.object, error.end):
                before = error.object[: error.start].decode(encoding, "replace")
                raise Undecodable(line + before.count("\n"), not chunk) from None
            decoder.errors = "replace"
            text, decoder.errors = decoder.decode(chunk), "strict"
        line += text.count("\n")
        yield text


def _encoding(sample: bytes) -> str:
    if b"\0" in sample and b"\0" not in (whole := _HOLE.sub(b"", sample)):
        sample = whole
    if b"\0" not in sample and _is_mostly_utf8(sample):  # nearly every file, and quick to tell
        return "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else "utf-8"
    import chardet  # takes a tenth of a second, which the window's first frame can't spare

    # One accent is too little to go on: "à" would pass for Russian, and "naïve" for Czech. So other
    # scripts need a word of their own, and Windows-1252 wins a near tie.
    has_word = re.search(rb"[\x80-\xff]{4}", sample)
    candidates = _UNICODE + _LATIN + (_OTHER_SCRIPTS if has_word else ())
    guesses = chardet.detect_all(
        sample, True, max_bytes=len(sample), compat_names=False, include_encodings=candidates
    )
    best = max(guesses, key=lambda g: g["confidence"] + 0.01 * (g["encoding"] == "cp1252"))
    encoding = best["encoding"] or "utf-8"
    return "utf-8" if encoding not in _UNICODE and _is_mostly_utf8(sample) else encoding


def _is_mostly_utf8(sample: bytes) -> bool:
    """One bad byte must be reported, or it would turn every accent in the file into two letters."""
    text = sample.decode("utf-8", "replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd")
