"""No field of a file can put a control character in an export or on the terminal."""

import json
import re

import pytest

from tests.cli.shell import willviz, write
from tests.storage.recordings import SAMPLES
from willviz import exports
from willviz.formats import documents
from willviz.storage.notes import store as notes

CONTROLS = "".join(chr(code) for code in (*range(1, 32), *range(127, 160)))
RAW = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
FREE_TEXT = {"title", "text", "name", "call_id", "quantization", "fingerprint", "backend"}
FREE_TEXT |= {"cache_note", "opener", "body", "closer", "note", "tool", "draft"}


def spoilt(value, key=""):
    if isinstance(value, dict):
        return {k: spoilt(v, "text" if key == "pieces" else k) for k, v in value.items()}
    if isinstance(value, list):
        return [CONTROLS] if key == "warnings" else [spoilt(item) for item in value]
    return f"{value}x{CONTROLS}x" if isinstance(value, str) and key in FREE_TEXT else value


@pytest.fixture(params=sorted(SAMPLES.glob("*.willviz")), ids=lambda path: path.stem)
def hostile(request, tmp_path):
    return write(tmp_path / "hostile.willviz", spoilt(json.loads(request.param.read_bytes())))


@pytest.mark.parametrize("suffix", exports.FORMATS)
def test_exports(hostile, tmp_path, suffix):
    document = documents.open_chat(hostile).document
    exports.export(document, out := tmp_path / f"out{suffix}")
    assert not RAW.findall(out.read_bytes().decode().replace("\r\n", "\n"))
    if suffix == ".json":
        assert any(CONTROLS in m["content"] for m in json.loads(out.read_bytes())["messages"])


def test_a_backup_of_notes(tmp_path):
    notes.add(f"x{CONTROLS}x", "user")
    notes.export(out := tmp_path / "notes.json")
    assert not RAW.findall(out.read_bytes().decode())
    assert json.loads(out.read_bytes())["notes"][0]["text"] == f"x{CONTROLS}x"


def test_a_usage_error_that_quotes_a_files_name():
    error = willviz("inspect", "a.json", "b\x1b]0;x\x07\x9b.json", code=2).stderr
    assert "b\\x1b]0;x\\x07\\x9b.json" in error
