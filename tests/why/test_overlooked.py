"""A turn that was sent, and that the model uses only once it is pointed to it."""

from dataclasses import replace

import pytest

from tests.fakes import DistractedEngine, FakeEngine
from tests.why.test_explanation import ASKED, SMALL_TALK, TOLD, chat, probe_of
from willviz.chat.turn import dry_run
from willviz.core.blocks import Block
from willviz.core.notes import Note
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.prompt.source import Added, Section
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.why.investigate import investigate
from willviz.why.passages import ranked_passages, with_quote
from willviz.why.probes import FindVerdict
from willviz.why.reasons import sentence
from willviz.why.record import record
from willviz.why.report import report

MISSED = chat(*SMALL_TALK, *TOLD, *SMALL_TALK, ASKED)


def explained(blocks, engine=None, inputs=None, **settings):
    engine = engine or DistractedEngine()
    probe = probe_of(engine, blocks, inputs, **settings)
    return list(investigate(engine, probe))[-1], probe.call


def test_a_sent_turn_that_answers_only_when_quoted_was_overlooked():
    found, call = explained(MISSED)
    assert (call.reply, found.other_reply) == ("No idea.", "You are Priya.")
    assert (found.outcome, found.because, found.passage) == ("overlooked", (2, 3), TOLD[0])
    assert MISSED[2].text[found.quote.start : found.quote.stop] == "My name is Priya."
    shown = report(found, call, MISSED)
    assert shown.title == "Turn 2 was sent, but the model didn't use it."
    (_, sent), (_, quoted), (_, control) = shown.bars
    assert [bar.label for bar in shown.bars] == ["As sent", "Quoted", "Control"]
    assert shown.legend == "Control: another quote, and the word taken out."
    assert quoted > sent > 1000 * control
    assert found.tokens_read <= 4 * call.prompt.tokens


def test_its_json_names_the_turn_and_gives_all_three_probabilities():
    found, call = explained(MISSED)
    said = record(found, call, range(len(MISSED)), None, MISSED)
    assert (said["verdict"], said["because"], said["quoted"]) == ("overlooked", [2, 3], [2])
    assert said["sentence"].startswith("Turn 2 was sent, but the model didn't use it. Pointed to")
    assert said["p_changed"] > said["p_sent"] > said["p_control"]


@pytest.mark.parametrize(
    ("told", "said"),
    [
        (
            "My name is Priya.",
            "Pointed to “My name is Priya”, it says “Priya”, which the reply lacks.",
        ),
        (
            "Good day. My name is Priya. It rains.",
            "Pointed to the passage with “My name is Priya”, it says “Priya”.",
        ),
    ],
)
def test_it_says_whether_more_than_the_sentence_was_quoted(told, said):
    found, _ = explained(chat(told, "OK.", *SMALL_TALK, ASKED))
    assert found.passage == told and sentence(found).startswith(said)


def test_while_its_proof_is_measured_it_names_no_word():
    found, _ = explained(MISSED)
    assert sentence(replace(found, sent=None)) == "The reply passes over “My name is Priya”."


@pytest.mark.parametrize(
    ("p", "said"),
    [(0.8, "it needs no quote to find the word."), (1e-9, "makes it little or no likelier.")],
)
def test_a_quote_that_adds_little_is_needless_only_if_the_word_is_likely(p, said):
    found, _ = explained(MISSED)
    score = replace(found.sent, p=p)
    assert sentence(replace(found, sent=score, repeated=score)).endswith(said)


def test_an_answer_from_a_quote_is_not_put_down_to_the_weights_alone():
    history = (*MISSED[:-1], Block("user", with_quote(TOLD[0], ASKED)))
    found, call = explained(history)
    shown = report(found, call, history)
    assert (call.reply, shown.title) == ("You are Priya.", "This reply uses nothing said earlier.")
    assert "it came from the message that it answers" in shown.sentence


def test_naming_the_fact_keeps_its_own_verdict():
    engine = DistractedEngine()
    *_, found = investigate(engine, replace(probe_of(engine, MISSED), fact="Priya"))
    assert found.outcome == "present_unused"


def test_a_note_can_be_overlooked():
    notes = ExtraInputs(notes=(Note(1, "My name is Priya.", "user", 0),))
    found, _ = explained(chat(*SMALL_TALK, ASKED), inputs=notes, memory="all")
    assert (found.outcome, found.because) == ("overlooked", (Added(Section.NOTE, 0),))


def test_a_full_cache_makes_room_for_the_quote():
    history = chat(*TOLD, *SMALL_TALK * 4, ASKED)
    needed = explained(history)[1].prompt.tokens + 20
    found, call = explained(history, DistractedEngine(needed), budget=needed)
    assert 0 in call.prompt.parts and (found.outcome, found.because) == ("overlooked", (0, 1))


class Parrot(FakeEngine):
    """Repeats whatever is quoted to it."""

    @staticmethod
    def _reply(before, question):
        return question.partition(b"\n")[0] if question.startswith(b'"') else b"Ten minutes."


def test_an_answer_that_only_repeats_its_quote_proves_nothing():
    found, _ = explained(chat("I cook for Priya.", "OK.", "How long does rice cook?"), Parrot())
    assert (found.outcome, found.quoted) == ("independent", (0,))
    assert sentence(found) == (
        "No earlier turn, note or summary decides this reply: it came from the message that it"
        " answers, and the model's weights. Quoting the likeliest passage showed no miss, but that"
        " test doesn't find them all."
    )


class Guesser(DistractedEngine):
    """Says Priya after any quote at all, provided that there is a chat."""

    @staticmethod
    def _reply(before, question):
        return b"You are Priya." if question.startswith(b'"') and b"sky" in before else b"No idea."


def test_an_answer_that_any_quote_brings_does_not_beat_the_control():
    assert explained(MISSED, Guesser())[0].outcome == "independent"


class Newest(FakeEngine):
    """Goes by a quote if there is one, and otherwise by the newest name."""

    @staticmethod
    def _reply(before, question):
        newest = b"My name is" + before.rpartition(b"My name is")[2]
        return FakeEngine._reply(question if b"My name is" in question else newest, question)


def test_a_value_that_was_corrected_is_rightly_passed_over():
    history = chat("My name is Priya.", "OK.", "Sorry, a typo. My name is Maya.", "OK.", ASKED)
    found, call = explained(history, Newest())
    assert (call.reply, found.outcome, found.because) == ("You are Maya.", "rests_on_chat", (2, 3))


def test_a_reply_that_was_begun_for_the_model_overlooks_nothing():
    engine = DistractedEngine()
    call = dry_run(engine, TurnRequest(MISSED, Settings(), start="No"))
    *_, found = investigate(engine, FindVerdict(MISSED, call))
    assert found.outcome != "overlooked" and not found.quoted


def test_a_short_answer_is_found_by_the_question_before_it():
    blocks = chat(
        "I like tea.", "How often do you swim?", "Twice a year.", "Nice.", "Hello.", "Hi."
    )
    suspects = [dict(list(enumerate(blocks))[at : at + 2]) for at in (0, 2, 4)]
    assert next(iter(ranked_passages(suspects, "How often do I swim?"))).text == "Twice a year."


@pytest.mark.parametrize("text", ["Filler sentence. " * 200, "word " * 700, "x" * 3000])
def test_a_long_message_is_quoted_in_part(text):
    text = f"{text}\nThe gate opens with 5190.\n{text}"
    ranked = ranked_passages([{0: Block("user", text)}], "What opens the gate?")
    assert "The gate opens with 5190." in next(iter(ranked)).text
    assert all(text[p.start : p.stop] == p.text and len(p.text) <= 480 for p in ranked)


def test_the_real_model_answers_the_quoted_question_as_the_proof_says(engine):
    told = ("My cousin breeds alpacas.", "That sounds lovely.")
    history = chat(*told, *SMALL_TALK * 2, "What does my cousin breed?")
    settings = Settings(budget=512, reserve=24, max_tokens=24)
    missed = dry_run(engine, TurnRequest(history[2:], settings))  # so that it must be a miss
    call = replace(dry_run(engine, TurnRequest(history, settings)), steps=missed.steps)
    *_, found = investigate(engine.probe_engine(), FindVerdict(history, call))
    assert (found.outcome, found.because, found.sent.word) == ("overlooked", (0, 1), "alpacas")
    asked = (*history[:-1], Block("user", with_quote(found.passage, history[-1].text)))
    assert "alpacas" in dry_run(engine, TurnRequest(asked, settings)).reply


class Addressing(FakeEngine):
    """Answers only from a quote, and begins with the user's name. Once begun, it finds both."""

    ANSWER = b"Priya, you live in Lima."

    def read(self, ids):
        logits, seen = super().read(ids), b"".join(map(self.vocabulary.piece, self.cached_ids))
        before, _, written = seen.rpartition(b"<|im_start|>assistant\n")
        if b"Lima" in before and written and self.ANSWER[:-1].startswith(written):
            logits[self.ANSWER[len(written)]] = max(logits[self.ANSWER[len(written)]], 3)
        return logits

    def _reply(self, before, question):
        return self.ANSWER if b"Lima" in question else b"No idea."


def test_the_name_by_which_an_answer_addresses_the_user_is_not_what_was_overlooked():
    history = chat("My name is Priya, and I live in Lima.", "OK.", *SMALL_TALK, "Where do I live?")
    found, _ = explained(history, Addressing())
    assert found.outcome == "overlooked" and "it says “Lima”" in sentence(found)
