import json
import os
import shutil
import sys

import pytest

from tests.cli.shell import CHAT, as_json, ctrl_c, refusal, started, willviz, write
from tests.storage.recordings import SAMPLES, branching, recorded
from willviz.core.prompt.fitter import fit
from willviz.formats import documents
from willviz.session import records

LONG = ["ask", "Write a very long story about a dragon."]


def test_json_holds_the_whole_call_and_plain_output_only_the_reply(chat, model):
    options = ["--from", chat, *model, "--max-tokens", 4, "--budget", 50, "--reserve", 8]
    answer = as_json("ask", *options)
    [call] = answer["calls"]
    assert call["prompt"] == as_json("inspect", *options[1:])
    assert call["cache"] == {
        "reused": 0,
        "computed": 35,
        "generated": 4,
        "bytes_per_token": 17640,
        "shifted": 0,
        "cannot_shift": False,
    }
    assert call["stop"] == "max_tokens"
    assert answer["reply"] == "".join(step["text"] for step in call["steps"])
    for step in call["steps"]:
        assert len(step["top"]) == 10
        assert step["top"][0] == {key: step[key] for key in ("id", "text", "p")}
    plain = willviz("ask", *options)
    assert plain.stdout == answer["reply"] + "\n"
    assert "2 blocks dropped" in plain.stderr
    assert "Reading the prompt" not in plain.stderr


def test_steps_spell_whole_characters_and_include_the_end():
    call = recorded("Say a🙂").chat.nodes[-1].call
    record = records.call_record(call, [])
    assert [step["text"] for step in record["steps"]] == ["a", "", "", "", "🙂", "<|im_end|>"]
    assert record["stop"] == "end"


def test_a_cache_that_is_not_plain_has_no_bytes_per_token():
    call = branching().chat.nodes[-1].call
    assert records.call_record(call, [])["cache"]["bytes_per_token"] is None


def test_a_reported_seed_repeats_a_sample(model):
    options = ["ask", "Hi", *model, "--max-tokens", 4, "--temperature", 2, "--top-k", 50]
    first = as_json(*options)
    assert as_json(*options, "--seed", first["calls"][0]["seed"]) == first


def test_a_saved_chat_is_answered_again_as_a_branch_and_reopens_alone(tmp_path, model):
    path = shutil.copy(SAMPLES / "chat-v1.willviz", tmp_path / "chat.willviz")
    result = willviz("ask", "--from", path, "--save", path, *model, "--max-tokens", 2)
    assert "asked again" in result.stderr
    document = documents.open_chat(path).document
    chat, settings = document.chat, document.settings
    call = chat.nodes[chat.head].call
    assert (chat.head, chat.siblings(chat.head), call.cause) == (13, [3, 4, 13], "again")
    assert (settings.system.text, settings.date) == ("Answer briefly.", "2026-12-25")
    assert (settings.budget, settings.sampling.greedy, settings.cache) == (2048, True, "reuse")
    assert document.model == call.model
    assert all(node.block in document.token_counts.parts for node in chat.nodes)
    assert fit(chat.history[:-1], settings, document.token_counts.tokenize_blocks) == call.prompt


def test_saving_is_refused_before_any_work_where_it_would_go_wrong(chat, tmp_path, no_models):
    assert "would overwrite chat.json" in refusal("ask", "--from", chat, "--save", chat)
    assert json.loads(chat.read_text()) == CHAT
    assert "no folder" in refusal("ask", "Hi", "--save", tmp_path / "nowhere" / "x.willviz")


def test_a_file_with_no_question_is_refused(tmp_path):
    path = write(tmp_path / "chat.json", [{"role": "assistant", "content": "Hello"}])
    assert "no message to answer" in refusal("ask", "--from", path)


def test_a_budget_beyond_the_model_is_refused(model):
    assert "more than the 8,192" in refusal("ask", "Hi", *model, "--budget", 2**31 - 1)


def test_ctrl_c_stops_the_reply_and_keeps_what_was_written(tmp_path, model):
    with started(*LONG, *model, "--save", tmp_path / "x.willviz") as process:
        first = os.read(process.stdout.fileno(), 1)
        ctrl_c(process)
        rest, errors = process.communicate()
    assert process.returncode == 130
    assert b"Traceback" not in errors
    call = documents.open_chat(tmp_path / "x.willviz").document.chat.nodes[-1].call
    assert call.stop == "stopped"
    assert call.reply.strip() == (first + rest).decode().replace("\r\n", "\n").strip()


def test_a_closed_pipe_stops_the_reply_in_silence(model):
    with started(*LONG, *model) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_file_changed_during_the_reply_is_not_overwritten(tmp_path, model):
    path = shutil.copy(SAMPLES / "chat-v1.willviz", tmp_path / "chat.willviz")
    with started(*LONG, *model, "--from", path, "--save", path) as process:
        os.read(process.stdout.fileno(), 1)
        path.write_text("theirs")
        ctrl_c(process)
        _, errors = process.communicate()
    assert (process.returncode, path.read_text()) == (1, "theirs")
    assert b"was changed by another" in errors


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminal to open")
def test_a_terminal_sees_the_prompt_being_read(model):
    screen, terminal = os.openpty()
    with started("ask", "Hi", *model, "--max-tokens", 1, stderr=terminal) as process:
        process.communicate()
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Reading the prompt: 31 of 31 tokens" in shown


def test_the_processor_s_options_reach_the_model_s_process(model):
    asking = ["ask", "Hi", *model, "--max-tokens", 1]
    assert "WILLVIZ_THREADS is 'many'" in refusal(*asking, WILLVIZ_THREADS="many")
    ended = willviz(*asking, "--threads", 1, "--device", "Metal", WILLVIZ_THREADS="many")
    assert ("Metal isn't available" in ended.stderr) == (sys.platform != "darwin")
