"""Cline, OpenCode, Qwen Code, pi, Copilot CLI, iFlow, LibreChat and Grok."""

import json

import pytest

from willviz.core.errors import Refusal
from willviz.formats.documents import from_import
from willviz.formats.importers import list_chats, read_chat, read_text
from willviz.formats.importers.draft import BOOKKEEPING, OTHER_BRANCHES
from willviz.why.trace import trace

FERRY, SUMMARY = "The ferry is the Kittiwake.", "A ferry was found."


@pytest.fixture
def load(fixtures):
    def load(name):
        text = (fixtures / name).read_text("utf-8")
        return list(map(json.loads, text.splitlines())) if name[-1] == "l" else json.loads(text)

    return load


def read(records):
    return read_text("\n".join(map(json.dumps, records)))


def sizes(chat):
    return [call[1:3] for call in chat.log.calls]


def sent(chat, call):
    return [chat.log.blocks[index].text for index in chat.log.context(call)]


def said(chat, role):
    kept = (b for b in chat.blocks if b.kind == "message" and b.origin == "imported")
    return [block.text for block in kept if block.role == role]


def test_qwen_code_follows_a_rewind_and_a_compression(fixtures):
    chat = read_chat(fixtures / "qwen_code.jsonl")
    assert (chat.format, chat.title, chat.log.context_window) == (
        "Qwen Code log",
        "Ferries",
        128000,
    )
    assert sizes(chat) == [(9000, 0), (9100, 9000), (8000, 0)]
    assert sent(chat, 1)[-1] == "Sails at 09:15."
    assert sent(chat, 2) == ["At 09:15.", SUMMARY, "Got it.", "And back?"]
    assert dict(chat.skipped) == {OTHER_BRANCHES(): 2, BOOKKEEPING(): 3}


def test_qwen_code_can_clear_results_with_no_summary(load):
    lines = load("qwen_code.jsonl")
    history = json.dumps([line["message"] for line in lines[1:5]]).replace("Sails at", "Cleared")
    lines[8]["systemPayload"]["compressedHistory"] = json.loads(history)
    assert [edit.kind for edit in read(lines).log.edits] == ["cleared"]


def test_an_older_qwen_code_file_keeps_its_replies():
    reply = {"id": "2", "type": "qwen", "content": "Hello.", "tokens": {"input": 90}}
    messages = [{"id": "1", "type": "user", "content": "Hi."}, reply]
    chat = read([{"sessionId": "s", "projectHash": "p", "messages": messages}])
    assert (chat.format, said(chat, "assistant")) == ("Qwen Code log", ["Hello."])


def test_pi_keeps_a_tail_and_never_sends_a_stopped_reply(fixtures):
    chat = read_chat(fixtures / "pi.jsonl")
    assert (chat.format, chat.title) == ("pi log", "Ferries")
    assert sizes(chat) == [(2003, 0), (2103, 2000), (1500, 0)]
    assert said(chat, "user") == [FERRY, "And back?"]
    assert sent(chat, 2) == ["And back?", SUMMARY]
    assert dict(chat.skipped)[OTHER_BRANCHES()] == 1


def test_pi_has_three_ways_to_say_what_a_compaction_kept(load):
    linked = load("pi.jsonl")
    del linked[10]["firstKeptEntryId"]
    first = [{k: v for k, v in entry.items() if k not in ("id", "parentId")} for entry in linked]
    first[10]["firstKeptEntryIndex"] = 8
    linked[10]["retainedTail"] = [linked[8]["message"]]
    assert sent(read(first), 2) == sent(read(linked), 2) == ["And back?", SUMMARY]


def test_pi_applies_an_edit_to_the_context(load):
    edit = {"type": "context_edit", "targetId": "r1", "replacement": {"content": "Cleared."}}
    chat = read([*load("pi.jsonl")[:6], edit])
    assert "Sails at 09:15." in sent(chat, 1)
    assert sent(chat, 2)[-2:] == ["At 09:15.", "Cleared."]
    assert "Sails at 09:15." not in sent(chat, 2)


def test_a_broken_link_loses_no_turn_and_is_doubted(load):
    entries = load("pi.jsonl")[:6]
    entries[5]["parentId"] = "elsewhere"
    chat = read(entries)
    assert said(chat, "user") == [FERRY]
    assert len(chat.log.gaps) == 1


def test_copilot_keeps_the_users_words_and_what_came_during_a_compaction(fixtures):
    chat = read_chat(fixtures / "copilot_cli.jsonl")
    assert (chat.format, chat.log.calls) == ("Copilot CLI log", ())
    assert [block.kind for block in chat.blocks[1:6]] == [
        *("attachment", "message", "attachment", "reasoning", "tool_call")
    ]
    assert said(chat, "tool") == ["Sails at 09:15."]
    assert sent(chat, 0)[1:] == ["1", "At 09:15.", SUMMARY, "And back?", "At noon."]
    assert dict(chat.skipped) == {BOOKKEEPING(): 3, "subagents' messages": 1}


def test_copilot_says_nothing_of_what_a_truncation_left(load):
    events = load("copilot_cli.jsonl")
    events[8:12] = [{"type": "session.truncation", "data": {"tokensRemovedDuringTruncation": 90}}]
    assert trace(from_import(read(events)).document, "Sails at").fate == "unknown"


def test_an_early_copilots_date_is_not_the_users():
    data = {"content": "When?\n\n<current_datetime>2025-12-02</current_datetime>"}
    chat = read([{"type": "user.message", "data": data}])
    assert (said(chat, "user"), chat.blocks[1].kind) == (["When?"], "attachment")


def test_copilot_has_sizes_where_its_events_were_streamed(load):
    usage = {"type": "assistant.usage", "data": {"inputTokens": 900, "cacheReadTokens": 800}}
    chat = read([*load("copilot_cli.jsonl"), usage])
    assert (sizes(chat), sent(chat, 0)[-1]) == ([(900, 800)], "And back?")


def test_opencode_has_a_call_for_each_step(fixtures):
    chat = read_chat(fixtures / "opencode.json")
    assert (chat.format, chat.title) == ("OpenCode log", "Ferries")
    assert sizes(chat) == [(9003, 0), (9103, 9000), (9050, 0), (9100, 0), (8000, 0)]
    assert said(chat, "user") == [FERRY, "And back?"]
    assert [(edit.kind, edit.before_call) for edit in chat.log.edits] == [
        *(("cleared", 2), ("summary", 4))
    ]
    assert sent(chat, 4) == ["And back?", "At noon.", SUMMARY]


def test_opencode_reads_the_same_with_its_banner_and_from_its_server(load):
    export = load("opencode.json")
    blocks = read([export]).blocks
    assert read_text("Exporting session: ses_1" + json.dumps(export, indent=2)).blocks == blocks
    assert read([export["messages"][:-1]]).blocks == blocks


def test_opencode_2(fixtures):
    chat = read_chat(fixtures / "opencode_2.json")
    assert sizes(chat) == [(9003, 0), (8000, 0)]
    assert sent(chat, 0) == ["When?", "Kittiwake"]
    assert sent(chat, 1) == [f"{SUMMARY}\n\n[User]: When?"]


def test_cline_dates_a_cut_by_the_reply_and_counts_a_retry_once(fixtures):
    chat = read_chat(fixtures / "cline_ui_messages.json")
    assert chat.format == "Cline log"
    assert sizes(chat) == [(9003, 0), (9103, 9000), (9063, 9000)]
    assert said(chat, "user") == [FERRY, "Yes, two seats."]
    assert said(chat, "assistant") == ["I will look.", "Book it?\nYes", "Booked."]
    assert [b.name for b in chat.blocks if b.role == "tool"] == [
        "read_file",
        "ask_followup_question",
    ]
    for gone in ("Sails at", "I will look"):
        assert gone in str(sent(chat, 1))
        assert gone not in str(sent(chat, 2))
    assert FERRY in sent(chat, 2)


def test_cline_doesnt_count_cached_tokens_twice():
    def request(size):
        counts = {"request": "<task>Hi.</task>", "tokensIn": size, "cacheReads": size - 200}
        return {"ts": 1, "type": "say", "say": "api_req_started", "text": json.dumps(counts)}

    chat = read([[request(size) for size in (9000, 9200, 9400)]])
    assert sizes(chat) == [(9000, 8800), (9200, 9000), (9400, 9200)]
    assert "include the cached tokens" in chat.assumption


def test_clines_history_has_whole_sizes_and_summaries(fixtures):
    chat = read_chat(fixtures / "cline_api_history.json")
    assert sizes(chat) == [(9003, None), (9103, None), (9053, None)]
    assert said(chat, "user") == [FERRY]
    (compaction,) = chat.log.compactions
    assert chat.log.summary_text(compaction).endswith(SUMMARY)
    assert "Kittiwake" not in str(sent(chat, 2))


def test_clines_session_has_the_cache_within_its_input(fixtures):
    chat = read_chat(fixtures / "cline_session.json")
    assert sizes(chat) == [(9100, 9000)]
    assert sent(chat, 0) == ["You are Cline.", "When?", "Sails at 09:15."]


def test_a_fork_of_cline_isnt_read_by_its_rules(load):
    fork = {"ts": 99, "type": "say", "say": "condense_context"}
    with pytest.raises(Refusal, match="Roo Code"):
        read([[*load("cline_ui_messages.json"), fork]])


def test_iflow_has_no_branches_and_repeats_its_calls(fixtures):
    chat = read_chat(fixtures / "iflow.jsonl")
    assert (chat.format, chat.skipped, len(chat.blocks)) == ("iFlow CLI log", (), 5)
    assert said(chat, "assistant") == ["I will look.", "At 09:15."]
    assert said(chat, "tool") == ["Sails at 09:15."]


def test_librechat_reads_the_newest_branch_flat_or_nested(load):
    export = load("librechat.json")
    chat = read([export])
    assert (chat.format, chat.title) == ("LibreChat export", "Ferries")
    assert said(chat, "assistant") == ["At 09:15.", "At noon."]
    assert said(chat, "tool") == ["Sails at 09:15."]
    assert sent(chat, 0) == ["Be brief.", "And back?", SUMMARY, "At noon."]
    messages = export.pop("messages")
    for message in messages:
        message["children"] = [m for m in messages if m["parentMessageId"] == message["messageId"]]
    nested = read([export | {"messagesTree": messages[:1]}])
    assert (nested.blocks, nested.skipped) == (chat.blocks, ((OTHER_BRANCHES(), 1),))


def test_groks_zip_gives_its_chats_and_nothing_of_the_account(load, saved, zipped):
    members = {"ttl/prod-grok-backend.json": load("grok.json"), "ttl/prod-mc-billing.json": {}}
    path = saved(zipped(members), "grok.zip")
    assert [listing.title for listing in list_chats(path)] == ["Ferries", "No links"]
    chat = read_chat(path)
    assert [block.text for block in chat.blocks] == ["When?", "Look it up.", "At 09:15."]
    assert dict(chat.skipped) == {OTHER_BRANCHES(): 1, "citation marks": 1}
    assert [block.role for block in read_chat(path, 2).blocks] == ["user", "assistant"]


def test_groks_cli_is_named_only_on_a_sign_of_its_own():
    lines = [
        {"type": "system", "content": "You are a CLI agent."},
        {"type": "user", "content": [{"type": "text", "text": "Name a ferry."}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "One is wanted."}]},
        {"type": "assistant", "content": "The Kittiwake."},
    ]
    chat = read(lines)
    assert [block.role for block in chat.blocks] == ["system", "user", "assistant", "assistant"]
    assert "Grok" not in chat.format
    lines[3]["model_id"] = "grok"
    assert read(lines).format == "Grok CLI log"


def test_geminis_request():
    contents = [{"role": "user", "parts": [{"text": "Hi."}]}, {"role": "model", "parts": ["Yes?"]}]
    chat = read([{"systemInstruction": {"parts": [{"text": "Be brief."}]}, "contents": contents}])
    assert [block.role for block in chat.blocks] == ["system", "user", "assistant"]
