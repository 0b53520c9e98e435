"""One click on any reply: what the pane says, what is marked, and what is saved."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.app.rig import Rig
from tests.fakes import DistractedEngine
from willviz.app.actions.conversation import Send, Type, Undo
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import NotesAre, OpenDocument, SendHistory, SetMark, UseModel
from willviz.app.actions.why import CloseVerdict, Explain, ExplainFact, RankEveryBlock, Watch
from willviz.app.engine_events import ProbeFound
from willviz.app.services.autosave import blank_document
from willviz.app.view.answer_check import check
from willviz.app.why.curve import curve_at
from willviz.app.why.marks import marks_at
from willviz.app.why.report import remedy_at, report_at
from willviz.app.why.scheduler import busy, next_probe
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.prompt.source import OPEN
from willviz.formats import chatfile
from willviz.why.findings import Stem
from willviz.why.investigate import run_probe

TOLD = "Hello there. My name is Priya."
SAMPLE = Path(__file__).parents[1] / "samples" / "chat-v2.willviz"


@pytest.fixture
def asked():
    return Rig().say(TOLD, "One.", "Two.", "What is my name?")


def explained(rig, *actions):
    rig.do(*actions or [Explain()]).run().measure()
    return report_at(rig.display)


def opened(*texts):
    blocks = [Block(("user", "assistant")[at % 2], t, "imported") for at, t in enumerate(texts)]
    return Rig().do(OpenDocument(replace(blank_document(), chat=Chat().extend(blocks))))


def marked(rig, source, text):
    return [(text[a:b], kind) for a, b, kind in marks_at(rig.display).spans(source, text)]


def test_it_shows_what_is_known_at_once_and_then_the_proof(asked):
    assert remedy_at(Rig().display) is None
    report = report_at(asked.do(remedy_at(asked.display).action).display)
    assert (report.status, report.sentence) == ("working", "The whole chat was sent to the model.")
    report = explained(asked)
    assert (report.title, report.other) == (
        "It rests on turn 1.",
        ("Its answer without that", "No idea."),
    )
    assert report.bars[0].p > 1000 * report.bars[1].p and remedy_at(asked.display) is None


def test_the_cause_s_sentence_and_the_words_that_depend_on_it_are_marked(asked):
    explained(asked)
    assert marked(asked, 0, TOLD)[0] == ("My name is Priya.", "cause")
    words = marked(asked, OPEN, "You are Priya.")
    assert any("Priya" in text for text, _ in words) and {kind for _, kind in words} == {"word"}
    assert marked(asked, 2, "One.") == [] == marked(asked.do(CloseVerdict()), 0, TOLD)


def test_a_word_that_went_with_the_cut_marks_both_answers_and_no_other_passes_for_it():
    rig = Rig().say(TOLD, "One.", "Two.", "Greet everyone using my name.")
    fitter = rig.display.fitter
    rig.do(Drag(fitter.needs(fitter.most) - 1), Release()).run()
    assert check(rig.display, rig.display.answer) is None
    assert explained(rig).title == "Turn 1 was dropped."
    display = rig.display
    assert check(display, display.answer) == ("Priya", False)
    assert check(display, display.beside) == ("Priya", True)
    assert {kind for _, kind in marked(rig, OPEN, "No idea.")} == {"cause"}
    assert marks_at(display).steps == ()


def test_the_curve_needs_no_named_fact_and_ends_with_its_question(asked):
    report, curve = explained(asked), curve_at(asked.display)
    assert (asked.state.why.fact, curve.stem.text) == ("Priya", "You are")
    assert curve.points[-1].score.p == report.bars[0].p > 1e6 * curve.points[0].score.p
    assert asked.say("Thanks.").state.why.fact == "" and not busy(asked.state)


def test_a_fact_that_the_user_chose_stays_watched(asked):
    assert explained(asked, Watch("Two"), Explain()).title == "It rests on turn 1."
    assert asked.state.why.fact == "Two"


@pytest.mark.parametrize(
    ("change", "title", "remedy"),
    [
        (Drag(265), "Turn 1 was dropped.", "Pin turn 1"),
        (SendHistory(False), "Turn 1 was dropped.", "Send history"),
        (SetMark(0, "left_out"), "Turn 1 was dropped.", "Bring turn 1 back"),
    ],
)
def test_the_remedy_brings_the_answer_back(change, title, remedy):
    rig = Rig().say(TOLD, "One.", "Two.").do(change, Release()).run().say("What is my name?")
    report = explained(rig)
    assert (rig.display.call.reply, report.title) == ("No idea.", title)
    assert remedy_at(rig.display).label == remedy
    assert rig.do(remedy_at(rig.display).action).run().display.call.reply == "You are Priya."


def test_cancelling_keeps_what_was_measured(asked):
    order = next_probe(asked.do(Explain()).state)
    findings = run_probe(asked.probe_cache, order.probe)
    for _ in range(2):
        asked.hear(ProbeFound(order.key, next(findings)))
    assert 0 < report_at(asked.display).progress < 1
    assert not busy(asked.do(CloseVerdict()).state)
    assert next_probe(asked.do(Explain()).state).probe.known.measured


def test_an_earlier_reply_or_an_unfinished_one_can_be_explained(asked):
    explained(asked)
    assert explained(asked, Explain(1)).title == "This reply uses nothing said earlier."
    assert asked.state.why.fact == ""
    asked.do(Type("Tell me my name."), Send()).run(5).do(Explain())
    assert report_at(asked.display).title == "Waiting for the reply"
    asked.run().measure()
    assert report_at(asked.display).title == "It rests on turn 1."


def test_an_imported_reply_is_asked_here_and_the_pane_says_whose_answer_it_explains():
    rig = opened(TOLD, "Hi!", "What is my name?", "Priya, of course.")
    offer = explained(rig)
    assert offer.title == "Another model wrote this reply." and not offer.bars
    report = explained(rig, remedy_at(rig.display).action)
    assert report.title == "It rests on turn 1."
    assert report.whose == "This explains Fake's own answer, not the reply that was imported."


def test_a_lesson_s_explain_takes_the_fact_literally():
    rig = Rig().say("I have 3 kids.", "Say You have three.")
    assert explained(rig, Watch("3"), ExplainFact()).title == "Recalled."
    assert rig.display.verdict.stem == Stem("3", "You have", "answer", "three")
    assert marked(rig, OPEN, "You have three.") == [("three", "word")]
    rig = opened("I have 3 kids.", "OK.", "The number of kids that I have is 4.", "OK.")
    assert explained(rig.say("Kids?"), Watch("3"), ExplainFact(True)).title == "Present but unused."


@pytest.mark.parametrize("saved", ["now", "chat-v2", "chat-v3"])
def test_findings_are_saved_with_the_chat(asked, saved):
    actions = ([Explain()], [Watch("Priya"), ExplainFact(), RankEveryBlock()])
    reports = [explained(asked, *each) for each in actions]
    sample = SAMPLE.with_stem(saved)
    data = chatfile.encode(asked.state.document) if saved == "now" else sample.read_bytes()
    assert (b'"version":2' if saved == "chat-v2" else b'"version":3') in data
    rig = Rig().do(OpenDocument(chatfile.decode(data, "chat")))
    for each, report in zip(actions, reports, strict=True):
        again = report_at(rig.do(*each).display)
        assert again.status == "done" and not busy(rig.state)
        assert again == report or saved != "now"
    rig.do(UseModel("Other"), NotesAre((Note(1, "Tea", "user", 0),)), Explain())
    assert report_at(rig.display).title == "It rests on turn 1."


def test_a_note_that_was_not_sent_stays_out_of_the_file():
    rig = Rig().do(NotesAre((Note(1, "My name is Priya.", "user", 0),))).say("What is my name?")
    assert explained(rig).title == "A note wasn't sent."
    assert explained(rig, ExplainFact()).title == "A note wasn't sent."
    data = chatfile.encode(rig.state.document)
    assert (
        b"Priya" not in data and not chatfile.decode(data, "chat").findings
    )  # tokens spell it too


def test_a_verdict_that_a_new_note_could_change_is_measured_again():
    rig = Rig().say("What is my name?")
    assert explained(rig).title == "This reply uses nothing said earlier."
    note = Note(1, "My name is Priya.", "user", 0)
    assert explained(rig, NotesAre((note,)), Explain()).title == "A note wasn't sent."
    assert explained(rig, NotesAre(()), Explain()).title == "This reply uses nothing said earlier."


def test_a_saved_finding_that_contradicts_itself_is_refused():
    data = SAMPLE.read_bytes().replace(b'"rests_on_chat"', b'"independent"')
    with pytest.raises(Refusal, match="an explanation and its causes don't match"):
        chatfile.decode(data, "chat")


@pytest.fixture
def overlooked(monkeypatch):
    monkeypatch.setattr("tests.app.rig.FakeEngine", DistractedEngine)
    return Rig().say(TOLD, "One?", "What is my name?")


def test_an_overlooked_sentence_is_marked_and_one_click_asks_with_it_quoted(overlooked):
    report = explained(overlooked)
    assert report.title == "Turn 1 was sent, but the model didn't use it."
    assert marked(overlooked, 0, TOLD)[0] == ("My name is Priya.", "cause")
    assert report.bars[0].p == curve_at(overlooked.display).here.p
    *_, question, reply = (
        overlooked.do(remedy_at(overlooked.display).action).run().state.chat.history
    )
    assert question.text == f'"{TOLD}"\n\nAnswer from this quote. What is my name?'
    assert reply.text == report.other[1] == "You are Priya."
    assert overlooked.do(Undo()).state.chat.history[-1].text == "No idea."


def test_an_overlooked_fact_is_proved_after_the_opening_words_that_the_user_chose(overlooked):
    report = explained(overlooked, Watch("Priya", "Well, you are"), Explain())
    assert report.measured == "Probability of “Priya” after “Well, you are”"
    assert [bar.label for bar in report.bars] == ["As sent", "Quoted"] and not report.legend


def test_an_overlooked_turn_is_saved_with_the_chat(overlooked):
    report, data = explained(overlooked), chatfile.encode(overlooked.state.document)
    rig = Rig().do(OpenDocument(chatfile.decode(data, "chat")), Explain())
    assert report_at(rig.display) == report and rig.display.verdict.passage == TOLD
    with pytest.raises(Refusal, match="its passage don't match"):
        chatfile.decode(data.replace(b'"overlooked"', b'"rests_on_chat"'), "chat")
