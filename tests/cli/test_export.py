import json

from tests.cli.shell import CHAT, refusal, willviz
from tests.storage.recordings import SAMPLES


def test_json_needs_no_model(chat, tmp_path, no_models):
    willviz("export", chat, tmp_path / "out.JSON")
    assert json.loads((tmp_path / "out.JSON").read_text()) == {"messages": CHAT}


def test_a_saved_chat_makes_a_whole_handout_with_no_model(tmp_path, no_models):
    assert willviz("export", SAMPLES / "chat-v1.willviz", tmp_path / "out.html").stderr == ""
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "2 recorded with SmolLM2 135M" in page
    assert "11 tokens" in page


def test_an_imports_handout_is_counted_by_a_model_that_is_present(chat, tmp_path, model):
    willviz("export", chat, tmp_path / "out.html", *model, "--budget", 50, "--reserve", 8)
    page = (tmp_path / "out.html").read_text("utf-8")
    assert "43 of 50" in page
    assert "not counted" not in page


def test_without_a_model_the_handout_says_that_nothing_was_counted(chat, tmp_path, no_models):
    assert "willviz models get" in willviz("export", chat, tmp_path / "out.html").stderr
    assert "was not counted" in (tmp_path / "out.html").read_text("utf-8")


def test_an_empty_table_is_explained(chat, tmp_path):
    assert "only its header" in willviz("export", chat, tmp_path / "out.csv").stderr


def test_the_input_is_never_overwritten(chat):
    assert "would overwrite" in refusal("export", chat, chat.parent / "." / chat.name)
    assert json.loads(chat.read_text()) == CHAT


def test_an_unknown_ending_is_refused(chat, tmp_path):
    assert "must end in" in refusal("export", chat, tmp_path / "out.pdf")
