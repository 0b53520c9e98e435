"""Which lessons a course holds, and what it refuses."""

import zipfile
from xml.etree import ElementTree

import pytest

from tests.cli.shell import as_json, refusal
from tests.exports.pages import ODD, ODD_LESSON, recorded_lesson
from willviz.core.errors import Refusal
from willviz.exports.course import export, scorm
from willviz.lessons.format import library


def test_the_whole_course_is_under_5_mb_and_has_the_teachers_own(home, tmp_path, monkeypatch):
    (own := home / "lessons").mkdir(parents=True)
    recorded_lesson(own / "mine.toml", ODD_LESSON)
    (own / "unrecorded.toml").write_text(ODD_LESSON, "utf-8")
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "no-models"))
    told = as_json("lessons", "course", out := tmp_path / "all.zip")
    assert told["lessons"] == [*(each.name for each in library.lessons() if each.number), "mine"]
    assert told["note"].startswith("unrecorded.toml was left out.")
    assert "To keep the page" not in told["note"] and "claim" not in told["note"]
    page = zipfile.ZipFile(out).read("index.html")
    assert len(page) < 5_000_000 and b"<b>Notes. </b>" not in page
    assert "has no recording" in refusal("lessons", "course", out, "unrecorded")


def test_named_lessons_come_once_and_in_their_order(tmp_path):
    out = tmp_path / "Two.HTML"
    told = as_json("lessons", "course", out, "2", "1", "two-calls", "--with-notes", "--title", "7B")
    names, size = ["stacked-blocks", "two-calls"], out.stat().st_size
    assert told == {"path": str(out), "lessons": names, "bytes": size, "note": ""}
    page = out.read_text("utf-8")
    assert "<title>7B</title>" in page and "<b>Notes. </b>" in page and "LMSCommit" not in page


def write(path, *wanted, **options):
    return export.export_course(lambda _: None, wanted, path, **options)


def test_what_is_refused_leaves_the_old_file(tmp_path, monkeypatch):
    (out := tmp_path / "out.html").write_text("old")
    recorded_lesson(namesake := tmp_path / "two-calls.toml", ODD_LESSON)
    monkeypatch.setattr(export, "MOST_BYTES", 1000)
    monkeypatch.setattr(scorm, "_SUSPEND_DATA", 100)
    for path, wanted, why in (
        (out, ["1", "nothing"], "no lesson called nothing"),
        (out, ["1", namesake], "both called two-calls"),
        (out, ["1"], "too long for one page"),
        (tmp_path / "out.zip", ["1"], "Make two packages"),
        (namesake, ["1"], "must end in .html, or in .zip"),
    ):
        with pytest.raises(Refusal, match=why):
            write(path, *wanted)
    assert out.read_text() == "old" and not (tmp_path / "out.zip").exists()


def test_a_package_has_its_manifest_and_replaces_no_other_archive(tmp_path):
    with zipfile.ZipFile(out := tmp_path / "out.zip", "w") as handed_in:
        handed_in.writestr("answers.json", "{}")
    with pytest.raises(Refusal, match="already exists"):
        write(out, "1")
    write(out, "1", force=True)
    write(out, "1", title=f"{ODD}\x01\uffff")
    archive = zipfile.ZipFile(out)
    manifest = ElementTree.fromstring(archive.read("imsmanifest.xml"))
    item, resource = manifest.find(".//{*}item"), manifest.find(".//{*}resource")
    assert manifest.tag == "{http://www.imsproject.org/xsd/imscp_rootv1p1p2}manifest"
    assert manifest.findtext(".//{*}schemaversion") == "1.2"
    assert item.findtext("{*}title").startswith(ODD)
    assert item.get("identifierref") == resource.get("identifier")
    assert resource.get("{http://www.adlnet.org/xsd/adlcp_rootv1p2}scormtype") == "sco"
    assert resource.get("href") in archive.namelist()
