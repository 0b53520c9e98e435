"""`explain` with two models, as a command and from Python."""

from types import SimpleNamespace

import psutil
import pytest

from tests.cli.shell import as_json, refusal, willviz
from willviz import Refusal, Session
from willviz.storage.models.footprint import footprint

SHORT = ["--max-tokens", 6, "--reserve", 6, "--expect", "Priya"]


@pytest.fixture(scope="module")
def wordy(model_path, tmp_path_factory):
    """The same weights, with a template whose own system prompt takes more tokens."""
    words = b"You are a helpful AI assistant named SmolLM, trained by Hugging Face"
    data = model_path.read_bytes().replace(b"SmolLM2 135M", b"Another 135M", 1)
    path = tmp_path_factory.mktemp("second") / "wordy.gguf"
    path.write_bytes(data.replace(words, b"7" * len(words), 1))
    return path


def test_the_second_model_answers_under_the_same_budget(chat, model, model_path, wordy):
    found = as_json("explain", chat, *model, "--model", wordy, *SHORT, "--budget", 100)
    alone = as_json("ask", "--from", chat, "--model", wordy, *SHORT[:4], "--budget", 100)
    other = found["other_model"]
    assert (found["model"], other["model"]) == ("SmolLM2 135M", "Another 135M")
    assert other["reply"] == alone["reply"] and "Priya" not in other["reply"]
    assert (other["first_model"]["dropped_turns"], other["dropped_turns"]) == (0, 1)
    assert other["prompt_tokens"] == len(alone["calls"][0]["prompt"]["token_ids"])
    with Session(model=model_path, max_tokens=6, reserve=6, budget=100) as session:
        session.load(chat)
        explained = session.explain("Priya", other_model=wordy)
        assert explained.to_dict() == found
        assert f"{other['prompt_tokens']} tokens in" in explained._repr_html_()
        assert session.engine.info.name == "SmolLM2 135M"


def test_both_answers_are_printed(chat, model, wordy):
    printed = " ".join(willviz("explain", chat, *model, "--model", wordy, *SHORT).stdout.split())
    assert printed.count("tokens in, 6 out · 0 turns dropped") == 2
    assert "Another 135M ·" in printed and "Both were sent the same messages" in printed
    assert "added a system prompt of its own" in printed and "from the models" not in printed


def test_bad_second_models_are_refused(chat, model):
    assert "twice at most" in willviz("explain", chat, *model * 3, code=2).stderr
    assert "no model called nope" in refusal("explain", chat, *model, "--model", "nope")


def test_memory_is_checked_first(chat, model_path, wordy, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**8))
    with Session(model=model_path) as session:
        session.load(chat)
        with pytest.raises(Refusal, match=r"enough memory for wordy\.gguf"):
            session.explain(other_model=wordy)
        assert session.pid is None


def test_the_footprint_grows_by_two_caches_of_16_bits(model_path, engine):
    shape = engine.info.shape
    a_token = shape.layers * shape.heads * shape.head_size * 2 * 2
    assert footprint(model_path, 1000) - footprint(model_path, 0) == 2 * 1000 * a_token
