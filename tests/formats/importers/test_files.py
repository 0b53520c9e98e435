"""Files as people save them, files with many chats, and files that can't be read."""

import json
import os
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import pytest

from willviz.core.errors import Refusal
from willviz.formats.importers import (
    detect,
    files,
    json_chats,
    limits,
    list_chats,
    read_chat,
    read_file_text,
    read_text,
)

NAMES = sorted(path.name for path in (Path(__file__).parent / "fixtures").iterdir())
HI = '{"role": "user", "content": "Hi"}'
SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: f"\n \n{text}\n\n",
    "title": lambda text: f"My chat, 3 May\n\n{text}",
    "fence": lambda text: f"```\n{text}```\n",
}


def chat(text, **fields):
    return {"messages": [{"role": "user", "content": text}], **fields}


def titles(path):
    return [listing.title for listing in list_chats(path)]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("save", SAVES)
def test_the_way_a_file_is_saved_changes_nothing(fixtures, saved, name, save):
    text = (fixtures / name).read_text("utf-8")
    assert read_chat(saved(SAVES[save](text), "a.pdf")).blocks == read_text(text).blocks


@pytest.mark.parametrize("padding", [0, files.CHUNK + 5])
def test_windows_1252(saved, padding):
    text = "x" * padding + "„Spaß“ – café, 5 €"
    path = saved(json.dumps(chat(text), ensure_ascii=False).encode("cp1252"))
    assert read_chat(path).blocks[0].text == text


def test_another_script_in_its_windows_encoding(saved):
    path = saved("User: hi\nBot: Привет, как дела".encode("cp1251"))
    assert read_chat(path).blocks[1].text == "Привет, как дела"


def test_file_text_has_no_byte_order_mark(saved):
    assert read_file_text(saved("User: é".encode("utf-8-sig"))) == "User: é"


def test_a_stray_nul_does_not_make_text_binary(saved):
    assert read_chat(saved("User: a\0b")).blocks[0].text == "a\0b"


@pytest.mark.parametrize(
    "text",
    [
        f"[{HI}, {HI}]",
        f"[{HI},\n{HI}\n]",
        f"[\n{HI},\n{HI},\n]",
        f"{HI}\n\n{HI}\n",
        f'{{"conversation": {{"messages": [{HI}, {HI}]}}}}',
        f'{{"conversation": [{HI}, {HI}]}}',
        f'{{"conversations": [{HI}, {HI}]}}',
        f'{{"custom_id": "1", "body": {{"messages": [{HI}, {HI}]}}}}',
        json.dumps({"Messages": f"[{HI}, {HI}]"}),
    ],
)
def test_shapes_of_one_chat(saved, text):
    assert [(row.title, row.messages) for row in list_chats(saved(text))] == [("Hi", 2)]


@pytest.mark.parametrize(
    "content",
    [
        [chat("a"), chat("b")],
        {"conversations": [chat("a"), chat("b")], "version": 2},
        [chat("a")["messages"], chat("b")["messages"]],
        f"{json.dumps(chat('a'))}\r\n\r\n# next\r\n{json.dumps(chat('b'))}",
        f"{json.dumps(chat('a')['messages'])}\n{json.dumps(chat('b')['messages'])}",
        json.dumps(chat("a"), indent=1) + json.dumps(chat("b"), indent=1),
    ],
)
def test_shapes_of_several_chats(saved, content):
    path = saved(content)
    assert titles(path) == ["a", "b"]
    assert read_chat(path, 2).blocks[0].text == "b"
    assert read_text(read_file_text(path)).skipped == (("other chats", 1),)
    for number in (-1, 0, 3):
        with pytest.raises(Refusal, match=f"no chat {number}: it holds chats 1 to 2"):
            read_chat(path, number)


@pytest.mark.parametrize("bad", ['{"messages": [{"ro', '{"messages": [{"role": "elf"}]}', "{}"])
@pytest.mark.parametrize("at", [0, 1, 2])
def test_one_bad_line_does_not_block_the_others(saved, bad, at):
    lines = [json.dumps(chat("a"))] * 2
    lines.insert(at, bad)
    path = saved("\n".join(lines))
    listings = list_chats(path)
    assert [bool(listing.problem) for listing in listings] == [n == at for n in range(3)]
    assert read_chat(path, (at + 1) % 3 + 1).title == "a"
    with pytest.raises(Refusal) as refusal:
        read_chat(path, at + 1)
    assert str(refusal.value) == listings[at].problem
    assert at == 0 or f"line {at + 1}" in listings[at].problem


def test_a_listing_has_what_a_picker_needs(saved):
    path = saved([chat("word " * 500, title=None), {"title": "Empty", "messages": []}])
    good, empty = list_chats(path)
    assert (good.number, len(good.title), good.messages, good.updated) == (1, 60, 1, None)
    assert good.preview.startswith("word word") and len(good.preview) <= 400
    assert (empty.title, empty.messages) == ("Empty", 0)
    assert "no messages" in empty.problem


def test_a_zip_gives_its_shards_in_order_and_nothing_else(saved, zipped):
    members = {
        "x/conversations-10.json": [chat("c")],
        "x/conversations-001.json": "[{",
        "x/conversations-002.json": [chat("b")],
        "x/conversations-000.json": [chat("a")],
        "__MACOSX/x/._conversations-000.json": "\0",
        "x/shared_conversations.json": [chat("no")],
    }
    path = saved(zipped(members), "export.zip")
    assert titles(path) == ["a", "Chat 2", "b", "c"]
    assert "x/conversations-001.json in export.zip" in list_chats(path)[1].problem
    assert read_chat(path, 4).title == "c"


def test_any_other_zip_gives_its_text_files_but_never_the_account(saved, zipped):
    members = {"b.txt": "User: b", "a.json": chat("a"), "user.json": chat("no"), "c.png": "x"}
    assert titles(saved(zipped(members))) == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n", "empty"),
        (b"GGUF\x03\0\0\0", "GGUF model"),
        (b"%PDF-1.7\nUser: hi", "PDF"),
        (b"{\\rtf1 User: hi}", "RTF"),
        (b"<!DOCTYPE html>\nUser: hi", "web page"),
        (bytes(range(256)), "binary"),
        (b"PK\x03\x04 and no more", "damaged"),
        ("User: ééé\nBot: ".encode() + b"\xff", "line 2 is damaged"),
        ("User: hi".encode("utf-16")[:-1], "line 1 is damaged"),
        ("[]", "no chats"),
        ('{"a": 1}', "not a chat"),
        ('{"messages": []}', "no messages"),
        ('{"messages": 3}', "should be a list"),
        (f'[\n{HI},\n{{"role": "elf"}}]', "message 2: the role 'elf' is unknown"),
        (f'[\n{HI},\n{{"content": "x"}}]', "message 2: it has no role"),
        (f'[\n{{"content": "x"}},\n{HI}]', "line 3 .* each message needs a role"),
        ('[{"role": "user", "txet": "x"}]', "message 1: it has 'txet' but no \"content\""),
        (f"[\n{HI}\n{HI}]", "JSON is broken at line 3"),
        (f"[\n{HI},\n", "line 3: it ends too early"),
        (f'{HI}\n{{"role"\n{HI}', "JSON is broken at line 2"),
        (f'{{"messages":\n[{HI}]}}\nUser: hi', "JSON is broken at line 3"),
        ('[{"role": "user", "content": "a\nUser: b\nBot: c', "line 1: a string is never closed"),
        ('Notes\n[{"role": "user", "content": "a\nUser: b\nBot: c', "JSON is broken at line 2"),
        ("[{'role': 'user'}]", "JSON is broken at line 1"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        pytest.param('{"a": ' + "9" * 5000 + "}", "too long a number", id="number"),
        ("<|im_start|>user\na<|im_end|>\n<|im_start|>elf\nb<|im_end|>", "line 3: the role 'elf'"),
        ("\n<|im_start|>user\na\n<|im_start|>assistant\nb<|im_end|>", "line 2: .* no <.im_end"),
        ("<|im_start|>user\na<|im_end|>\nstray", "line 3: there is text outside"),
    ],
)
@pytest.mark.parametrize("read", [list_chats, read_chat])
def test_a_refusal_names_the_file_and_the_cause(saved, read, content, cause):
    with pytest.raises(Refusal, match=rf"^Can't import chat\.json: .*{cause}"):
        read(saved(content))


@pytest.mark.parametrize("read", [list_chats, read_chat, read_file_text])
def test_paths_that_are_not_readable_files(tmp_path, saved, monkeypatch, read):
    with pytest.raises(Refusal, match="gone: there is no such file"):
        read(tmp_path / "gone")
    with pytest.raises(Refusal, match="folder"):
        read(tmp_path)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        with pytest.raises(Refusal, match="not an ordinary file"):
            read(tmp_path / "pipe")

    def denied(*_):  # file modes don't stop an administrator
        raise PermissionError

    path = saved(HI)
    with monkeypatch.context() as patch, pytest.raises(Refusal, match="permission"):
        patch.setattr(Path, "open", denied)
        read(path)


@pytest.mark.parametrize(
    ("members", "method", "cause"),
    [
        ({}, zipfile.ZIP_STORED, "holds no conversations.json"),
        ({"inner.zip": ""}, zipfile.ZIP_STORED, "another zip"),
        ({"[Content_Types].xml": ""}, zipfile.ZIP_STORED, "Office document"),
        ({"conversations.json": HI}, zipfile.ZIP_BZIP2, "unusual way"),
        ({"conversations.json": " " * 2_000_000}, zipfile.ZIP_DEFLATED, "zip bomb"),
    ],
    ids=["empty", "nested", "office", "bzip2", "bomb"],
)
def test_zips_that_are_refused(saved, zipped, monkeypatch, members, method, cause):
    monkeypatch.setattr(limits, "BOMB_BYTES", 1_000_000)
    with pytest.raises(Refusal, match=cause):
        list_chats(saved(zipped(members, method)))


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("FILE_BYTES", chat("x" * 100)),
        ("CHAT_CHARACTERS", chat("x" * 200_000)),
        ("TEXT_CHARACTERS", "User: " + "x" * 100),
        ("CHATS", [chat("a")] * 51),
        ("MESSAGES", chat("a")["messages"] * 51),
        ("MESSAGES", "User: a\n" * 51),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("packed", [False, True])
def test_limits(saved, zipped, monkeypatch, limit, content, packed):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(Refusal, match="too large: the limit is 50 "):
        list_chats(saved(zipped({"a.json": content}) if packed else content))


def test_deep_nesting_within_the_limit_is_read():
    assert read_text(f'{{"a": {"[" * 500}{"]" * 500}, "messages": [{HI}]}}').title == "Hi"


@pytest.mark.parametrize("size", [7, 8, 9, 31])
def test_where_chunks_end_changes_nothing(fixtures, saved, monkeypatch, size):
    chats = [json.loads((fixtures / n).read_bytes()) for n in NAMES if n.endswith(".json")]
    text = json.dumps({"n": -1.5e-30, "conversations": chats}, indent=1, ensure_ascii=False)
    expected = list_chats(saved(text))
    monkeypatch.setattr(files, "CHUNK", size)
    monkeypatch.setattr(detect, "_HEAD", 20)
    monkeypatch.setattr(json_chats, "_LOOK_AHEAD", 20)
    assert list_chats(saved(text)) == expected
    with pytest.raises(Refusal, match=f"broken at line {text.count(chr(10)) + 1}:"):
        list_chats(saved(text[:-1] + "?"))


@pytest.fixture
def large(saved):
    return saved({"conversations": [chat("x" * 50_000)] * 600})


def test_a_large_export_is_listed_with_progress_and_never_held_whole(large):
    seen = []
    tracemalloc.start()
    try:
        assert len(list_chats(large, seen.append)) == 600
        assert tracemalloc.get_traced_memory()[1] < large.stat().st_size / 2
    finally:
        tracemalloc.stop()
    assert seen == sorted(seen) and (seen[0], seen[-1]) == (0, 1) and len(seen) > 10


@pytest.mark.parametrize("read", [list_chats, partial(read_chat, number=600)])
@pytest.mark.parametrize("kind", [OSError, ValueError, Refusal])
def test_what_progress_raises_passes_through(large, kind, read):
    error = kind("cancelled")

    def cancel(fraction):
        if fraction > 0.2:
            raise error

    with pytest.raises(kind) as caught:
        read(large, progress=cancel)
    assert caught.value is error


def test_reading_stops_at_the_chosen_chat(large):
    large.write_bytes(large.read_bytes()[:5_000_000])
    assert len(read_chat(large, 3).blocks[0].text) == 50_000
    with pytest.raises(Refusal, match="JSON is broken"):
        list_chats(large)
