import json

from tests.cli.shell import CHAT, as_json, refusal, willviz, write


def test_every_block_is_listed_and_dropped_ones_keep_their_counts(chat, model):
    whole = as_json("inspect", chat, *model)
    cut = as_json("inspect", chat, *model, "--budget", 50, "--reserve", 8)
    assert (whole["budget"], whole["reserve"], cut["budget"], cut["reserve"]) == (2048, 128, 50, 8)
    rows = [(b["role"], b["origin"], b["tokens"], b["marker_tokens"]) for b in whole["blocks"]]
    assert rows == [
        ("system", "template", 21, 5),
        ("user", "imported", 11, 5),
        ("assistant", "imported", 9, 6),
        ("user", "imported", 10, 5),
        ("assistant", "template", 4, 4),
    ]
    assert [block["dropped"] for block in cut["blocks"]] == [False, True, True, False, False]
    assert [{**block, "dropped": False, "why": None} for block in cut["blocks"]] == whole["blocks"]
    assert cut["token_ids"] == whole["token_ids"][:21] + whole["token_ids"][41:]
    assert cut["text"].endswith("user\nWhat's my name?<|im_end|>\n<|im_start|>assistant\n")


def test_system_replaces_the_files_own_and_history_can_be_off(tmp_path, model):
    path = write(tmp_path / "chat.json", [{"role": "system", "content": "Old."}, *CHAT])
    blocks = as_json("inspect", path, *model, "--system", "New.", "--no-history")["blocks"]
    assert [b["text"] for b in blocks if not b["dropped"]] == ["New.", "What's my name?", ""]
    assert len(blocks) == 5


def test_a_message_that_cannot_fit_is_refused_with_the_numbers(chat, model):
    assert "= 163, and the budget is 100" in refusal("inspect", chat, *model, "--budget", 100)


def test_a_template_replaces_the_models_and_a_broken_one_is_reported(chat, model, tmp_path):
    template = tmp_path / "mine.jinja"
    source = "{% for m in messages %}[{{ m.role }}] {{ m.content }}\n{% endfor %}[assistant]"
    template.write_text(source, "utf-8-sig")
    text = as_json("inspect", chat, *model, "--template", template)["text"]
    assert text.startswith("[user] My name is Priya.\n[assistant] Got it.")
    template.write_text("{% for")
    result = willviz("inspect", chat, *model, "--template", template, "--json")
    assert "ChatML is used instead" in result.stderr
    assert json.loads(result.stdout)["text"].startswith("<|im_start|>user")


def test_what_an_import_did_goes_to_standard_error(tmp_path, model):
    second = {"messages": CHAT[2:], "tools": [{"type": "function", "function": {"name": "f"}}]}
    path = write(tmp_path / "chats.json", [{"messages": CHAT}, second])
    result = willviz("inspect", path, *model, "--chat", 2, "--json")
    assert len(json.loads(result.stdout)["blocks"]) == 3
    for remark in ("chat 2 of 2", "Skipped: tool definitions", "this model's tokenizer"):
        assert remark in result.stderr


def test_plain_output_is_safe_on_any_terminal(tmp_path, model):
    path = tmp_path / "chat.txt"
    # A transcript would lose its terminal codes on the way in. JSON keeps them.
    said = [("user", "hi \x1b]0;x\x07\x9b2J 日本"), ("assistant", "Hello"), ("user", "Bye")]
    path.write_text(json.dumps([{"role": role, "content": text} for role, text in said]))
    result = willviz("inspect", path, *model, "--no-history", PYTHONIOENCODING="ascii")
    assert r"hi \x1b]0;x\x07\x9b2J \u65e5\u672c<|im_end|>" in result.stdout
    assert all(line.isascii() and line.isprintable() for line in result.stdout.split("\n"))
    assert "history is off" in result.stdout
    assert "of 2,048" in result.stdout


def test_a_transcript_is_called_a_guess_or_refused_with_the_fix(tmp_path):
    path, out = tmp_path / "chat.txt", tmp_path / "out.json"
    path.write_text("Ann: Hi\nBob: Hello")
    told = willviz("export", path, out).stderr
    assert "is a guess" in told
    assert '"Ann" is read as the user' in told
    path.write_text("Hi\nHello")
    assert "=== user ===" in refusal("export", path, tmp_path / "other.json")


def test_a_log_whose_last_message_passes_the_default_budget_is_listed(tmp_path, model):
    reply = {"content": "Hi.", "usage": {"input_tokens": 9}}
    lines = [("assistant", reply), ("user", {"content": "word " * 3000})]
    path = tmp_path / "log.jsonl"
    path.write_text("\n".join(json.dumps({"type": kind, "message": said}) for kind, said in lines))
    listed = as_json("inspect", path, *model)
    assert listed["budget"] == len(listed["token_ids"]) + listed["reserve"] > 3000
    assert "doesn't fit" in refusal("inspect", path, *model, "--budget", 2048)
