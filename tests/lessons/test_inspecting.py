"""The acts that look into the model, and those that share notes between agents."""

import hashlib
import json
import lzma
import time
from base64 import b64encode

import numpy as np
import pytest

from tests.exports.pages import ENDING, recorded_lesson
from tests.fakes import FakeEngine, open_fake
from willviz.app.actions.conversation import Send
from willviz.app.actions.navigation import GoToStep
from willviz.app.actions.note_edits import DeleteNote
from willviz.app.actions.why import ChooseHead, ShowAttention
from willviz.app.panes import memory, stack
from willviz.core.errors import Refusal
from willviz.lessons.format import library
from willviz.lessons.rehearsal.check import Run
from willviz.worker.fingerprint import fingerprint_of
from willviz.worker.jobs import Cancelled
from willviz.worker.protocol import Setup
from willviz.worker.replay import recordingfile

SAY = '{ say = "My name is Priya." }'
ASK = f'{SAY}, {{ say = "What is my name?" }}, {{ token = "Priya" }}'


def source(*steps):
    """Each step is its acts, and then its checks."""
    text = 'version = 2\ntitle = "T"\nsummary = "S"\nminutes = 1\n'
    for acts, *checks in steps:
        text += '[[step]]\ntitle = "T"\ntext = "T"\npanes = ["stack"]\npoint = "stack"\n'
        text += f'button = "Go"\nsee = "S"\ndo = [{acts}]\n'
        text += "".join(f'[[step.check]]\nclaim = "C"\nthat = "{that}"\n' for that in checks)
    return text + ENDING


@pytest.fixture
def play(tmp_path):
    def play(*steps):
        (path := tmp_path / "own.toml").write_text(source(*steps))
        return Run(Setup("Fake"), open_fake).lesson(library.find(path)).steps

    return play


@pytest.fixture(scope="module")
def looking(tmp_path_factory):
    data = FakeEngine.file.read_bytes()
    sha256 = hashlib.sha256(data).hexdigest()
    steps = source(
        (
            f"{ASK}, {{ attention = true }}",
            "heads == 6 and attention_on_first > attention_on('Priya')",
        ),
        ('{ attention = "Priya" }', "attention_on('Priya') > 0.6", "head == 'Layer 2, head 3'"),
        (
            "{ fingerprint = true }",
            f"fingerprint == '{sha256[:12]}' and model_bytes == {len(data)}",
        ),
    )
    return recorded_lesson(tmp_path_factory.mktemp("looking") / "looking.toml", steps)


def test_attention_and_the_fingerprint_are_played_back_as_they_were_measured(looking):
    live = Run(Setup("Fake"), open_fake).lesson(looking)
    recorded = Run(Setup("")).lesson(looking, "recorded")
    assert live.held and all(step.recorded for step in recorded.steps)
    assert [step.outcomes for step in live.steps] == [step.outcomes for step in recorded.steps]


def weights(values):
    return {"weights": b64encode(np.array(values, "<f4").tobytes()).decode(), "shape": [1, 1, 2]}


@pytest.mark.parametrize(
    "damage",
    [{"weights": "?"}, {"shape": [1, 1, 2]}, *map(weights, ([1, 1], [2, -1], [np.nan, 1]))],
)
def test_attention_that_no_model_could_have_given_is_refused(looking, tmp_path, damage):
    file = json.loads(lzma.decompress(library.recording_path(looking).read_bytes()))
    file["reels"][0]["attention"][0] |= damage
    (path := tmp_path / "x.recording").write_bytes(lzma.compress(json.dumps(file).encode()))
    with pytest.raises(Refusal, match="is damaged"):
        recordingfile.load(path)


def test_the_fingerprint_covers_every_byte_and_can_be_stopped(tmp_path):
    data = bytearray(2**24 + 2**21)
    (file := tmp_path / "model.gguf").write_bytes(data)
    before = fingerprint_of(file, lambda: False)
    data[2**24 + 5] = 1
    file.write_bytes(data)
    after = fingerprint_of(file, lambda: False, (shares := []).append)
    assert shares == [8 / 9, 1]
    assert before.sha256 != after.sha256 == hashlib.sha256(data).hexdigest()
    assert after.size == len(data)
    with pytest.raises(Cancelled):
        fingerprint_of(file, lambda: True)
    with pytest.raises(Refusal, match=r"gone\.gguf"):
        fingerprint_of(tmp_path / "gone.gguf", lambda: False)


def test_a_fingerprint_is_never_quoted_for_a_later_message(play):
    taken, later = play(("{ fingerprint = true }", "model_bytes > 0"), (SAY, "model_bytes > 0"))
    assert taken.held and "no fingerprint has been taken" in later.outcomes[0].measured


def test_lesson_15s_recording_holds_two_readings_of_the_file():
    [model] = recordingfile.load(library.recording_path(library.find(15))).models
    before, after = model.fingerprints.values()
    assert before == after and before.size > 300_000_000


@pytest.mark.parametrize(
    ("acts", "cause"),
    [
        ("{ attention = true }", "no token in view"),
        (f'{ASK}, {{ attention = "Omar" }}', "Nothing before the token in view says “Omar”"),
        ('{ share = "Ada" }', "no reply in view"),
    ],
)
def test_an_act_with_nothing_to_work_on_says_so(play, acts, cause):
    [step] = play((acts,))
    assert cause in step.problem


def test_a_search_gives_only_the_notes_that_match_with_their_authors_and_ages(play):
    notes = '{ say = "Say The well is dry." }, { share = "Ada" }, { note = "The gate is shut." }'
    steps = play(
        (
            f'{notes}, {{ new_chat = true }}, {{ backdate = 3 }}, {{ recall = "well" }}',
            "tool_result == 'Note by Ada, 3 hours ago: The well is dry.'",
        ),
        (
            '{ recall = "gate" }',
            "tool_result == 'Note by the user, 3 hours ago: The gate is shut.'",
        ),
        ('{ recall = "moon" }', "tool_result == 'No note matches.'"),
    )
    assert all(step.held for step in steps), steps


def test_the_budget_in_words_is_at_the_prompts_own_rate(play):
    # The fake has a token for each byte, so a space and six letters make seven.
    text = " ".join(["sample"] * 250)
    checks = ("prompt_words == 251", "prompt_tokens == 1780", "budget_words == 290")
    [step] = play((f'{{ system = "{text}" }}, {{ say = "Hi" }}', *checks))
    assert step.held, step


def test_lesson_17_plays_however_long_the_learner_takes_and_with_the_note_deleted(
    modelless, monkeypatch
):
    modelless.press("open", library.find("two-agents"), step=3)
    tomorrow = time.time() + 90_000
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    modelless.do(DeleteNote(modelless.state.notes[0].id))
    assert modelless.press("act").headline
    [note] = modelless.state.notes
    assert memory.byline(note) == "by Agent A"
    assert [*memory.fates_of(modelless.display).values()] == ["sent by a tool"]
    assert stack.band_words(modelless.display) == "sent"


def test_lesson_15_takes_its_fingerprint_when_the_learner_sends_by_hand(modelless):
    modelless.press("open", library.find("frozen-weights"))
    assert "386,404,512 bytes" in modelless.do(Send()).see


@pytest.mark.parametrize("meddling", [ChooseHead((0, 0)), ShowAttention(False), GoToStep(1)])
def test_lesson_18_goes_on_whatever_the_learner_has_looked_at(modelless, meddling):
    modelless.press("open", library.find("attention"), step=2)
    expected = modelless.press("act").see
    modelless.press("back")
    modelless.do(meddling)
    assert modelless.press("act").see == expected
    modelless.do(meddling)
    assert not any(page.surprise or page.remark for page in modelless.click_through())


def test_a_lesson_of_version_1_keeps_names_that_are_now_measures(tmp_path):
    text = source((SAY, "heads == 'two'"), (SAY, "fingerprint.calls == 1"))
    text = text.replace("[[step]]", '[texts]\nheads = "two"\n[[step]]\nid = "fingerprint"', 1)
    (path := tmp_path / "own.toml").write_text(text)
    with pytest.raises(Refusal, match="The name heads is already taken"):
        library.find(path)
    path.write_text(text.replace("version = 2", "version = 1"))
    assert Run(Setup("Fake"), open_fake).lesson(library.find(path)).held
