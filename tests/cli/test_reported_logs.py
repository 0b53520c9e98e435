"""Model-written logs in the shapes of public bug reports, and their near relatives."""

import json
from pathlib import Path

import pytest

from willviz import Session
from willviz.formats.documents import open_chat
from willviz.formats.importers import read_chat

REPORTED = Path(__file__).with_name("reported")


def records(name):
    text = (REPORTED / name).read_text("utf-8")
    return [*map(json.loads, text.splitlines())] if name.endswith("l") else json.loads(text)


@pytest.fixture
def loaded(tmp_path):
    def load(source):
        path = REPORTED / source if isinstance(source, str) else tmp_path / "log.jsonl"
        if not isinstance(source, str):
            path.write_text("\n".join(map(json.dumps, source)))
        session = Session()
        session.load(path)
        return session

    return load


def sizes(session):
    return [(c["prompt_tokens"], c["cached_tokens"], c["fault"]) for c in session.calls()["calls"]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cc-advisor.jsonl", [(100000, 99000), (102000, 100499), (102500, 101999)]),
        ("cc-fallback.jsonl", [(38003, 0)]),
        ("codex-usage-record.jsonl", [(200000, 0), (200400, 0), (3000, 0)]),
        ("codex-skill-rollback.jsonl", [(9000, 0), (9100, 9000)]),
        ("owui-ollama-cached.json", [(5000, 0), (5100, 5009)]),
        ("llama-webui-tools.json", [(500, None), (5520, 520)]),
    ],
)
def test_each_call_has_its_own_size(loaded, name, expected):
    assert sizes(loaded(name)) == [(*size, None) for size in expected]


def test_a_sum_over_a_tool_loop_is_marked(loaded):
    assert sizes(loaded("open-webui-tools.json")) == [(9000, None, "cached_summed")]
    calls = loaded("owui-summed.json").calls()["calls"]
    assert [call["fault"] for call in calls] == [None, "summed", None]
    assert "sum over a tool loop" in calls[1]["note"]
    assert [call["growth"] for call in calls] == [None, None, 400]


def test_a_tool_loop_whose_results_explain_its_size_is_no_sum(loaded):
    [chat] = records("owui-summed.json")
    chat["chat"]["history"]["messages"]["a1"]["output"][1]["output"] = "09:15 ferry " * 3500
    assert [fault for _, _, fault in sizes(loaded([chat]))] == [None] * 3


def test_other_figures_that_cannot_be_one_calls_are_marked(loaded):
    lines = records("codex-agent-message.jsonl")
    usage = lines[-1]["payload"]["info"]["last_token_usage"]
    usage["cached_input_tokens"] = 9001
    assert sizes(loaded(lines)) == [(9000, None, "under_cached")]
    usage["input_tokens"] = 900_000
    assert sizes(loaded(lines)) == [(900_000, None, "over_window")]
    chat = records("llama-webui-tools.json")
    chat["messages"][:0] = [{"id": "0", "role": "assistant", "timings": {"prompt_n": 800}}]
    chat["messages"][1]["parent"] = "0"
    assert [fault for _, _, fault in sizes(loaded([chat]))] == [None, "fresh_only", None]


@pytest.mark.parametrize(
    ("name", "phrase", "fate", "words"),
    [
        ("cc-claude-md.jsonl", "cactus bench", "in_context", "sent in call 1"),
        ("cc-queue-only.jsonl", "tomatoes.csv", "in_context", "a message of the user's"),
        ("cc-resume-dangling.jsonl", "4471", "unknown", "repaired by taking the line above. The"),
        ("cc-resume-dangling.jsonl", "What is", "in_context", "number 3"),
        ("cc-replacement.jsonl", "port 8443", "lost_in_compaction", "cleared"),
        ("cc-replacement.jsonl", "header", "in_context", "sent in call 2"),
        ("codex-history-base.jsonl", "port 8443", "unknown", "began before the file"),
        ("codex-agent-message.jsonl", "hive 4", "in_context", "added text"),
        ("codex-skill-rollback.jsonl", "port 8443", "in_file", "at line 5"),
        ("codex-skill-rollback.jsonl", "push to main", "in_file", "at line 6"),
        ("gemini-masking.jsonl", "port 8443", "lost_in_compaction", "cleared"),
        ("gemini-masking.jsonl", "touch main", "in_context", "number 3"),
        ("sillytavern-tool.jsonl", "seventeen", "in_context", "a tool's result"),
        ("gpt-deep-research.json", "Vantor 12", "in_context", "a reply"),
    ],
)
def test_a_phrase_has_its_true_fate(loaded, name, phrase, fate, words):
    found = loaded(name).trace(phrase)
    assert (found["fate"], words in found["sentence"]) == (fate, True), found["sentence"]


@pytest.mark.parametrize("path", sorted(REPORTED.iterdir()), ids=lambda path: path.name)
def test_saving_keeps_every_figure_and_mark(loaded, tmp_path, path):
    session = loaded(path.name)
    listed = session.calls((3, 0.3)).to_dict()
    assert all(sum(call["by_kind"].values()) == call["prompt_tokens"] for call in listed["calls"])
    session.save(saved := tmp_path / "saved.willviz")
    doubted = session.trace("4471")
    session.load(saved)
    assert session.calls("3,0.3").to_dict() == listed
    assert "dangling" not in path.name or session.trace("4471").to_dict() == doubted.to_dict()


def test_the_report_says_that_a_link_was_repaired(loaded):
    assert "was repaired" in open_chat(REPORTED / "cc-resume-dangling.jsonl").report
    lines = records("cc-resume-dangling.jsonl")
    assert loaded(lines[4:]).trace("4471")["fate"] == "unknown"
    lines[-1]["message"]["usage"]["cache_read_input_tokens"] = 80_000
    assert loaded(lines).trace("4471")["fate"] == "in_context"


@pytest.mark.parametrize(
    ("line", "fate"),
    [
        ({"attachment": {"type": "new"}, "rendered": [{"content": "a fig"}]}, "in_context"),
        ({"attachment": {"type": "prompt_snapshot", "systemPrompt": ["a fig"]}}, "in_context"),
        ({"attachment": {"type": "prompt_snapshot", "tools": [{"name": "fig"}]}}, "in_context"),
        ({"attachment": {"type": "hook_blocking_error", "blockingError": "fig"}}, "in_context"),
        (
            {"attachment": {"type": "hook_success", "hookEvent": "SessionStart", "content": "fig"}},
            "in_context",
        ),
        (
            {"attachment": {"type": "hook_success", "hookEvent": "Stop", "content": "fig"}},
            "in_file",
        ),
        ({"attachment": {"type": "new", "what": "a fig"}}, "in_file"),
    ],
)
def test_claude_codes_attachments_are_sent_where_that_is_known(loaded, line, fate):
    lines = records("cc-claude-md.jsonl")
    lines[0] |= line
    assert loaded(lines).trace("fig")["fate"] == fate


def test_claude_codes_system_prompt_outlasts_a_compaction_on_the_server(loaded):
    lines = records("cc-claude-md.jsonl")
    lines[0]["attachment"] = {"type": "prompt_snapshot", "systemPrompt": ["Be a gardener."]}
    lines[2]["message"]["content"].insert(0, {"type": "compaction", "content": "Some watering."})
    session = loaded(lines)
    fates = [session.trace(p)["fate"] for p in ("gardener", "everything", "watering")]
    assert fates == ["in_context", "lost_in_compaction", "in_summary"]
    assert session.calls().by_kind[0]["instructions"] > 0


def test_a_queued_message_is_read_once_and_only_if_it_was_delivered(loaded):
    lines = records("cc-queue-only.jsonl")
    attachment = {"type": "queued_command", "prompt": lines[2]["content"]}
    both = [*lines[:4], {"type": "attachment", "uuid": "q", "parentUuid": "n3"}, *lines[4:]]
    both[4]["attachment"], both[-1] = attachment, both[-1] | {"parentUuid": "q"}
    assert sum("tomatoes" in said["content"] for said in loaded(both).messages) == 1
    lines[4]["operation"] = "popAll"
    assert loaded(lines).trace("tomatoes.csv")["fate"] == "in_file"


@pytest.mark.parametrize("kind", ["user", "assistant", "system", "progress", "attachment", "new"])
@pytest.mark.parametrize("links", [{}, {"uuid": "x", "parentUuid": "n1"}, {"isSidechain": True}])
def test_every_record_of_claude_codes_is_read_or_counted(tmp_path, kind, links):
    lines = records("cc-fallback.jsonl")
    before = read_chat(REPORTED / "cc-fallback.jsonl")
    lines.insert(1, {"type": kind, "message": {"content": "a"}, **links})
    (path := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    after = read_chat(path)
    counts = (len(chat.blocks) + sum(n for _, n in chat.skipped) for chat in (after, before))
    assert next(counts) - next(counts) == 1


def test_what_codex_injects_is_not_the_users(loaded):
    session = loaded("codex-subagent-note.jsonl")
    assert session.calls()["compactions"][0]["lost"] == []
    assert "added text" in session.trace("smoker")["sentence"]
    lines = records("codex-subagent-note.jsonl")
    lines[7]["payload"]["content"][0]["text"] = "<my_notes>Always check the smoker.</my_notes>"
    assert "a message of the user's" in loaded(lines).trace("smoker")["sentence"]


def test_codex_rolls_back_a_turn_of_several_parts_as_one(loaded):
    lines = records("codex-skill-rollback.jsonl")
    lines[4]["payload"]["content"].append({"type": "input_text", "text": "And hurry."})
    said = [message["content"] for message in loaded(lines).messages]
    assert said == ["Hello.", "Hi.", "Never mind.", "OK."]


@pytest.mark.parametrize("swapped", [3, 5, 10])
def test_codexs_two_records_of_a_call_may_come_in_either_order(loaded, swapped):
    lines = records("codex-usage-record.jsonl")
    lines[swapped : swapped + 2] = reversed(lines[swapped : swapped + 2])
    listed = loaded(lines).calls()
    assert [call["prompt_tokens"] for call in listed["calls"]] == [200000, 200400, 3000]
    [compaction] = listed["compactions"]
    assert (compaction["tokens_before"], compaction["tokens_after"]) == (200400, 3000)


@pytest.mark.parametrize("lines_of_output", [10_000, 3000])
def test_codex_cuts_the_middle_out_of_a_long_result(loaded, lines_of_output):
    lines = records("codex-skill-rollback.jsonl")[:4]
    output = "".join(f"row {n} is as usual\n" for n in range(lines_of_output))
    call = {"type": "function_call", "name": "shell", "call_id": "c", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c", "output": output}
    lines[3:3] = [{"type": "response_item", "payload": call}]
    lines += [{"type": "response_item", "payload": result}]
    lines += [{"type": "token_usage_record", "payload": {"usage": {"input_tokens": 21_000}}}]
    session = loaded(lines)
    phrases = ("Hello", "row 1", "row 1500", f"row {lines_of_output - 1}")
    fates = [session.trace(phrase)["fate"] for phrase in phrases]
    assert fates == ["in_context", "in_context", "unknown", "in_context"]
    assert 11_900 < session.calls()["calls"][1]["by_tool"]["shell"] <= 12_000


@pytest.mark.parametrize("as_patch", [False, True])
def test_geminis_rewritten_history_is_read_once(loaded, as_patch):
    lines = records("gemini-masking.jsonl")
    if as_patch:
        lines[10] = {"$patch": {"removeIds": ["1", "2", "3", "4"]}}
    session = loaded(lines)
    assert len(session.messages) == 7
    assert session.calls()["removals"] == [
        {"before_call": 2, "kind": "cleared", "removed_blocks": 1}
    ]


def test_explain_says_never_said_only_of_what_the_whole_file_lacks(model_path):
    with Session(model=model_path, max_tokens=4) as session:
        session.load(REPORTED / "codex-skill-rollback.jsonl")
        found = session.explain("8443")
        assert (found.verdict, found["place"]) == ("in_file", "at line 5 under “text”")
        assert "never said" not in found["sentence"].lower()
        assert session.explain("5190").verdict == "never_said"
        session.load(REPORTED / "codex-history-base.jsonl")
        assert "began before the file" in session.explain("8443")["sentence"]


def test_a_large_first_call_before_a_compaction_is_no_sum(loaded):
    lines = records("cc-queue-only.jsonl")[3:]
    lines[2]["message"]["usage"]["input_tokens"] = 150_000
    lines.append({"type": "user", "isCompactSummary": True, "message": {"content": "Seeds."}})
    lines.append({"type": "assistant", "message": {"content": "OK.", "usage": {"input": 900}}})
    assert [fault for _, _, fault in sizes(loaded(lines))] == [None, None]
