"""A document reads the same however it was saved, or is refused with the cause."""

import io
import unicodedata
import zipfile

import pytest

from tests.pdfs import pdf
from willviz.core.errors import Refusal
from willviz.formats import attachments

TEXT = "Zoë’s café opens at five.\nThe first floor is closed.\n\nBring a façade key, naïvely."


def read(tmp_path, data, name="file.txt", **more):
    (path := tmp_path / name).write_bytes(data)
    return attachments.read(path, **more)


def office_file():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", TEXT * 200)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(TEXT.replace("\n", end).encode() for end in ("\r\n", "\r", " \t\n", "\u2028")),
        f"\n\n{TEXT}\n\n\x1a".replace("closed.\n", "closed.\n\n\n").encode() + b" " * 99,
        f"\x1b[1;32m{TEXT}\x1b[0m".encode(),
        unicodedata.normalize("NFD", TEXT).encode(),
        TEXT.replace("fi", "ﬁ").replace("at ", "at\xa0").replace("opens", "op\xadens").encode(),
    ],
    ids=range(12),
)
def test_text_as_people_save_it(tmp_path, data):
    attachment, warning = read(tmp_path, data)
    assert (attachment.name, attachment.text, warning) == ("file.txt", TEXT, "")


@pytest.mark.parametrize("name", ["file.PDF", "download"])
def test_a_pdf_reads_as_its_text_with_progress(tmp_path, name):
    shares = []
    attachment, warning = read(tmp_path, pdf(*TEXT.split("\n\n")), name, progress=shares.append)
    assert (attachment.text, warning, shares) == (TEXT, "", [0.5, 1])


def test_a_word_that_a_pdf_breaks_across_lines_is_whole(tmp_path):
    attachment, _ = read(tmp_path, pdf("The code for the bi-\ncycle shed is 5190."), "a.pdf")
    assert attachment.text == "The code for the bicycle shed is 5190."


def test_pages_that_are_pictures_are_counted(tmp_path):
    attachment, warning = read(tmp_path, pdf("One.", None, "Three."), "a.pdf")
    assert attachment.text == "One.\n\nThree." and "on 1 of the 3 pages of a.pdf" in warning


REFUSED = {
    "scan.pdf": (lambda: pdf(None, None), "probably a scan"),
    "locked.pdf": (lambda: pdf("Secret.", locked=True), "it is encrypted"),
    "torn.pdf": (lambda: pdf("Text.")[:120], "it is damaged"),
    "page.pdf": (lambda: b"<html>Not found</html>", "isn't a PDF"),
    "nothing.pdf": (bytes, "isn't a PDF"),
    "many.pdf": (lambda: pdf(*["A"] * 1001), "1,001 pages, and the limit is 1,000"),
    "empty.txt": (lambda: b" \r\n", "it is empty"),
    "letter.docx": (office_file, "neither plain text"),
    "picture.png": (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary|neither plain text"),
    "long.txt": (lambda: b"a" * 500_001, "more than 500,000 characters"),
    "huge.pdf": (lambda: bytes(50_000_001), "larger than 50 MB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name):
    make, cause = REFUSED[name]
    with pytest.raises(Refusal, match=f"^Can't attach {name}: .*({cause})"):
        read(tmp_path, make(), name)


def test_a_long_pdf_is_refused_at_the_page_that_passes_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "MOST_CHARACTERS", 10)
    shares = []
    with pytest.raises(Refusal, match="characters"):
        read(tmp_path, pdf(*["Eight ch"] * 10), "a.pdf", progress=shares.append)
    assert shares == [0.1]
