"""A rehearsal answers the prepared steps, and leaves the live engine ready for any other."""

import os
import signal
from dataclasses import replace

from tests.fakes import FakeEngine, open_fake
from tests.lessons.desk import SAMPLE
from willviz.app.actions.conversation import Send, Type
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import OpenDocument
from willviz.chat.call import CHUNK
from willviz.engine.llama import model as llama
from willviz.lessons.format import library
from willviz.lessons.player import rehearsal_store
from willviz.lessons.rehearsal.rehearse import rehearse as rehearsal
from willviz.lessons.rehearsal.rehearse import rehearsed
from willviz.worker import saved_caches
from willviz.worker.jobs import Job
from willviz.worker.protocol import Setup


def start(desk, subject, model="Fake"):
    job, heard = Job(desk.controller.post), []
    ends = {"done": heard.append, "failed": heard.append, "heard": heard.append}
    job.start(rehearsal, subject, Setup(model), open_fake, **ends, on_thread=True)
    return job, heard


def rehearse(desk, subject, model="Fake"):
    job, heard = start(desk, subject, model)
    desk.until(lambda: not job.running)
    return heard[-1], heard[:-1]


def test_prepared_steps_never_ask_the_engine_and_other_questions_do(desk, lesson):
    assert not rehearsed(lesson, "Fake")
    report, progress = rehearse(desk, lesson)
    assert report.held and progress[-1].steps == 5
    assert rehearsed(lesson, "Fake") and not rehearsed(lesson, "Other")
    assert list(rehearsal_store.folder(lesson, Setup("Fake")).glob("*.cache"))

    assert desk.press("open", lesson, presenting=True, step=1).mode == "rehearsed"
    desk.press("act")
    prepared = desk.display.call
    assert desk.display.recorded
    desk.do(Type("Say more"), Send())
    call = desk.display.call
    assert call.reply == "more" and not desk.display.recorded
    assert (
        call.cache.reused == prepared.cache.cells
        and desk.state.token_counts.part(call.block).tokens
    )

    os.kill(desk.controller.session.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    desk.do(Type("Say still more"), Send())
    assert desk.state.notice.problem and desk.state.draft == "Say still more"
    pages = desk.click_through(hurry=False)
    assert {(page.mode, page.surprise) for page in pages} == {("rehearsed", "")}


def test_it_reports_what_did_not_hold_and_serves_only_its_own_script(desk, tmp_path):
    def variant(old, new):
        (tmp_path / "talk.toml").write_text(SAMPLE.read_text("utf-8").replace(old, new), "utf-8")
        return library.find(tmp_path / "talk.toml")

    wrong = variant('"sent(name)"', '"prompt_tokens < 5"')
    report = rehearse(desk, wrong)[0]
    [step] = [step for step in report.steps if not step.held]
    assert step.title == "Tell" and step.outcomes[0].measured.startswith("prompt_tokens = ")
    assert rehearsed(variant("Smile.", "Wave."), "Fake")
    assert not rehearsed(variant("One?", "Uno?"), "Fake")


def test_one_that_fails_or_is_cancelled_leaves_nothing(desk, lesson, home):
    assert "broken.gguf" in str(rehearse(desk, lesson, "refuses")[0])
    job, heard = start(desk, lesson)
    desk.until(lambda: job.progress)
    job.cancel(wait=True)
    so_far = list(heard)
    desk.controller.pump()
    assert not job.running and heard == so_far
    assert not list((home / "rehearsals").iterdir())


def test_a_saved_chat_is_rehearsed_at_every_cut(desk):
    for text in ("My name is Priya.", "Hello.", "What is my name?"):
        desk.do(Type(text), Send())
    document = desk.state.document
    assert not desk.player.present_chat(document)
    report = rehearsal(lambda _: None, document, Setup("Fake"), open_fake)
    assert [s.outcomes[0].measured for s in report.steps] == ["You are Priya.", *["No idea."] * 2]

    assert desk.player.present_chat(document)
    desk.do(OpenDocument(document), Drag(0), Release())
    assert desk.display.call.reply == "No idea." and desk.display.call.model.recorded
    assert not rehearsed(replace(document, chat=document.chat.retract(2)), "Fake")


def test_a_saved_cache_spares_the_real_model_reading_again(model_path, tmp_path):
    with llama.load(model_path, 256, None, False) as engine:
        ids = tuple(engine.vocabulary.encode("The door code is 4417. " * 12))
        saved_caches.prime(engine, ids, None, lambda left: False)
        saved_caches.save(engine, tmp_path)
        expected = engine.read(ids[:1]).copy()
        engine.keep(0)
        saved_caches.prime(engine, ids, tmp_path, lambda left: True)  # it may read nothing
        assert tuple(engine.cached_ids) == ids and (engine.read(ids[:1]) == expected).all()


def test_a_damaged_cache_file_is_passed_over(tmp_path):
    engine, ids = FakeEngine(), tuple(b"w" * (CHUNK + 30))
    engine.read(ids)
    saved_caches.save(engine, tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(b"\0" * 50)
    engine.keep(0)
    saved_caches.prime(engine, ids, tmp_path, lambda left: left < 50)
    assert tuple(engine.cached_ids) == ids[:CHUNK]


def test_only_the_newest_rehearsals_are_kept(tmp_path):
    for age in range(8):
        (folder := tmp_path / str(age)).mkdir()
        (folder / rehearsal_store.RECORDING).touch()
        os.utime(folder, (1000 - age, 1000 - age))
    rehearsal_store.tidy(tmp_path / "0")
    assert sorted(each.name for each in tmp_path.iterdir()) == list("01234")
