"""Reads the text of a document that is to be attached: plain text, Markdown or PDF."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from willviz.core.attachment import Attachment
from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.storage.files import read_bytes
from willviz.storage.text import Undecodable, decode

MOST_CHARACTERS = 500_000
MOST_PAGES = 1_000
MOST_BYTES = 50_000_000

_MOST_BYTES_A_CHARACTER = 4
_ZIP = b"PK\x03\x04"  # as every office suite's own format begins
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LINE_BREAK = re.compile(r"\r{1,2}\n|[\r\v\f\x85\u2028\u2029]")
# Word processors leave these in a text, where they would hide a word from a search.
_TYPOGRAPHY = {
    **dict.fromkeys(map(ord, "\xad\u200b\ufeff\ufffe"), ""),  # PDFium's hyphen is the last
    **dict.fromkeys(map(ord, "\xa0\u202f"), " "),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
}
_NOT_TEXT = Later("it is neither plain text, Markdown nor a PDF. Save it as one of those")
_TOO_LONG = Later("it has more than {most:,} characters, which is the limit")
_CANT_OPEN = Later("Can't open the document {path}: {reason}.")


class ReadAttachment(NamedTuple):
    attachment: Attachment
    warning: str = ""  # says what was left out


class _Unreadable(Exception):
    """Its message is the cause, as a clause."""


def read(path: Path, progress: Callable[[float], None] = lambda _: None) -> ReadAttachment:
    """`progress` hears the share of a PDF's pages that have been read."""
    name, data = encodable(path.name), read_bytes(path, _CANT_OPEN, MOST_BYTES + 1)
    try:
        if len(data) > MOST_BYTES:
            raise _Unreadable(
                tr(
                    "it is larger than {megabytes} MB, which is the limit",
                    megabytes=MOST_BYTES // 10**6,
                )
            )
        is_pdf = path.suffix.lower() == ".pdf" or data.startswith(b"%PDF-")
        pages = _pdf_pages(data, progress) if is_pdf else [_plain(data)]
        text = "\n\n".join(filter(None, pages))
        if len(text) > MOST_CHARACTERS:
            raise _Unreadable(_TOO_LONG(most=MOST_CHARACTERS))
    except _Unreadable as cause:
        raise Refusal(tr("Can't attach {name}: {reason}.", name=name, reason=cause)) from None
    warning = ""
    if blank := pages.count(""):
        warning = tr(
            "No text was found on {blank:,} of the {pages:,} pages of {name}."
            " willviz can't read the words in a picture, such as a scan.",
            blank=blank,
            pages=len(pages),
            name=name,
        )
    return ReadAttachment(Attachment(name, text), warning)


def _plain(data: bytes) -> str:
    if data.startswith(_ZIP):
        raise _Unreadable(_NOT_TEXT())
    if len(data) > _MOST_BYTES_A_CHARACTER * MOST_CHARACTERS:
        raise _Unreadable(_TOO_LONG(most=MOST_CHARACTERS))
    try:
        text = _TERMINAL_COLOUR.sub("", decode(data))
    except Undecodable as error:
        raise _Unreadable(str(error)) from None
    if 100 * len(_CONTROL.findall(text)) > len(text):
        raise _Unreadable(_NOT_TEXT())
    if not (text := _tidy(text)):
        raise _Unreadable(tr("it is empty"))
    return text


def _pdf_pages(data: bytes, progress: Callable[[float], None]) -> list[str]:
    import pypdfium2 as pdfium

    pages, characters = list[str](), 0
    try:
        with closing(pdfium.PdfDocument(data)) as pdf:
            if len(pdf) > MOST_PAGES:
                raise _Unreadable(
                    tr(
                        "it has {pages:,} pages, and the limit is {most:,}",
                        pages=len(pdf),
                        most=MOST_PAGES,
                    )
                )
            for page in pdf:
                with closing(page):
                    pages.append(_tidy(page.get_textpage().get_text_range()))
                if (characters := characters + len(pages[-1])) > MOST_CHARACTERS:
                    raise _Unreadable(_TOO_LONG(most=MOST_CHARACTERS))
                progress(len(pages) / len(pdf))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise _Unreadable(tr("it is encrypted. Save a copy that needs no password")) from None
        raise _Unreadable(tr("it is damaged, or isn't a PDF")) from None
    if not any(pages):
        raise _Unreadable(
            tr(
                "its pages hold no text, so it is probably a scan, and willviz can't read a"
                " picture. Run it through text recognition (OCR) first"
            )
        )
    return pages


def _tidy(text: str) -> str:
    """The same words give the same text, whichever program saved them."""
    text = _CONTROL.sub("", _LINE_BREAK.sub("\n", encodable(text).translate(_TYPOGRAPHY)))
    lines = (line.rstrip() for line in unicodedata.normalize("NFC", text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
