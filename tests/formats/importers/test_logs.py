"""The formats that record calls and compactions, and the two newer ones that don't."""

import json
from dataclasses import astuple

import pytest

from willviz import exports
from willviz.core.errors import Refusal
from willviz.formats import chatfile
from willviz.formats.documents import open_chat
from willviz.formats.importers import files, list_chats, read_chat, read_text, survey
from willviz.formats.importers.log_draft import UNREADABLE


@pytest.fixture
def lines(fixtures):
    return lambda name: [json.loads(x) for x in (fixtures / name).read_text("utf-8").splitlines()]


def read(records):
    return read_text("\n".join(map(json.dumps, records)))


def sizes(chat):
    return [call[1:3] for call in chat.log.calls]


def sent(chat, call):
    return [chat.log.blocks[index].text for index in chat.log.context(call)]


def compactions(chat):
    return [(edit.before_call, chat.log.summary_text(edit)) for edit in chat.log.compactions]


def find(records, uuid):
    return next(record for record in records if record.get("uuid") == uuid)


SUMMARY = "Summary: the project is Heron, and two files were read."
CLAUDE_SIZES = [(12005, 0), (12305, 12000), (9005, 0)]


def test_claude_code_counts_a_split_reply_once_and_keeps_parallel_results(fixtures):
    chat = read_chat(fixtures / "claude_code.jsonl")
    assert (chat.format, chat.title) == ("Claude Code log", "Café billing")
    assert sizes(chat) == CLAUDE_SIZES
    assert compactions(chat) == [(2, SUMMARY)]
    assert len(sent(chat, 0)) == 1
    assert sent(chat, 1)[3:] == ["alpha = 1", "beta = 2"]
    assert sent(chat, 2) == [SUMMARY, "Carry on with the invoices."]
    assert chat.log.cache_misses == (2,)
    assert dict(chat.skipped) == {
        "records of the unknown type 'weather-report'": 1,
        "subagents' messages": 2,
        "records that the app keeps for itself": 2,
    }


@pytest.mark.parametrize(
    ("uuid", "key", "link"),
    [
        ("b1", "logicalParentUuid", "elsewhere"),
        ("b1", "logicalParentUuid", "a4"),
        ("b1", "logicalParentUuid", "b1"),
        ("a3", "parentUuid", "elsewhere"),
        ("a3", "parentUuid", "a3"),
        ("u1", "parentUuid", "a4"),
    ],
)
def test_claude_code_goes_on_past_a_loop_or_a_dangling_link(lines, uuid, key, link):
    records = lines("claude_code.jsonl")
    whole = read(records)
    find(records, uuid)[key] = link
    assert (read(records).blocks, sizes(read(records))) == (whole.blocks, CLAUDE_SIZES)


@pytest.mark.parametrize("parent", ["c1", "a3"])
@pytest.mark.parametrize(
    "kept",
    [
        {"preservedMessages": {"anchorUuid": "c1", "uuids": ["a3"]}},
        {"preservedSegment": {"headUuid": "a3", "anchorUuid": "c1", "tailUuid": "a3"}},
    ],
)
def test_claude_code_keeps_preserved_messages(lines, kept, parent):
    records = lines("claude_code.jsonl")
    find(records, "b1")["compactMetadata"] |= kept
    find(records, "u2")["parentUuid"] = parent
    assert sent(read(records), 2) == ["Both are read.", SUMMARY, "Carry on with the invoices."]


def test_claude_code_clears_results_without_a_compaction(lines):
    records = lines("claude_code.jsonl")[:11]
    clearing = {"type": "system", "subtype": "microcompact_boundary", "uuid": "k"}
    clearing |= {"parentUuid": "r2", "microcompactMetadata": {"compactedToolIds": ["t1"]}}
    records[-1:] = [clearing, records[-1] | {"parentUuid": "k"}]
    chat = read(records)
    assert (compactions(chat), sent(chat, 1)[3:]) == ([], ["beta = 2"])


def test_claude_code_follows_a_rewind_and_reads_what_the_app_added(lines):
    records = lines("claude_code.jsonl")
    records += records[2:4]  # written again on resuming
    added = [
        {"type": "queued_command", "prompt": "And be quick."},
        {"type": "file", "filename": "a.py", "content": {"file": {"content": "alpha = 1"}}},
    ]
    for uuid, parent, attachment in zip("xy", ("c1", "x"), added, strict=True):
        line = {"type": "attachment", "uuid": uuid, "parentUuid": parent}
        records.append(line | {"attachment": attachment})
    records.append(find(records, "u2") | {"uuid": "z", "parentUuid": "y", "isMeta": True})
    chat = read(records)
    assert [block.kind for block in chat.blocks[-3:]] == ["message", "attachment", "attachment"]
    assert (sizes(chat), dict(chat.skipped)["messages on other branches"]) == (CLAUDE_SIZES[:2], 2)


def test_a_subagents_own_file_is_read(lines):
    records = [record for record in lines("claude_code.jsonl") if record.get("isSidechain")]
    assert sizes(read(records)) == [(900, 0)]


def test_codex_counts_each_call_once_and_cannot_read_an_encrypted_summary(fixtures):
    chat = read_chat(fixtures / "codex.jsonl")
    assert sizes(chat) == [(5000, 0), (5200, 4992), (4000, 3000)]
    assert compactions(chat) == [(2, None)]
    assert (chat.log.edits[0].kind, chat.log.context_window) == ("encrypted", 258400)
    assert [block.kind for block in chat.blocks[:3]] == ["message", "attachment", "message"]
    assert len(sent(chat, 0)) == 3
    assert sent(chat, 2) == ["You are a coding agent.", "Fix the café test.", "Now commit."]


@pytest.mark.parametrize("with_history", [True, False])
def test_codex_keeps_the_users_messages_beside_a_plain_summary(lines, with_history):
    records = lines("codex.jsonl")
    payload = records[11]["payload"]
    payload["message"] = "A test was fixed."
    payload["replacement_history"][-1] = {"role": "user", "content": "A test was fixed."}
    if not with_history:
        del payload["replacement_history"]
    chat = read(records)
    assert compactions(chat) == [(2, "A test was fixed.")]
    assert sent(chat, 2)[1:] == ["Fix the café test.", "A test was fixed.", "Now commit."]


def test_codex_rolls_back_turns(lines):
    back = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    chat = read([*lines("codex.jsonl"), back])
    assert (chat.blocks[-1].text, len(sizes(chat)), len(compactions(chat))) == (
        "It is fixed.",
        2,
        1,
    )
    assert read([*lines("codex.jsonl"), back, back]).log is None


SNAPSHOT = "<state_snapshot>A menu.</state_snapshot>"


@pytest.mark.parametrize("as_patch", [False, True])
def test_gemini_overwrites_rewinds_and_compacts(lines, as_patch):
    records = lines("gemini_cli.jsonl")
    if as_patch:
        patch = {"$patch": {"removeIds": ["1", "2", "3"], "orderIds": ["6", "4", "5"]}}
        records[8:9] = [records[8]["$set"]["messages"][0], patch]
    chat = read(records)
    assert sizes(chat) == [(9000, 0), (9100, 8000), (9200, 9000), (8500, 0)]
    assert compactions(chat) == [(3, SNAPSHOT)]
    assert sent(chat, 1)[-1] == "menu.txt"
    assert sent(chat, 3) == ["Add soup.", "Added.", SNAPSHOT, "Add tea."]


@pytest.mark.parametrize("as_patch", [False, True])
def test_geminis_masking_of_tool_output_is_no_compaction(lines, as_patch):
    records = lines("gemini_cli.jsonl")[:6]
    masked = json.loads(json.dumps(records[3]).replace("menu.txt", "[masked]"))
    history = {"$set": {"messages": [records[1], masked, records[5]]}}
    chat = read([*records, {"$patch": {"updates": [masked]}} if as_patch else history])
    assert [edit.kind for edit in chat.log.edits] == ["cleared"]
    assert "menu.txt" not in sent(chat, 2)


def test_an_older_gemini_session_is_one_object(lines):
    header, *records = lines("gemini_cli.jsonl")
    chat = read_text(json.dumps(header | {"messages": [records[0], records[2]]}, indent=2))
    assert (chat.format, sizes(chat)) == ("Gemini CLI log", [(9000, 0)])


def test_open_webui_reads_markup_output_usage_and_the_summary(fixtures):
    chat = read_chat(fixtures / "open_webui.json")
    assert [block.text for block in chat.blocks[:6]] == [
        *("Be brief.", "My table is 14.", "Check it."),
        '<tool_call>{"name": "seat", "arguments": {"n": 14}}</tool_call>',
        *("free", "It is free."),
    ]
    assert sizes(chat) == [(900, None), (950, 900), (300, 20)]
    assert compactions(chat) == [(2, "A table is booked.")]
    assert "My table is 14." in sent(chat, 1)
    assert sent(chat, 2) == ["Be brief.", "A table is booked.", "And soup?", "Leek.", "Good."]


def test_open_webui_compacts_in_the_middle_of_a_reply(lines):
    chat = lines("open_webui.json")[0][0]["chat"]
    del chat["history"]["messages"]["c"]["contextSummary"]
    chat["history"]["messages"]["f"]["output"] = [
        {"type": "function_call", "call_id": "z", "name": "pay"},
        {"type": "function_call_output", "call_id": "z", "output": "paid"},
        {"type": "open_webui:context_compaction", "call_id": "z", "summary": "A meal."},
    ]
    texts = sent(read([chat]), 2)
    assert (texts[:2], texts[3:]) == (["Be brief.", "Good."], ["paid", "A meal."])


def test_a_claude_code_log_with_no_links_is_read_in_order():
    said = [("user", "Hello."), ("assistant", "Hi."), ("user", "Bye.")]
    chat = read(
        {"type": role, "uuid": text, "parentUuid": None, "message": {"content": text}}
        for role, text in said
    )
    assert ([(block.role, block.text) for block in chat.blocks], chat.skipped) == (said, ())


def test_sillytavern_knows_what_is_hidden_dropped_and_summed_up(fixtures):
    chat = read_chat(fixtures / "sillytavern.jsonl")
    roles = ["user", "assistant", "user", "system", "assistant", "assistant"]
    assert [block.role for block in chat.blocks] == roles
    kept = ["A fine blade.", "Night falls.", "It is late.", "We rest.", "Ann has a sword."]
    assert sent(chat, 0) == kept
    assert open_chat(fixtures / "sillytavern.jsonl").document.chat.marks == {2: "left_out"}


@pytest.mark.parametrize(("line", "kept"), [(2, "abef"), (3, "bef"), (4, "ef")])
def test_sillytaverns_line_counts_back_over_hidden_messages(line, kept):
    header = {"chat_metadata": {"lastInContextMessageId": line}}
    said = [{"mes": text, "is_user": True, "is_system": text in "cd"} for text in "abcdef"]
    assert sent(read([header, *said]), 0) == list(kept)


@pytest.mark.parametrize("key", ["file", "files"])
def test_sillytaverns_attached_files_are_read_or_counted(key):
    def attaching(file):
        return {"mes": "See.", "is_user": True, "extra": {key: file if key == "file" else [file]}}

    files = [{"name": "a.txt", "text": "Hive 4."}, {"name": "b.txt", "url": "/user/files/b.txt"}]
    chat = read([{"chat_metadata": {}}, *map(attaching, files)])
    assert [block.text for block in chat.blocks] == ["Hive 4.", "See.", "See."]
    assert chat.skipped == (("attached files whose text is not in the export", 1),)


def test_llama_cpps_stopped_tool_loop_ends_with_its_own_size():
    turns = {"perTurn": [{"turn": 1, "llm": {"prompt_n": 500}}]}
    reply = {
        "role": "assistant",
        "toolCalls": [{"id": "a", "function": {"name": "search", "arguments": "{}"}}],
        "timings": {"prompt_n": 5000, "cache_n": 520, "agentic": turns},
    }
    result = {"role": "tool", "content": "Found.", "toolCallId": "a"}
    messages = [{"role": "user", "content": "Search."}, reply, result, reply]
    assert sizes(read([{"conv": {"id": "c"}, "messages": messages}])) == [(500, None), (5520, 520)]


def test_llama_cpp_reads_both_forms_past_a_stale_node(lines, saved):
    header, *records = lines("llama_cpp.jsonl")
    chat = read([header, *records])
    assert (chat.title, sizes(chat)) == ("Café", [(40, 0), (62, 50)])
    kinds = ["attachment", "message", "reasoning", "tool_call", "message", "message"]
    assert [block.kind for block in chat.blocks] == kinds
    messages = [record["message"] for record in records]
    messages[3] = messages[3] | {"toolCalls": json.dumps(messages[3]["toolCalls"])}
    assert read([{"conv": header, "messages": messages}]).blocks == chat.blocks
    assert len(list_chats(saved("\n".join(map(json.dumps, [header, *records] * 2))))) == 2


def test_ai_studio_takes_text_once_and_records_no_calls(fixtures):
    chat = read_chat(fixtures / "ai_studio.json")
    assert [b.text for b in chat.blocks] == ["Be brief.", "Which café?", "Compare.", "The first."]
    assert (chat.blocks[2].kind, chat.log) == ("reasoning", None)


def test_responses_in_each_of_their_wrappings(lines):
    request = lines("responses.json")[0]
    chat = read([request])
    assert (sizes(chat), chat.blocks[2].text, chat.blocks[4].name) == (
        [(70, 64)],
        "Look it up.",
        "hours",
    )
    for records in ([{"data": request["input"]}], [request["input"]], request["input"]):
        assert read(records).blocks == chat.blocks[1:-1]
    assert read([{"model": "m", "input": "Hi", "previous_response_id": "r"}]).log.starts_late
    with pytest.raises(Refusal, match="not a chat"):
        read([{"instruction": "Add.", "input": "2 and 3", "output": "5"}])


LOGS = ["claude_code", "codex", "gemini_cli", "sillytavern", "llama_cpp"]


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize("tail", [b'{"type": "user", "mess', '{"text": "é'.encode()[:-1]])
def test_a_last_line_still_being_written_is_counted(fixtures, saved, name, tail):
    path = fixtures / f"{name}.jsonl"
    chat = read_chat(saved(path.read_bytes() + tail))
    assert (chat.blocks, dict(chat.skipped)[UNREADABLE()]) == (read_chat(path).blocks, 1)


@pytest.mark.parametrize("name", LOGS)
def test_a_log_reads_the_same_indented_or_as_a_list(lines, name):
    records = lines(f"{name}.jsonl")
    for text in (json.dumps(records), "\n".join(json.dumps(r, indent=2) for r in records)):
        assert read_text(text).blocks == read(records).blocks


@pytest.mark.parametrize("name", LOGS)
def test_saving_keeps_what_a_log_recorded(fixtures, name):
    document = open_chat(fixtures / f"{name}.jsonl").document
    data = chatfile.encode(document)
    assert json.loads(data)["version"] == 2
    assert astuple(chatfile.decode(data, "a").log) == astuple(document.log)
    damaged = json.loads(data)
    del damaged["log"]["blocks"][1:]
    with pytest.raises(Refusal, match="names a block or a call that it lacks"):
        chatfile.decode(json.dumps(damaged).encode(), "a")


def test_what_a_log_hid_stays_off_the_stage_and_out_of_exports(fixtures, tmp_path):
    document = open_chat(fixtures / "sillytavern.jsonl").document
    for suffix in (".json", ".md"):
        exports.export(document, path := tmp_path / f"out{suffix}")
        assert "Thorn" in path.read_text("utf-8")
        assert "Ann has a sword" not in path.read_text("utf-8")


def test_a_long_first_line_is_read_with_progress(lines, saved, monkeypatch):
    monkeypatch.setattr(files, "CHUNK", 1 << 18)
    records = lines("claude_code.jsonl")[2:]
    records[0]["picture"] = "A" * (1 << 21)
    shares = []
    _, chat = survey(saved("\r\n".join(map(json.dumps, records)) + '\r\n{"ty'), shares.append)
    assert sizes(chat) == CLAUDE_SIZES
    assert len(shares) > 5
    assert shares == sorted(shares)
