"""The verdict with no keyword, on the fake engine."""

import math
from dataclasses import replace

import pytest

from tests.fakes import FakeEngine
from willviz.chat.turn import dry_run
from willviz.core.blocks import Block
from willviz.core.calls import spoken
from willviz.core.notes import Note
from willviz.core.prompt.app_cut import AppCut
from willviz.core.prompt.extras import ExtraInputs, summary_block
from willviz.core.prompt.prompt import Withheld
from willviz.core.prompt.source import SUMMARY, SYSTEM, Added, Section
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.why.findings import is_whole
from willviz.why.investigate import investigate
from willviz.why.probes import FindVerdict
from willviz.why.reasons import sentence

TOLD = ("Hello there. My name is Priya. I like tea.", "OK.")
SMALL_TALK = ("Why is the sky blue?", "Air scatters blue light.")
ASKED = "What is my name?"


def chat(*texts):
    return tuple(Block(("user", "assistant")[at % 2], text) for at, text in enumerate(texts))


def probe_of(engine, blocks, inputs=None, **settings):
    inputs = inputs or ExtraInputs()
    request = TurnRequest(blocks, Settings(reserve=20, **settings), extra_inputs=inputs)
    return FindVerdict(blocks, dry_run(engine, request), inputs.notes)


def explained(blocks, inputs=None, **settings):
    engine = FakeEngine()
    probe = probe_of(engine, blocks, inputs, **settings)
    return list(investigate(engine, probe))[-1], probe.call


def test_a_reply_rests_on_the_sentence_that_told_its_fact():
    found, call = explained(chat(*SMALL_TALK, *TOLD, *SMALL_TALK, ASKED))
    assert (found.outcome, found.because, found.complete) == ("rests_on_chat", (2, 3), True)
    assert "Priya" in spoken([call.steps[at] for at in found.dependent])
    assert sentence(found) == "The reply rests on “My name is Priya”."
    assert found.other_reply == "No idea."
    assert (found.sent.stem, found.sent.word) == ("You are", "Priya")


def test_the_same_probe_takes_a_fact_and_finds_its_stem():
    engine = FakeEngine()
    probe = probe_of(engine, chat(*TOLD, *SMALL_TALK, *SMALL_TALK, ASKED), budget=170)
    *partial, found = investigate(engine, replace(probe, fact="Priya"))
    assert partial and not any(map(is_whole, partial))
    assert (found.outcome, found.stem.text, found.sent.word) == ("cut", "You are", "Priya")
    assert list(found.proof) == ["As sent", "Put back"]
    assert found.sent.prompt != found.restored.prompt


def test_a_cut_exchange_is_put_back():
    found, _ = explained(chat(*TOLD, *SMALL_TALK, *SMALL_TALK, ASKED), budget=170)
    assert (found.outcome, found.because, found.other_reply) == ("cut", (0, 1), "You are Priya.")
    assert found.restored.p > 100 * found.sent.p


class Refuser(FakeEngine):
    """Refuses with "Sadly", by so many nats, unless an old refusal shows it "Badly"."""

    def __init__(self, nats):
        super().__init__()
        self._nats = nats

    def read(self, ids):
        logits, seen = super().read(ids), b"".join(map(self.vocabulary.piece, self.cached_ids))
        if seen.endswith(b"assistant\n"):
            logits[ord("S")], logits[ord("B")] = 20, 30 if b"Badly" in seen else 20 - self._nats
        return logits

    @staticmethod
    def _reply(before, question):
        return b"Sadly no."


@pytest.mark.parametrize(("nats", "blamed"), [(3.5, False), (4.5, True)])
def test_an_app_is_not_blamed_for_a_refusal_that_its_dropped_turn_only_rewords(nats, blamed):
    engine, blocks = Refuser(nats), chat("Any helmets?", "Badly no.", "Open on Sunday?")
    inputs = ExtraInputs(cuts={3: AppCut((Withheld(0, 2), Withheld(1, 2)))})
    *_, found = investigate(engine, probe_of(engine, blocks, inputs))
    assert (found.outcome == "dropped_by_app") == blamed


class Shy(FakeEngine):
    """Never offers the name, but goes on with it once its reply is begun."""

    def read(self, ids):
        logits, seen = super().read(ids), b"".join(map(self.vocabulary.piece, self.cached_ids))
        written, told = seen.rpartition(b"assistant\n")[2], b"Your name is Priya"
        if written and told[:-1].startswith(written) and b"is Priya." in seen:
            logits[told[len(written)]] = 20
        return logits

    @staticmethod
    def _reply(before, question):
        return b"No idea."


def test_a_dropped_fact_that_the_question_asks_for_is_found_even_if_the_answer_stays():
    engine = Shy()
    probe = probe_of(engine, chat(*TOLD, *SMALL_TALK, *SMALL_TALK, ASKED), budget=170)
    *_, found = investigate(engine, probe)
    assert (found.outcome, found.because, found.other_reply) == ("cut", (0, 1), "No idea.")
    assert sentence(found).endswith("it makes “Priya” far likelier, but the answer lacks it.")


def test_a_reply_that_needs_no_history_is_independent():
    found, _ = explained(chat(*TOLD, *SMALL_TALK, "Say cheese"), budget=170)
    assert (found.outcome, found.because, found.other_reply) == ("independent", (), None)


def test_a_fact_in_two_places_is_traced_to_where_it_was_first_told():
    echo = ("Say it", "My name is Priya, you said.")
    found, _ = explained(chat(*SMALL_TALK, *TOLD, *SMALL_TALK, *echo, ASKED))
    assert [cause.sources for cause in found.causes] == [(2, 3), (6, 7)]
    assert found.other_reply == "No idea."


def test_an_echo_that_was_sent_is_the_cause_when_its_original_is_cut():
    echo = ("Say it", "My name is Priya, you said.")
    found, call = explained(chat(*TOLD, *echo, ASKED), budget=170)
    assert 0 not in call.prompt.parts
    assert (found.outcome, found.because) == ("rests_on_chat", (2, 3))


def test_among_cut_exchanges_that_conflict_the_latest_comes_first():
    corrected = ("Sorry, a typo. My name is Maya.", "OK.")
    found, _ = explained(chat(*TOLD, *corrected, *SMALL_TALK, ASKED), budget=170)
    assert [cause.sources for cause in found.causes] == [(2, 3), (0, 1)]
    assert (found.outcome, found.other_reply) == ("cut", "You are Maya.")


def test_a_cut_fact_that_a_sent_message_corrects_is_no_cause():
    corrected = ("Sorry, a typo. My name is Maya.", "OK.")
    found, call = explained(chat(*TOLD, *corrected, ASKED), budget=170)
    assert 0 not in call.prompt.parts
    assert (found.outcome, found.because) == ("rests_on_chat", (2, 3))


def test_history_off_and_a_block_left_out_are_not_sent():
    history = chat(*TOLD, *SMALL_TALK, ASKED)
    off, _ = explained(history, history=False)
    out, _ = explained(history, ExtraInputs({0: "left_out"}))
    assert (off.outcome, off.because, off.causes[0].fate) == ("not_sent", (0, 1), "history_off")
    assert (out.outcome, out.because, out.causes[0].fate) == ("not_sent", (0,), "left_out")


def test_a_note_is_a_cause_whether_it_was_sent_or_not():
    notes = ExtraInputs(notes=(Note(1, "I like tea.", "user", 0), Note(2, TOLD[0], "user", 0)))
    for memory, outcome in (("all", "rests_on_chat"), ("off", "not_sent")):
        found, _ = explained(chat(*SMALL_TALK, ASKED), notes, memory=memory)
        assert (found.outcome, found.because) == (outcome, (Added(Section.NOTE, 1),))
        assert "“My name is Priya” in a note" in sentence(found)


def test_a_summary_keeps_a_fact_or_loses_it():
    history = chat(*TOLD, *SMALL_TALK * 4, ASKED)
    for text, outcome, because in (
        ("My name is Priya", "rests_on_chat", (SUMMARY,)),
        ("Small talk.", "lost_in_summary", (0, 1)),
    ):
        inputs = ExtraInputs(summaries=dict.fromkeys(range(11), summary_block(text)))
        found, _ = explained(history, inputs, budget=300, policy="summary")
        assert (found.outcome, found.because) == (outcome, because)


def test_a_word_taken_from_the_system_prompt_rests_on_it():
    found, _ = explained(chat(*SMALL_TALK, ASKED), system=Block("system", TOLD[0]))
    assert (found.outcome, found.because) == ("rests_on_chat", (SYSTEM,))


def test_a_full_cache_makes_room_for_what_is_put_back():
    engine = FakeEngine(400)
    probe = probe_of(engine, chat(*TOLD, *SMALL_TALK * 9, ASKED), budget=400)
    found = list(investigate(engine, probe))[-1]
    assert (found.outcome, found.because) == ("cut", (0, 1)) and probe.call.prompt.tokens > 340


def test_a_reply_with_no_words_of_the_models_own_is_unclear():
    engine, history = FakeEngine(), chat(*TOLD, ASKED)
    call = dry_run(engine, TurnRequest(history, Settings(max_tokens=5), start="Hello"))
    found = list(investigate(engine, FindVerdict(history, call)))[-1]
    assert (found.outcome, found.because, found.complete) == ("unclear", (), True)


def test_the_proof_shows_the_probability_that_the_replys_own_steps_have():
    found, call = explained(chat(*TOLD, ASKED))
    steps = call.steps[len("You are") : len("You are Priya")]
    assert found.sent.p == pytest.approx(math.prod(step.chosen.p for step in steps), rel=1e-12)


@pytest.mark.parametrize("place", [0, 4, 8])
@pytest.mark.parametrize("budget", [2048, 700])
def test_ten_turns_take_at_most_four_readings_of_the_prompt(place, budget):
    texts = [*SMALL_TALK * place, *TOLD, *SMALL_TALK * (8 - place), ASKED]
    found, call = explained(chat(*texts), budget=budget)
    assert found.because == (2 * place, 2 * place + 1)
    assert 0 < found.tokens_read <= 4 * call.prompt.tokens


def test_a_stopped_search_goes_on_where_it_was():
    engine = FakeEngine()
    probe = probe_of(engine, chat(*TOLD, *SMALL_TALK * 3, ASKED))
    *partial, whole = investigate(engine, probe)
    assert not any(map(is_whole, partial)) and partial[-1].because == (0, 1)
    resumed = list(investigate(engine, replace(probe, known=partial[-1])))[-1]
    assert resumed == whole and not resumed.measured
    assert resumed.tokens_read - partial[-1].tokens_read < whole.tokens_read


def test_an_exchange_too_long_to_put_back_is_counted_as_untried():
    found, _ = explained(chat("word " * 5000, "OK.", *SMALL_TALK, ASKED))
    assert (found.outcome, found.untried) == ("independent", 1)
    assert "1 more went untried" in sentence(found)
