"""Tools, the scratchpad, notes and policies, through `inspect` and `ask` on the real model."""

import json

import pytest

from tests.cli.shell import as_json, refusal, willviz, write
from tests.storage.recordings import CALL, SETTINGS, imported, measured
from willviz.core.prompt.fitter import fit
from willviz.formats import documents
from willviz.storage.notes import store as notes


@pytest.fixture
def long_chat(tmp_path):
    messages = [{"role": block.role, "content": block.text} for block in imported(8).history]
    return write(tmp_path / "long.json", messages[:-1])


def adds_up(prompt):
    sent = sum(block["tokens"] for block in prompt["blocks"] if not block["dropped"])
    return sent == len(prompt["token_ids"]) <= prompt["budget"] - prompt["reserve"]


def test_inspect_lists_tools_and_notes_and_those_that_do_not_fit(chat, model):
    notes.add("My name is Priya.", "model")
    notes.add("My name is long. " * 900, "user")
    prompt = as_json("inspect", chat, *model, "--tools", "--memory", "recall")
    assert adds_up(prompt)
    assert {"tools", "example"} < {block["kind"] for block in prompt["blocks"]}
    listed = [block for block in prompt["blocks"] if block["origin"] == "memory"]
    assert [(b["author"], b["why"], b["score"] > 0, b["created"][-6:]) for b in listed] == [
        ("model", None, True, "+00:00"),
        ("user", "budget", True, "+00:00"),
    ]
    plain = willviz("inspect", chat, *model, "--memory", "recall").stdout
    assert "by the model" in plain
    assert " notes + " in plain


def test_inspect_honours_the_marks_of_a_saved_chat(tmp_path, model):
    chat = imported(8).marked(0, "pinned").marked(13, "left_out")
    documents.save(measured(chat, SETTINGS), path := tmp_path / "x.willviz")
    prompt = as_json("inspect", path, *model, "--budget", 100, "--reserve", 8)
    states = [(block["mark"], block["why"]) for block in prompt["blocks"][1:]]
    assert adds_up(prompt)
    assert (states[:2], states[13]) == ([("pinned", None), (None, "budget")], ("left_out",) * 2)


def test_a_summary_is_due_in_inspect_and_is_written_and_kept_by_ask(long_chat, model, tmp_path):
    options = [*model, "--budget", 160, "--reserve", 8, "--max-tokens", 2, "--policy", "summary"]
    due = willviz("inspect", long_chat, *options, "--json")
    assert "is due" in due.stderr
    assert json.loads(due.stdout)["summary_due"]
    path = tmp_path / "x.willviz"
    *before, last = as_json("ask", "--from", long_chat, *options, "--save", path)["calls"]
    assert ({call["cause"] for call in before}, last["cause"]) == ({"summary"}, "send")
    assert all(adds_up(call["prompt"]) for call in (*before, last))
    assert {block["why"] for block in last["prompt"]["blocks"]} == {None, "summary"}
    assert len(documents.open_chat(path).document.chat.nodes[-1].call.before) == len(before)
    assert as_json("ask", "--from", path, *options)["calls"][0]["prompt"] == last["prompt"]


def test_the_policy_to_stop_refuses(long_chat, model):
    options = [*model, "--budget", 200, "--policy", "stop"]
    assert "policy is to stop" in refusal("inspect", long_chat, *options)


def test_a_tool_call_is_two_calls_and_is_saved_whole(model, tmp_path):
    options = [*model, "--tools", "--max-tokens", 40, "--save", tmp_path / "x.willviz"]
    answer = as_json("ask", "What is 6 times 7?", *options, "--start", CALL.partition("ulator")[0])
    first, second, *_ = answer["calls"]
    assert (first["stop"], first["tool"]) == ("tool_call", "calculator")
    assert first["steps"][0]["forced"]
    assert any(step["constrained"] for step in first["steps"])
    assert [block["role"] for block in second["prompt"]["blocks"][-2:]] == ["tool", "assistant"]
    document = documents.open_chat(tmp_path / "x.willviz").document
    history, call = document.chat.history, document.chat.nodes[-1].call
    assert (history[1].kind, history[-1].text) == ("tool_call", answer["reply"])
    assert (
        fit(history[:-1], document.settings, document.token_counts.tokenize_blocks).ids
        == call.prompt.ids
    )


def test_only_the_answer_is_on_standard_output(model, tmp_path):
    call = '<tool_call>{"name": "remember", "arguments": {"note": "Likes figs."}}</tool_call>'
    options = [*model, "--tools", "--max-tokens", 40, "--save", tmp_path / "x.willviz"]
    result = willviz("ask", "Remember that I like figs.", *options, "--start", call)
    assert f"Tool call: {call}\nTool result: Saved.\nMemory updated\n" in result.stderr
    reply = documents.open_chat(tmp_path / "x.willviz").document.chat.history[-1]
    assert result.stdout == reply.text + "\n"
    assert (notes.load()[0].text, notes.load()[0].author) == ("Likes figs.", "model")


def test_reasoning_is_told_on_the_side_and_sent_again_only_if_kept(model, tmp_path):
    path = tmp_path / "x.willviz"
    options = [*model, "--think", "--max-tokens", 24, "--start", "Hmm", "--save", path]
    result = willviz("ask", "Name a colour.", *options)
    assert "Reasoning: Hmm" in result.stderr
    assert result.stdout == documents.open_chat(path).document.chat.nodes[-1].call.reply + "\n"
    willviz("ask", "Why?", "--from", path, "--save", path, *model, "--max-tokens", 1)
    assert "<think>" not in as_json("inspect", path, *model)["text"]
    assert "<think>\nHmm" in as_json("inspect", path, *model, "--keep-reasoning")["text"]


def test_a_damaged_store_is_a_warning(home, model):
    home.mkdir()
    notes.path().write_bytes(b"garbage" * 99)
    result = willviz("ask", "Hi", *model, "--max-tokens", 1, "--memory", "all")
    assert "Warning: The notes were damaged" in result.stderr
    assert result.stdout.strip()


def test_a_result_that_does_not_fit_is_refused_and_the_call_is_still_saved(model, tmp_path):
    chat = write(tmp_path / "chat.json", [{"role": "user", "content": "What is 6 times 7?"}])
    budget = len(as_json("inspect", chat, *model, "--tools")["token_ids"]) + 50
    options = [*model, "--tools", "--budget", budget, "--reserve", 50, "--start", CALL, "--json"]
    assert "doesn't fit" in refusal("ask", "--from", chat, *options, "--save", tmp_path / "x")
    assert documents.open_chat(tmp_path / "x").document.chat.history[-1].text == "42"
