"""No command replaces an original in silence, and a closed terminal loses nothing."""

import errno
import json
import os
import signal
import urllib.request
from pathlib import Path

import pytest

from tests.cli.shell import refusal, started, willviz
from tests.privacy.searching import SAMPLES
from tests.systems import WINDOWS
from willviz.core.errors import Refusal
from willviz.formats import documents
from willviz.lessons.format import library
from willviz.lessons.maker import make

CHAT = SAMPLES / "chat_with_notes.willviz"


@pytest.mark.parametrize(
    ("command", "name", "taken"),
    [
        (["export", CHAT], "conversations.json", "conversations.json"),
        (["export", CHAT], "conversations.JSON", "conversations.JSON"),
        (["memory", "export"], "c.willviz", "c.willviz"),
        (["memory", "export"], "log.jsonl", "log.jsonl"),
        (["lessons", "make", "--with-notes", CHAT], "l.toml", "l.toml"),
        (["lessons", "make", "--with-notes", CHAT], "02-l.toml", "l.recording"),
    ],
)
def test_an_original_is_replaced_only_with_force(tmp_path, no_models, command, name, taken):
    (original := tmp_path / taken).write_text("mine")
    assert "--force" in refusal(*command, tmp_path / name)
    assert original.read_text() == "mine"
    willviz(*command, tmp_path / name, "--force")
    assert original.read_bytes() != b"mine"


def test_ask_and_serve_refuse_before_the_model_is_needed(tmp_path, no_models):
    (old := tmp_path / "old.willviz").write_text("mine")
    assert "--force" in refusal("ask", "hi", "--save", old)
    assert "--force" in refusal("serve", "--save", old)
    assert old.read_text() == "mine"


def test_force_lets_ask_replace_a_chat_but_never_the_file_that_it_imports(tmp_path, model, chat):
    (old := tmp_path / "old.willviz").write_text("mine")
    willviz("ask", "hi", "--max-tokens", 2, "--save", old, "--force", *model)
    assert documents.open_chat(old).document.chat.history[0].text == "hi"
    assert "being imported" in refusal("ask", "--from", chat, "--save", chat, "--force", *model)


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.csv"])
def test_what_can_be_made_again_is_replaced(tmp_path, name):
    (out := tmp_path / name).write_text("old")
    willviz("export", CHAT, out)
    assert out.read_text("utf-8") != "old"


@pytest.mark.parametrize("failing", ["write_bytes", "replace"])
@pytest.mark.parametrize("nth", [1, 2])
@pytest.mark.parametrize("old", [{}, {"l.toml": b"old", "l.recording": b"older"}])
def test_a_lesson_and_its_recording_change_together(tmp_path, monkeypatch, failing, nth, old):
    (folder := tmp_path / "out").mkdir()
    for name, data in old.items():
        (folder / name).write_bytes(data)
    real, calls = getattr(Path, failing), []

    def fails_once(path, argument):
        calls.append(path.name.endswith(".part"))
        if calls[-1] and sum(calls) == nth:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, argument)

    monkeypatch.setattr(Path, failing, fails_once)
    with pytest.raises(Refusal, match="the disk is full"):
        make.copy(library.find(1), folder / "l.toml")
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == old


def hang_up(process):
    """A terminal and its shell each signal the whole group."""
    for _ in range(2):
        os.killpg(process.pid, signal.SIGHUP)
    assert process.wait() == 130


@pytest.mark.skipif(WINDOWS, reason="Windows has no SIGHUP")
@pytest.mark.parametrize("appears", [False, True])
def test_serve_saves_when_its_terminal_closes(tmp_path, model, appears):
    out = tmp_path / "s.willviz"
    with started("serve", "--port", 0, "--save", out, *model) as process:
        url = process.stdout.readline().decode().strip()
        body = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 2}
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(
            f"{url}/chat/completions", json.dumps(body).encode(), headers
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        if appears:
            out.write_text("another program's")
        hang_up(process)
    saved = documents.open_chat(tmp_path / "s-2.willviz" if appears else out).document
    assert saved.chat.history[0].text == "Hello" and saved.token_counts.parts
    assert not appears or out.read_text() == "another program's"


@pytest.mark.skipif(WINDOWS, reason="Windows has no SIGHUP")
def test_ask_saves_its_reply_so_far_when_its_terminal_closes(tmp_path, model):
    out = tmp_path / "a.willviz"
    story = ["Write a very long story.", "--start", "Once upon", "--max-tokens", 1500]
    with started("ask", *story, "--save", out, *model) as process:
        process.stdout.read(4)
        hang_up(process)
    assert documents.open_chat(out).document.chat.nodes[-1].call.stop == "stopped"
