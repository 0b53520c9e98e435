"""A recording stands in for the engine, and is always labelled."""

import json
import lzma
import shutil
from dataclasses import replace

import pytest

from tests.fakes import open_fake
from tests.lessons.desk import SAMPLE
from willviz.app.actions.conversation import Send, Type
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import SetMark, UseModel
from willviz.app.why.curve import curve_at
from willviz.core.errors import Refusal
from willviz.core.settings import SYSTEM_PROMPT
from willviz.lessons.format import library
from willviz.lessons.format.lesson import VERSION_1_SYSTEM
from willviz.lessons.player.answer_source import recording_of
from willviz.lessons.rehearsal.check import Run
from willviz.storage.models.catalog import NotDownloaded
from willviz.worker.protocol import Setup
from willviz.worker.replay import recordingfile
from willviz.worker.replay.playback import NOT_RECORDED


def copied(lesson, folder, old="", new=""):
    shutil.copy(library.recording_path(lesson), folder)
    (folder / "sample.toml").write_text(SAMPLE.read_text("utf-8").replace(old, new), "utf-8")
    return library.find(folder / "sample.toml")


def test_with_no_model_a_lesson_shows_what_a_live_run_did(modelless, make_desk, lesson):
    labels = []
    modelless.player.open(lesson)
    modelless.controller.listeners.append(
        lambda state: labels.extend(n.call.model.recorded for n in state.chat.nodes if n.call)
    )
    played = modelless.click_through()
    assert labels and all(labels) and modelless.controller.session.pid is None
    assert {(page.mode, page.can_go_live) for page in played} == {("recorded", False)}
    assert [note.text for note in modelless.state.notes] == ["Planted.", "Likes tea."]

    pending = make_desk()
    pending.player.open(lesson, presenting=True)
    as_live = [replace(p, mode="live", can_go_live=True, has_model=True) for p in played]
    assert as_live == pending.click_through()


def test_the_slider_has_an_answer_and_odds_at_every_budget(modelless, lesson):
    modelless.press("open", lesson, step=2)
    curve = curve_at(modelless.display)
    assert len(curve.spans) == 4 and all(curve.points) and curve.untold
    replies = []
    for budget in [edge for span in curve.spans for edge in (span.low, span.high)]:
        modelless.do(Drag(budget), Release())
        assert modelless.display.recorded and modelless.display.settings.budget == budget
        replies.append(modelless.display.call.reply)
    assert replies == ["No idea."] * 6 + ["You are Priya."] * 2


def test_a_challenge_can_be_failed_and_won_in_a_recording(modelless, lesson):
    modelless.press("open", lesson, step=3)
    assert modelless.press("act").surprise.startswith("Not yet")
    modelless.press("try_again")
    modelless.do(SetMark(0, "pinned"))
    assert modelless.press("act").see == "Kept."


def test_what_was_not_recorded_is_refused_and_never_made_up(modelless, lesson):
    modelless.press("open", lesson)
    modelless.do(Type("My name is Sam."), Send())
    assert modelless.state.notice.text == NOT_RECORDED()
    assert modelless.state.draft == "My name is Sam." and not modelless.state.chat.nodes
    for press in (("set_mode", "live"), ("set_values", {"name": "Sam"})):
        with pytest.raises(NotDownloaded, match="willviz models get"):
            modelless.press(*press)
    assert modelless.press("act").outcomes[0].claim == "Priya was sent"
    with pytest.raises(NotDownloaded):
        modelless.player.open(library.find(SAMPLE))
    assert modelless.view.lesson is lesson


def test_a_download_that_ends_leaves_the_learner_where_they_were(modelless, lesson):
    modelless.press("open", lesson, step=1)
    modelless.press("act")
    modelless.controller.dispatch(UseModel("Fake"))
    view = modelless.until(lambda: modelless.view.can_go_live and not modelless.view.busy)
    assert (view.index, view.phase, view.mode) == (1, "see", "recorded")
    assert modelless.press("set_mode", "live").answer == 0 and not modelless.display.recorded


@pytest.mark.parametrize(
    ("old", "new", "still_matches"),
    [
        ("Say who you are.", "Other words.", True),
        ("My name is {name}.", "My name is {name}!", False),
        ('["Two?", "No."]', '["Three?", "No."]', False),
        ('stem = "You are"', 'stem = "Your name is"', False),
        ("{ room = 20 }", "{ room = 21 }", False),
        ('that = "sent(name)"', 'that = "not sent(name)"', False),
    ],
)
def test_a_recording_that_no_longer_matches_fails(lesson, tmp_path, old, new, still_matches):
    changed = copied(lesson, tmp_path, old, new)
    assert Run(Setup("none")).lesson(changed, "recorded", thorough=True).held == still_matches


def test_a_second_model_that_is_missing_is_played_from_the_recording(
    lesson, make_desk, tmp_path, monkeypatch
):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path))
    both = copied(lesson, tmp_path, "{ room = 20 }", '{ model = "smollm2-1.7b" }, { room = 20 }')
    (model := tmp_path / "smollm2-1.7b-q4_k_m.gguf").write_bytes(b"GGUF")
    run = Run(Setup("Fake"), open_fake)
    steps = run.lesson(both).steps
    assert [step.model.split()[0] for step in steps[2:]] == ["Fake", "smollm2-1.7b", "Fake"]
    recordingfile.save(run.recording, library.recording_path(both))
    model.unlink()

    desk = make_desk()
    desk.press("open", both, step=3)
    view = desk.press("solve")
    assert (view.see, view.mode) == (
        "Kept.",
        "recorded",
    ) and "isn't on this computer" in view.remark
    assert desk.press("forward").mode == "live" and desk.state.engine.info.name == "Fake"


def packed(value):
    return lzma.compress(json.dumps(value).encode())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-200], "is damaged"),
        (lambda data: b"", "is damaged"),
        (lambda data: packed([1]), "is damaged"),
        (lambda data: packed({"format": "willviz-recording", "version": 4}), "newer willviz"),
        (
            lambda data: packed(
                {"format": "willviz-recording", "version": 1, "recording": {"$": "Popen"}}
            ),
            "is damaged",
        ),
    ],
)
def test_a_bad_recording_is_named(modelless, lesson, tmp_path, spoil, cause):
    path = library.recording_path(spoilt := copied(lesson, tmp_path))
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(Refusal, match=f"sample.recording .*{cause}"):
        modelless.player.open(spoilt)
    assert modelless.view is None and not modelless.workspace.in_lesson


def test_an_answer_to_another_chat_is_never_shown(lesson, tmp_path):
    path = library.recording_path(spoilt := copied(lesson, tmp_path))
    file = json.loads(lzma.decompress(path.read_bytes()))
    file["reels"][0]["takes"][0]["calls"][0]["call"]["stack"][-2][0] = 5000
    path.write_bytes(packed(file))
    assert (
        "The recording is damaged" in Run(Setup("none")).lesson(spoilt, "recorded").steps[0].problem
    )


def test_a_shifted_cache_is_recorded_as_one(lesson, tmp_path):
    acts = '{ cache = "shift" }, { drop = "{name}" }, { watch ='
    shifting = copied(lesson, tmp_path, "{ watch =", acts)
    (run := Run(Setup("Fake"), open_fake)).lesson(shifting)
    recordingfile.save(run.recording, path := library.recording_path(shifting))
    takes = recordingfile.load(path).for_role("").answers
    assert any("different computation" in take.calls[0].call.cache.caveat for take in takes)


def test_a_recording_is_read_once_however_often_it_is_borrowed(lesson):
    once = recording_of(lesson).for_role("").answers
    assert len(recording_of(replace(lesson, borrows=(lesson, lesson))).for_role("").answers) == len(
        once
    )


def test_a_step_that_fails_from_the_learners_drag_gets_the_lessons_own(modelless, tmp_path):
    thanks = """[[step]]
title = "Go on"
text = "One more."
panes = ["chat"]
point = "chat"
button = "Send it"
do = [{ say = "Thanks." }]
see = "Done."

[[step]]
id = "keep\""""
    source = SAMPLE.read_text("utf-8").replace('[[step]]\nid = "keep"', thanks)
    (tmp_path / "longer.toml").write_text(source, "utf-8")
    longer, run = library.find(tmp_path / "longer.toml"), Run(Setup("Fake"), open_fake)
    assert run.lesson(longer, thorough=True).held
    recordingfile.save(run.recording, library.recording_path(longer))
    modelless.press("open", longer, step=2)
    assert modelless.do(Drag(0), Release()).phase == "see"
    own = modelless.state.settings.budget
    modelless.press("forward")
    view = modelless.press("forward")
    assert (view.see, view.surprise) == ("Done.", "") and "moved the handle" in view.remark
    assert modelless.state.settings.budget > own


@pytest.mark.parametrize(("version", "system"), [(1, VERSION_1_SYSTEM), (2, SYSTEM_PROMPT)])
def test_a_lesson_starts_from_the_system_prompt_of_its_version(desk, tmp_path, version, system):
    source = SAMPLE.read_text("utf-8").replace("version = 1", f"version = {version}")
    borrowing = source.replace("[explain_back]", '[[step]]\nlesson = "two-calls"\n[explain_back]')
    (tmp_path / "own.toml").write_text(borrowing, "utf-8")
    desk.press("open", library.find(tmp_path / "own.toml"))
    assert desk.state.settings.system == system
    desk.press("go_to", 5)
    assert desk.state.settings.system == SYSTEM_PROMPT  # as the borrowed recording needs
