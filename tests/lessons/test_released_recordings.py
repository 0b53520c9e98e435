"""Every release must play these files. Never make them again: add others beside them.

Those of version 1 were made on the fake engine by willviz 0.1.0, which is commit 49b2bd4. If a test
here fails, so do teachers' recordings, and it is the code that has to change.
"""

import shutil
from hashlib import sha256

import pytest

from tests.fakes import FakeEngine
from tests.storage.recordings import SAMPLES
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import OpenDocument
from willviz.app.actions.why import RankEveryBlock
from willviz.formats import documents
from willviz.lessons.format import library
from willviz.lessons.player import rehearsal_store
from willviz.lessons.rehearsal.check import Run
from willviz.lessons.rehearsal.rehearse import rehearsed
from willviz.why.findings import Point, Ranking, Stem, Verdict
from willviz.worker import saved_caches
from willviz.worker.protocol import Setup
from willviz.worker.replay import recordingfile
from willviz.worker.replay.recording import cached_ids_after
from willviz.worker.replay.recordingfile.encode import encode

HASHES = {
    "lesson-v1": "28a444ca22c040b065c0c11eece30c361c24a8e1777948ac71ebea395b746be3",
    "everything-v1": "c4810c8fd3d6cbb43dfaea79a045e9016269ffd9bb4a5c7d417f4106abc4a362",
    "everything-v2": "14beaab9dbc390f8038cb7a89b54ffef0db0f6418a44b73382e719242f7cb552",
    "everything-v3": "2134f773db4973dd5736781ff17f8d317d4cc5afe996bf2932bbb872ba66796b",
    "rehearsals-v1/90a32570b1f63beae83d/rehearsal": (
        "7b245daedd81fe998e3227b1899b104d4f7ef0924527a990d472cb980c3cb902"
    ),
    "rehearsals-v1/9166b005c745c2094578/rehearsal": (
        "64f685f12fd205ffdd64cc1c7195cc06e612de8230da941aaff65f02d6747ecd"
    ),
}


@pytest.fixture(params=["everything-v1", "everything-v2"])
def everything(request, tmp_path):
    shutil.copy(SAMPLES / f"{request.param}.recording", tmp_path / "everything.recording")
    return library.find(shutil.copy(SAMPLES / "everything-v1.toml", tmp_path / "everything.toml"))


def test_the_samples_are_as_they_were_made():
    for name, expected in HASHES.items():
        assert sha256((SAMPLES / f"{name}.recording").read_bytes()).hexdigest() == expected, name


def test_the_first_sample_plays():
    assert (
        Run(Setup("none")).lesson(library.find(SAMPLES / "lesson-v1.toml"), "recorded", True).held
    )


def test_version_3_plays_with_no_older_keys(tmp_path):
    path = shutil.copy(SAMPLES / "everything-v3.recording", tmp_path / "everything.recording")
    lesson = library.find(shutil.copy(SAMPLES / "everything-v1.toml", tmp_path / "everything.toml"))
    kept, run = recordingfile.load(path).for_role(""), Run(Setup("none"))
    assert kept.older is None and run.lesson(lesson, "recorded", thorough=True).held
    assert run.recording.for_role("").findings.keys() == kept.findings.keys()
    assert {f.score.word for f in kept.findings.values() if isinstance(f, Point)} == {
        "Priya",
        "friend",
    }


def test_everything_is_read(everything):
    first, second = recordingfile.load(library.recording_path(everything)).models
    recorded = [each for take in first.answers for each in take.calls]
    calls = [each.call for each in recorded]
    assert all(call.model.recorded for call in calls) and first.info.recorded
    assert {call.cause for call in calls} == {"send", "again", "what_if", "forced", "summary"}
    assert [(e.call.tool, e.notes) for e in recorded if e.result] == [("remember", ("Likes tea.",))]
    [forced] = [call for call in calls if call.inherited]
    assert [step.forced for step in forced.steps[:3]] == [False, True, False]
    [summed] = [call for call in calls if call.before]
    assert summed.before[0].reply == "My name is Priya"
    assert calls[0].settings.system.text == "It's “fine” 🙂"
    assert {type(finding) for finding in first.findings.values()} == {Stem, Point, Verdict, Ranking}
    [[thought]] = [take.calls for take in second.answers]
    assert second.role == "smollm2-1.7b" and thought.call.block.text.startswith("<think>\n")


def test_every_answer_and_finding_is_still_found_by_its_key(everything, modelless):
    kept, run = recordingfile.load(library.recording_path(everything)), Run(Setup("none"))
    assert run.lesson(everything, "recorded", thorough=True).held
    assert [len(reel.answers) for reel in run.recording.models] == [10, 1]

    modelless.press("open", everything)
    modelless.press("act")
    modelless.do(Drag(2048), Release(), RankEveryBlock())
    key = modelless.display.ranking_request.key
    assert len(modelless.state.why.found(key, Ranking).losses) == 3
    assert len({*run.recording.for_role("").findings, key}) == len(kept.for_role("").findings)


def test_the_two_versions_differ_only_in_their_keys():
    old, new = (recordingfile.load(SAMPLES / f"everything-v{n}.recording") for n in (1, 2))
    data = encode(old)
    for before, after in zip(old.models, new.models, strict=True):
        for a, b in zip(before.answers, after.answers, strict=True):
            assert a.request_key != b.request_key
            data = data.replace(a.request_key.encode(), b.request_key.encode())
    assert data == encode(new)


def test_a_rehearsed_lesson_keeps_its_answers_and_its_caches(home, desk):
    shutil.copytree(SAMPLES / "rehearsals-v1", home / "rehearsals")
    lesson = library.find(SAMPLES / "lesson-v1.toml")
    assert desk.press("open", lesson, presenting=True, step=1).mode == "rehearsed"
    desk.press("act")
    assert desk.display.recorded and desk.display.call.reply == "You are Priya."

    folder, engine = rehearsal_store.folder(lesson, Setup("Fake")), FakeEngine()
    ids = cached_ids_after(desk.display.call)
    saved_caches.prime(engine, ids, folder, lambda left: True)  # it may read nothing
    assert tuple(engine.cached_ids) == ids


def test_a_rehearsed_chat_keeps_its_answers(home, desk):
    shutil.copytree(SAMPLES / "rehearsals-v1", home / "rehearsals")
    document = documents.open_chat(SAMPLES / "chat-v1.willviz").document
    assert rehearsed(document, "Fake") and desk.player.present_chat(document)
    desk.do(OpenDocument(document), Drag(0), Release())
    assert desk.display.call.reply == "No i" and desk.display.call.model.recorded


def test_a_rehearsal_of_every_kind_of_act_keeps_its_folder(home):
    (home / "rehearsals" / "be2ed592c9fbfd60ead5").mkdir(parents=True)
    lesson = library.find(SAMPLES / "everything-v1.toml")
    assert rehearsal_store.folder(lesson, Setup("Fake")).name == "be2ed592c9fbfd60ead5"


def test_a_lesson_of_version_2_plays_from_its_recording():
    lesson = library.find(SAMPLES / "lesson-v2.toml")
    report = Run(Setup("")).lesson(lesson, "recorded", thorough=True)
    assert report.held and len(report.steps) == 4
