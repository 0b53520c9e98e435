"""Every record is read or counted, and a file that can't be read is refused for its true cause."""

import json

import pytest
import pyzstd

from willviz.core.errors import Refusal
from willviz.formats.importers import limits, read_chat, read_text
from willviz.formats.importers.log_draft import UNREADABLE

ASKED = [{"role": "user", "content": "Name a ferry."}]
REPLY = {"role": "assistant", "content": "The Kittiwake."}
COMPLETION = {"choices": [{"message": REPLY}], "usage": {"prompt_tokens": 12}}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["claude_code.jsonl", "pi.jsonl", "copilot_cli.jsonl"])
@pytest.mark.parametrize(
    "hole", [b"\0" * 500 + b"\n", b"\0" * 9000, b'{"a": "\xe2\x82' + b"\0" * 64]
)
@pytest.mark.parametrize("at", [0, 1, 3])
def test_a_crashs_nul_bytes_cost_one_line(fixtures, saved, name, hole, at):
    clean, parts = read_chat(fixtures / name), (fixtures / name).read_bytes().splitlines(True)
    chat = read_chat(saved(b"".join([*parts[:at], hole, *parts[at:]]), name))
    assert chat.blocks == clean.blocks
    assert sum(n for _, n in chat.skipped) == sum(n for _, n in clean.skipped) + 1
    assert at == 0 or dict(chat.skipped)[UNREADABLE()] == 1


def test_a_packed_log_reads_as_a_plain_one(fixtures, saved, monkeypatch):
    plain = (fixtures / "codex.jsonl").read_bytes()
    packed = pyzstd.compress(plain[:900]) + pyzstd.compress(plain[900:])
    path = saved(packed, "rollout.jsonl.zst")
    assert read_chat(path).blocks == read_chat(fixtures / "codex.jsonl").blocks
    for damaged in (packed[:-9], packed[:4] + b"\xff" * 40):
        with pytest.raises(Refusal, match="damaged or incomplete"):
            read_chat(saved(damaged, "cut.zst"))
    monkeypatch.setattr(limits, "FILE_BYTES", len(plain) - 1)
    with pytest.raises(Refusal, match="once unpacked"):
        read_chat(path)


@pytest.mark.parametrize(
    "stored",
    [
        {"messages": ASKED} | COMPLETION,
        {"messages": [*ASKED, REPLY]} | COMPLETION,
        {"request": {"messages": ASKED}, "response": COMPLETION},
        {"body": {"messages": ASKED}, "response": {"status_code": 200, "body": COMPLETION}},
        {"messages": ASKED, "response": json.dumps(COMPLETION)},
        {"messages": ASKED, "response": REPLY | {"usage": {"input_tokens": 12}}},
        {"messages": ASKED, "message": REPLY, "prompt_eval_count": 12},
        {"messages": ASKED, "completion": "The Kittiwake.", "usage": {"prompt_tokens": 12}},
    ],
)
def test_a_request_that_was_saved_with_its_response(stored):
    chat = read_text(json.dumps(stored))
    assert [block.text for block in chat.blocks] == ["Name a ferry.", "The Kittiwake."]
    assert ([call[:2] for call in chat.log.calls], chat.skipped) == ([(1, 12)], ())


def test_words_beside_the_messages_are_counted():
    chat = read_text(json.dumps({"model": "x", "messages": ASKED, "rejected": [REPLY]}))
    assert chat.skipped == (("fields beside the messages, named 'rejected'", 1),)


@pytest.mark.parametrize(
    ("known", "format"),
    [
        ({"type": "reasoning", "summary": [{"type": "text", "text": "Hm."}]}, "OpenAI Responses"),
        ({"type": "session", "cwd": "/work"}, "pi log"),
        ({"type": "user", "parentUuid": None, "message": ASKED[0]}, "Claude Code log"),
        ({"type": "session_meta", "payload": {}}, "Codex CLI log"),
    ],
)
def test_a_reading_that_skips_most_of_the_text_is_refused(known, format):
    turns = [{"type": "said", "content": "The Kittiwake sails at 09:15."}] * 2
    with pytest.raises(Refusal, match=f"taken for the format “{format}”.*'said' \\(2\\)"):
        read_text(lines([known, *turns]))


def test_a_log_that_is_mostly_bookkeeping_or_one_broken_line_is_read(fixtures):
    log, words = (fixtures / "pi.jsonl").read_text("utf-8"), "Some words. " * 9000
    more = [{"type": "custom", "data": {"text": words}}, {"type": "newer", "content": words}]
    chat = read_text(log + lines(more) + '{"type": "message", "text": "' + words)
    assert chat.blocks == read_text(log).blocks


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"SQLite format 3\0" + bytes(99), "an SQLite database"),
        ({"id": "msg_1", "sessionID": "ses_1", "role": "user"}, "opencode export"),
        ({"id": "ses_1", "projectID": "p", "title": "Ferries"}, "opencode export"),
        (lines([{"type": "start"}, {"type": "step"}]), "no format that willviz reads.*'step'"),
    ],
)
def test_another_apps_file_is_refused_for_its_true_cause(saved, content, cause):
    with pytest.raises(Refusal, match=cause):
        read_chat(saved(content))
