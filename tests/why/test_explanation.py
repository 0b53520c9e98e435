"""The verdict with no keyword, on the fake engine."""

from tests.fakes import FakeEngine
from willviz.chat.turn import dry_run
from willviz.core.blocks import Block
from willviz.core.calls import spoken
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.why import verdict_text
from willviz.why.investigate import investigate
from willviz.why.probes import ExplainReply

TOLD = ("Hello there. My name is Priya. I like tea.", "OK.")
SMALL_TALK = ("Why is the sky blue?", "Air scatters blue light.")
ASKED = "What is my name?"


def chat(*texts):
    return tuple(Block(("user", "assistant")[at % 2], text) for at, text in enumerate(texts))


def probe_of(engine, history, **settings):
    call = dry_run(engine, TurnRequest(history, Settings(reserve=20, **settings)))
    return ExplainReply(history, call)


def explained(history, **settings):
    engine = FakeEngine()
    probe = probe_of(engine, history, **settings)
    return list(investigate(engine, probe))[-1], probe.call


def test_a_reply_rests_on_the_sentence_that_told_its_fact():
    found, call = explained(chat(*SMALL_TALK, *TOLD, *SMALL_TALK, ASKED))
    assert (found.outcome, found.because, found.complete) == ("rests_on_chat", (2, 3), True)
    assert "Priya" in spoken([call.steps[at] for at in found.dependent])
    assert verdict_text.sentence(found) == "The reply rests on “My name is Priya.”."
    assert found.other_reply == "No idea."
    assert (found.proof.stem, found.proof.word) == ("You are", "Priya")


def test_a_cut_exchange_is_put_back():
    found, _ = explained(chat(*TOLD, *SMALL_TALK, *SMALL_TALK, ASKED), budget=170)
    assert (found.outcome, found.because, found.other_reply) == ("cut", (0, 1), "You are Priya.")
    assert found.proof.changed > 100 * found.proof.sent


def test_a_reply_that_needs_no_history_is_independent():
    found, _ = explained(chat(*TOLD, *SMALL_TALK, "Say cheese"), budget=170)
    assert (found.outcome, found.because, found.other_reply) == ("independent", (), None)
