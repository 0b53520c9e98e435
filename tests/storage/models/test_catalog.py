import os
import re

import pytest

from tests.systems import needs_pipes
from willviz.core.errors import Refusal
from willviz.storage.models import catalog


def test_every_model_is_pinned():
    assert catalog.find(catalog.default().upper()).name == "smollm2-360m"
    for entry in catalog.entries():
        assert re.fullmatch("[0-9a-f]{40}", entry.revision)
        assert all(re.fullmatch("[0-9a-f]{64}", file.sha256) for file in entry.files)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("smollm2-360m", r"726 MB.*willviz models get smollm2-360m"),
        ("gpt-4", "no model called gpt-4. Use one of smollm2-135m"),
        ("missing.gguf", "no such file"),
        ("~nobody-at-all/model.gguf", "no such file"),
        ("empty.gguf", "is empty"),
        ("page.gguf", "not a GGUF"),
        ("models", "is a folder"),
        pytest.param("pipe", "is a pipe", marks=needs_pipes),
        ("a\0b.gguf", "no model called"),
        ("a" * 300 + ".gguf", "too long"),
    ],
)
def test_a_bad_model_is_refused_by_cause(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.gguf").touch()
    (tmp_path / "page.gguf").write_text("<html>")
    if name == "pipe":
        os.mkfifo(name)
    with pytest.raises(Refusal, match=cause):
        catalog.locate(name)


def test_a_gguf_needs_no_ending(tmp_path):
    (tmp_path / "blob").write_bytes(b"GGUF")
    assert catalog.locate(str(tmp_path / "blob")) == tmp_path / "blob"
