"""What goes into a lesson's page and a handout's slider, and what stays out."""

import subprocess
import sys
from dataclasses import replace

import pytest

from tests.app.rig import Rig
from tests.cli.shell import as_json, refusal
from tests.exports.pages import ENDING, ODD_LESSON, forgetful, recorded_lesson, saved
from tests.lessons.desk import SAMPLE
from willviz.app.actions.navigation import DragByCut, Release
from willviz.app.actions.options import NotesAre, Switch
from willviz.app.actions.why import Explain, ExplainFact, Watch
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.exports import export, lesson_page
from willviz.exports.handout import to_handout
from willviz.exports.handout.measured import measured_cuts
from willviz.exports.lesson_page import export_lesson
from willviz.exports.web.fragment import fragment
from willviz.formats import documents
from willviz.lessons.format import library
from willviz.lessons.rehearsal.tour import tour

NOTES = (Note(1, "The safe's code is 90210, says Priya.", "user", 1.8e9),)
CUTS = f"""
version = 1
title = "Cuts"
summary = "With no curve."
minutes = 1

[[step]]
title = "Ask"
text = "Ask."
panes = ["chat", "calls", "turns"]
point = "calls"
prepare = [{{ filler = [["My name is Ann.", "OK."], ["Two?", "No."]] }}]
button = "Ask"
do = [{{ say = "What is my name?" }}]
see = "Asked."
record_cuts = true

[[step.check]]
claim = "It knows"
that = "says('Ann')"

{ENDING}"""


def test_the_command_exports_a_teachers_file_with_no_model(tmp_path, monkeypatch):
    recorded_lesson(source := tmp_path / "my lesson.toml", ODD_LESSON)
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "no-models"))
    out = tmp_path / "Page.HTML"
    told = as_json("lessons", "export", source, out)
    assert told == {"path": str(out), "name": "my lesson", "bytes": out.stat().st_size, "note": ""}
    assert "Made with Fake Q8_0" in out.read_text("utf-8")
    assert "for the speaker" not in out.read_text("utf-8")
    as_json("lessons", "export", source, out, "--with-notes")
    assert "Only for the speaker." in out.read_text("utf-8")
    assert "must end in .html" in refusal("lessons", "export", source, source)


def test_a_lesson_that_its_recording_cannot_play_leaves_the_old_page(tmp_path):
    (out := tmp_path / "out.html").write_text("old")
    with pytest.raises(Refusal, match="has no recording"):
        export_lesson(library.find(SAMPLE), out)
    recorded_lesson(path := tmp_path / "cuts.toml", CUTS)
    path.write_text(CUTS.replace("What is", "Say"))
    with pytest.raises(Refusal, match=r"can't play step 1, “Ask”.* willviz lessons record"):
        export_lesson(library.find(path), out)
    assert out.read_text() == "old"


def test_a_claim_that_fails_is_shown_as_failing(tmp_path):
    lesson = recorded_lesson(tmp_path / "cuts.toml", CUTS.replace("says('Ann')", "says('Bo')"))
    assert "doesn't hold in step 1" in export_lesson(lesson, out := tmp_path / "out.html")
    assert "✗ It knows" in out.read_text("utf-8") and "Asked." not in out.read_text("utf-8")


def test_recorded_cuts_slide_without_a_curve(tmp_path):
    visits, _ = tour(recorded_lesson(tmp_path / "cuts.toml", CUTS))
    cuts = visits[0].after.cuts
    assert [each.call.reply for each in cuts.displays] == ["No idea.", "No idea.", "You are Ann."]
    assert cuts.start == 2 and len(visits[0].before.cuts.displays) == 1


def test_a_page_gives_up_detail_to_stay_within_its_size_and_then_refuses(tmp_path, monkeypatch):
    lesson, out = recorded_lesson(tmp_path / "odd.toml", ODD_LESSON), tmp_path / "out.html"
    assert export_lesson(lesson, out) == ""
    for given_up in ("five candidates", "only one token"):
        monkeypatch.setattr(lesson_page, "MOST_BYTES", most := out.stat().st_size)
        assert given_up in export_lesson(lesson, out) and out.stat().st_size < most
    monkeypatch.setattr(lesson_page, "MOST_BYTES", out.stat().st_size)
    with pytest.raises(Refusal, match="too long for a page"):
        export_lesson(lesson, out)


def only_cuts(document):
    [cuts] = measured_cuts(document, ()).values()
    return cuts


def points(display):
    return [point.score.p for point in curve_at(display).points]


@pytest.mark.parametrize("actions", [[], [ExplainFact()]])
def test_a_saved_chat_gives_back_the_curve_of_a_fact_that_was_watched(actions):
    rig = Rig().say("My name is Priya.", "Say tea time.", "What is my name?")
    rig.do(Watch("tea"), *actions).measure()
    first = only_cuts(saved(rig)).first
    assert (first.state.why.fact, points(first)) == ("tea", points(rig.display))
    assert report_at(first).title == report_at(rig.display).title


def test_a_saved_chat_gives_back_its_own_stem_and_the_curves_answers():
    rig = Rig().say("My name is Priya.", "One.", "What is my name?")
    rig.do(Watch("Priya", "You are")).measure()
    cuts = only_cuts(saved(rig))
    assert points(cuts.first) == points(rig.display)
    assert [each.call.reply for each in cuts.displays] == ["No idea."] * 2 + ["You are Priya."]


def test_an_earlier_question_keeps_its_slider_and_verdict():
    cuts = only_cuts(saved(forgetful().say("Thanks.")))
    assert report_at(cuts.first).title == "Turn 1 was dropped." and len(cuts.displays) == 4


def test_a_handout_with_nothing_measured_has_no_script():
    assert "<script" not in to_handout(Rig().say("One.", "Two.").state.document)[0]


def test_notes_that_were_sent_are_in_a_handout_only_if_chosen(tmp_path):
    rig = forgetful(Rig().do(NotesAre(NOTES), Switch("memory", "all")))
    rig.do(DragByCut(-1), Release()).run()
    out, document = tmp_path / "out.html", rig.state.document
    assert "hides the private notes" in export(document, out, store=NOTES)
    assert "90210" not in out.read_text("utf-8")
    assert export(document, out, notes=True, store=NOTES) == ""
    assert "90210" in out.read_text("utf-8") and 'type="range"' in out.read_text("utf-8")
    documents.save(replace(document, findings={}), chat := tmp_path / "chat.willviz")
    for hiding in ([], ["--hide-notes"]):
        assert "hides the private notes" in as_json("export", chat, out, *hiding)["note"]
        assert "90210" not in out.read_text("utf-8")
    assert as_json("export", chat, out, "--with-notes")["note"] == ""
    assert "90210" in out.read_text("utf-8")


@pytest.mark.parametrize("notes", [False, True])
def test_a_note_that_was_never_sent_stays_out_of_a_verdict(notes, tmp_path):
    rig = Rig().do(NotesAre((Note(1, "My name is Zelda.", "user", 1.8e9),)))
    rig.say("Hello.", "What is my name?").do(Explain()).measure()
    assert "Zelda" in str(report_at(rig.display))
    export(rig.state.document, out := tmp_path / "out.html", notes, rig.state.notes)
    assert "Zelda" not in out.read_text("utf-8")


def test_a_fragment_loads_no_qt_and_names_the_panes_that_there_are():
    code = "import sys, willviz.exports.web.fragment; sys.exit('PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    with pytest.raises(ValueError, match="no pane called 'stak'"):
        fragment(Rig().display, ["stak"])
