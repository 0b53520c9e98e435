"""A learner, on the live engine."""

import os
import signal

import psutil
import pytest

from tests.lessons.desk import SAMPLE
from willviz.app.actions.conversation import Send, Type, Undo
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import SendHistory, SetMark, UseModel
from willviz.core.errors import Refusal
from willviz.formats import autosaves, documents
from willviz.lessons.format import library
from willviz.storage import progress
from willviz.storage.notes import store as notes


def test_a_learner_predicts_acts_sees_and_explains(desk, lesson):
    view = desk.press("open", lesson)
    assert (view.phase, view.mode, view.point, view.notes) == (
        "act",
        "live",
        "message_box",
        "Smile.",
    )
    assert desk.state.draft == "My name is Priya." and not desk.state.chat.nodes

    view = desk.press("act")
    assert view.see == f"It read {desk.display.prompt.tokens} tokens." and not view.surprise
    assert [(o.claim, o.held) for o in view.outcomes] == [("Priya was sent", True)]
    assert not desk.display.recorded

    view = desk.press("forward")
    assert (view.phase, view.choices, view.answer) == ("predict", ("Yes", "No"), None)
    assert desk.press("guess", 1).phase == "act"
    view = desk.press("act")
    assert (view.guess, view.answer, view.point) == (1, 0, "budget")

    pages = desk.click_through()
    assert not any(page.surprise or page.strayed for page in pages)
    assert [(p.phase, p.text, p.see) for p in pages[-2:]] == [
        ("explain", "Why?", ""),
        ("answer", "Why?", "Because."),
    ]


def test_going_back_shows_each_step_as_it_was_with_its_cache(desk, lesson):
    desk.press("open", lesson, step=1)
    desk.press("act")
    asked, first_try = desk.state.chat, desk.display.call.cache
    desk.press("forward")
    desk.press("act")
    assert desk.display.call.reply == "No idea."

    assert [desk.press("back").phase for _ in range(2)] == ["act", "see"]
    assert desk.state.chat is asked and desk.state.engine.cells == first_try.cells
    desk.press("back")
    desk.press("act")
    assert desk.display.call.cache == first_try  # the engine's own cache was put back too


def test_doing_it_by_hand_counts_and_a_name_typed_over_is_kept(desk, lesson):
    desk.press("open", lesson)
    view = desk.do(Type("my name is Sam"), Type("My name is Sam"), Send())
    assert (view.phase, view.values, view.surprise) == ("see", {"name": "Sam"}, "")
    desk.press("forward")
    assert desk.do(Send()).answer == 0 and desk.display.call.reply == "You are Sam."

    desk.press("forward")
    assert desk.do(Drag(1000), Release()).phase == "act"  # not far enough
    assert desk.do(Drag(0), Release()).see.startswith("Its odds are ")


def test_half_of_a_step_done_by_hand_is_not_straying(desk, tmp_path):
    source = SAMPLE.read_text("utf-8").replace('{name}." }]', '{name}." }, { grow = 1 }]', 1)
    (tmp_path / "longer.toml").write_text(source, "utf-8")
    desk.press("open", library.find(tmp_path / "longer.toml"))
    assert not desk.do(SendHistory(False)).strayed
    view = desk.do(SendHistory(True), Send())
    assert (view.phase, view.strayed, view.surprise) == ("see", False, "")
    assert [block.origin for block in desk.state.chat.history[1:3]] == ["generated", "filler"]


def test_a_run_that_goes_otherwise_says_so_and_offers_the_verdict(desk, lesson):
    desk.press("open", lesson, step=1)
    desk.press("set_values", {"name": "Mary  Jane"})  # the fake engine repeats only one word
    view = desk.press("act")
    assert (view.see, view.answer, view.offers_verdict) == ("", None, True)
    assert "“The reply has the name”" in view.surprise
    assert view.outcomes[0].measured == "reply = You are Mary.; says(name) = no"

    assert not desk.press("ask_verdict").strayed
    verdict = desk.display.verdict
    assert (verdict.fact, verdict.outcome) == ("Mary Jane", "present_unused")

    for word, cause in (("x" * 61, "at most 60"), ("…", "letter or digit")):
        with pytest.raises(Refusal, match=f"Your name: .*{cause}"):
            desk.player.set_values({"name": word})
    assert desk.view.values == {"name": "Mary Jane"}


def test_leaving_the_script_and_coming_back_loses_nothing(desk, lesson):
    desk.press("open", lesson, step=1)
    scripted = desk.state.chat
    view = desk.press("roam")
    assert "cache" in view.panes and view.point is None
    view = desk.do(SendHistory(False), Type("Say hello"), Send())
    assert view.strayed and view.phase == "predict"

    view = desk.press("come_back")
    assert not (view.roaming or view.strayed) and view.panes == ("chat", "budget")
    assert desk.state.chat is scripted and desk.state.settings.history
    desk.do(Undo())
    assert desk.state.chat.history[-1].text == "hello"


def test_a_challenge_is_checked_on_the_model_as_the_learner_left_it(desk, lesson):
    assert desk.press("open", lesson, step=3).challenge
    assert desk.press("act").surprise == "Not yet. Still to do: “It says the name”."
    assert desk.press("try_again").phase == "act"
    assert not desk.do(SetMark(0, "pinned")).strayed
    assert desk.press("act").see == "Kept."
    desk.press("back")
    assert not desk.state.chat.marks and desk.press("solve").see == "Kept."


def test_the_users_chat_and_notes_are_neither_shown_nor_touched(desk, lesson, tmp_path):
    notes.add("A private note.", "user")
    desk.do(Type("A private chat."), Send(), Type("A private draft"))
    desk.workspace.save(tmp_path / "own.willviz", True)
    desk.flush()
    own, saves = desk.state.chat, {p: p.read_bytes() for p in autosaves.newest_first()}
    shown = []

    desk.player.open(lesson, step=4)
    desk.controller.listeners.append(shown.append)
    desk.settle()
    desk.press("act")
    desk.workspace.notes().add("Typed.", lambda: None)
    desk.workspace.notes().edit(1, "Edited.")
    desk.workspace.notes_sync.refresh()
    desk.workspace.save(tmp_path / "lesson.willviz", True)
    desk.flush()
    kept = [(note.text, note.author) for note in desk.state.notes]
    assert kept == [("Edited.", "user"), ("Likes tea.", "model"), ("Typed.", "user")]
    desk.workspace.notes().delete(1)
    assert len(desk.state.notes) == 2 and desk.workspace.path is None
    assert not any("private" in repr((s.chat, s.notes, s.draft, s.engine)) for s in shown)
    assert documents.open_chat(tmp_path / "lesson.willviz").document.settings.tools

    assert desk.press("close") is None
    desk.flush()
    assert desk.state.chat is own and desk.state.draft == "A private draft"
    assert not desk.state.settings.tools and desk.workspace.path == tmp_path / "own.willviz"
    assert (
        [n.text for n in desk.state.notes] == [n.text for n in notes.load()] == ["A private note."]
    )
    assert {path: path.read_bytes() for path in autosaves.newest_first()}.keys() == saves.keys()
    assert documents.open_chat(next(iter(saves))).document.chat.history == own.history


def test_behind_a_lesson_the_users_engine_ends_and_undo_survives(desk, lesson):
    desk.do(Type("Say one"), Send(), Type("Say two"), Send())
    engine = desk.controller.session.pid
    desk.press("open", lesson)
    desk.until(lambda: not psutil.pid_exists(engine))
    assert not desk.state.undo
    engine = desk.controller.session.pid
    desk.press("close")
    desk.until(lambda: not psutil.pid_exists(engine))
    desk.do(Undo())
    assert [block.text for block in desk.state.chat.history] == ["Say one", "one"]


def test_a_new_chat_ends_the_lesson_and_takes_none_of_its_settings(desk, lesson):
    desk.press("open", lesson, step=4)
    desk.saver.new()
    assert desk.settle() is None
    assert not (desk.state.settings.tools or desk.state.notes or desk.state.draft)


def test_progress_is_kept_but_not_on_stage(desk, lesson):
    desk.press("open", lesson)
    desk.press("set_values", {"name": "Sam"})
    desk.press("go_to", 1)
    desk.press("close")
    desk.flush()
    view = desk.press("open", lesson)
    assert (view.index, view.values) == (1, {"name": "Sam"})
    desk.press("go_to", 5)
    desk.press("explain", "It is sent again.")
    desk.press("forward")
    desk.flush()
    known = progress.load()
    place = known.lessons["sample"]
    assert (place.step, place.done, place.explanation) == (5, True, "It is sent again.")

    view = desk.press("open", lesson, presenting=True)
    assert (view.index, view.values, view.explanation) == (0, {"name": "Priya"}, "")
    desk.press("forward")
    desk.flush()
    assert progress.load() == known


def kill(desk):
    os.kill(desk.controller.session.pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def test_if_the_engine_dies_the_recording_carries_on_labelled(desk, lesson):
    desk.press("open", lesson, step=1)
    desk.press("set_values", {"name": "Sam"})
    kill(desk)
    desk.player.act()
    view = desk.until(lambda: desk.view.mode == "recorded" and not desk.view.busy)
    assert (view.index, view.phase, view.surprise) == (1, "see", "")
    assert view.remark == "The model stopped. The recording carries on."
    assert desk.display.recorded and desk.display.call.reply == "You are Priya."

    view = desk.press("set_mode", "live")
    assert view.remark == "" and not desk.display.recorded
    assert desk.display.call.reply == "You are Sam."


def test_a_model_that_will_not_load_is_named(make_desk, lesson):
    desk = make_desk("refuses")
    desk.player.open(lesson)
    view = desk.until(lambda: desk.view.mode == "recorded" and not desk.view.busy)
    assert view.remark.startswith("broken.gguf is not a GGUF") and view.phase == "act"

    view = desk.press("open", library.find(SAMPLE))  # which has no recording
    assert view.mode == "live" and "broken.gguf" in view.remark
    assert "broken.gguf" in desk.press("act").surprise


def test_choosing_another_model_runs_the_lesson_on_it(desk, lesson):
    desk.press("open", lesson, step=1)
    desk.controller.dispatch(UseModel("Other"))
    desk.until(lambda: desk.view.busy)
    assert desk.settle().index == 1
    assert desk.state.chat.nodes[1].call.model.name == "Other"
    desk.press("close")
    assert desk.state.engine.info.name == "Other"


def test_clicking_faster_than_the_model_ends_on_a_whole_step(desk, lesson):
    desk.player.open(lesson)
    for name, *args in [("go_to", 2), ("back",), ("go_to", 4), ("restart",), ("go_to", 1)] * 3:
        getattr(desk.player, name)(*args)
        desk.controller.pump()
    desk.settle()
    desk.player.act()
    desk.until(lambda: desk.state.pending is None or desk.state.pending.began)
    assert desk.press("back").phase == "predict"
    assert desk.press("act").answer == 0
