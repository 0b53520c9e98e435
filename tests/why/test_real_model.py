"""Scores, verdicts, causes and attention on the real model."""

import math
from dataclasses import replace

import numpy as np
import pytest

from willviz.chat.turn import build_prompt, dry_run
from willviz.core.blocks import Block
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.request import TurnRequest
from willviz.core.settings import Sampling, Settings
from willviz.engine.interface import MOST_SCORED, Interrupted
from willviz.why.ablation import rank_blocks
from willviz.why.facts import mentions
from willviz.why.findings import Stem
from willviz.why.investigate import find_verdict, investigate, run_probe
from willviz.why.probe_cache import ProbeCache
from willviz.why.probes import (
    Attend,
    Case,
    FindStem,
    FindVerdict,
    RankBlocks,
    ScoreCut,
    ScoreUntold,
)
from willviz.why.reasons import sentence
from willviz.why.scores import probabilities_along, reach, score
from willviz.why.stems import stem_for

STEM = Stem("4821", "The door code is", "given")
SHORT = {
    "budget": 512,
    "max_tokens": 16,
    "reserve": 16,
    "system": Block("system", "Answer briefly."),
}


def chat(*texts):
    return tuple(Block(("user", "assistant")[at % 2], text) for at, text in enumerate(texts))


TOLD = ("The door code is 4821.", "Got it.")
RAIN = ("Why does it rain?", "Water vapour cools, gathers into drops in clouds, and falls.")
TEA = ("How is tea made?", "Leaves are picked, dried, and then steeped in hot water.")
ASKED = chat(*TOLD, *RAIN, *TEA, "What is the door code number?")


def verdict(engine, blocks=ASKED, fact="4821", marks=None, stem=STEM.text, **settings):
    settings = Settings(**SHORT | settings)
    call = dry_run(engine, TurnRequest(blocks, settings, extra_inputs=ExtraInputs(marks or {})))
    return list(find_verdict(engine, FindVerdict(blocks, call, (), fact, Stem(fact, stem))))[-1]


def test_a_score_is_the_product_of_the_odds_that_a_reply_would_show(engine):
    call = dry_run(engine, TurnRequest(ASKED, Settings(**SHORT), start="The door code is 4821"))
    scored = score(engine, call.prompt, STEM.text, "4821")
    steps = [step.chosen for step in call.steps if step.forced][-5:]
    assert [token.piece for token in scored.tokens] == [b" ", b"4", b"8", b"2", b"1"]
    assert [token.id for token in scored.tokens] == [step.id for step in steps]
    assert scored.p == pytest.approx(math.prod(step.p for step in steps), rel=0.1)
    assert scored.rank == 1


def test_recalled(engine):
    found = verdict(engine)
    assert found.outcome == "recalled" and found.sent.p > 1000 * found.removed.p
    assert "its probability falls" in sentence(found)


def test_cut(engine):
    found = verdict(engine, budget=82)
    assert found.outcome == "cut" and found.restored.p > 1000 * found.sent.p
    assert [(copy.source, copy.fate) for copy in found.copies] == [(0, "cut")]
    assert "4821" in found.other_reply and "4821" not in found.reply


@pytest.mark.parametrize("how", [{"history": False}, {"marks": {0: "left_out"}}])
def test_not_sent(engine, how):
    found = verdict(engine, **how)
    assert found.outcome == "not_sent" and found.restored.p > 1000 * found.sent.p


def test_lost_in_summary(engine):
    # The summary has room for 20 tokens, and the code comes late in what it covers.
    history = chat(*RAIN, *TEA, *TOLD, *RAIN, *TEA, *RAIN, *TEA, "What is the door code number?")
    found = verdict(engine, history, budget=160, policy="summary")
    assert found.outcome == "lost_in_summary" and found.restored.p > 1000 * found.sent.p


def test_present_but_unused(engine):
    found = verdict(engine, chat(*TOLD, "What is the capital of France?"))
    assert found.outcome == "present_unused" and found.sent.p > 100 * found.removed.p
    assert found.repeated is not None


def test_unlucky_sample(engine):
    found = verdict(engine, sampling=Sampling(temperature=50, seed=1))
    assert found.outcome == "unlucky_sample" and "4821" in found.other_reply


def test_a_copy_that_the_template_adds_is_taken_out_too(engine):
    found = verdict(engine, chat("Who are you?"), "SmolLM", stem="I am", system=None)
    assert found.sent.p > 1000 * found.removed.p


def test_never_said(engine):
    found = verdict(engine, fact="7305")
    assert (found.outcome, found.copies) == ("never_said", ()) and found.sent.p < 1e-3


def test_it_says_when_putting_the_fact_back_does_not_help(engine):
    history = chat("I once saw Paris.", "Nice.", *RAIN, *TEA, "What is two plus two?")
    found = verdict(engine, history, "Paris", stem="The capital of France is", budget=82)
    assert found.outcome == "cut" and "doesn't help" in sentence(found)


def test_the_stem_comes_from_the_answer_with_the_fact_put_back(engine):
    settings = Settings(**SHORT | {"budget": 82})
    call = dry_run(engine, TurnRequest(ASKED, settings))
    stem = stem_for(engine, Case("4821", ASKED, call.prompt, settings), (call.reply,))
    assert stem.source == "restored" and mentions(stem.text, "code")


def test_the_exchange_with_the_fact_is_the_cause(engine):
    history = chat(*RAIN, *TOLD, *TEA, "What is the door code number?")
    call = dry_run(engine, TurnRequest(history, Settings(**SHORT)))
    found = list(rank_blocks(engine, RankBlocks(history, call)))[-1]
    assert found.worst.sources == (2, 3) and found.worst.nats > 5
    assert list(rank_blocks(engine, RankBlocks(history, call, found.losses[:2])))[-1].total == len(
        found.losses
    )


def test_each_head_s_attention_adds_up_to_one_and_one_head_finds_the_fact(engine):
    call = dry_run(engine, TurnRequest(ASKED, Settings(**SHORT)))
    ids = (*call.prompt.ids, *engine.vocabulary.encode("The door code is "))
    [attention] = investigate(engine.probe_engine(), Attend(ids))
    assert attention.weights.shape == (30, 9, len(ids))
    assert np.allclose(attention.weights.sum(axis=2), 1, atol=1e-4)
    assert attention.weights[:, :, ids.index(engine.vocabulary.encode("4")[0])].max() > 0.5


def test_a_probe_makes_way_and_leaves_the_chat_s_cache_alone(engine):
    question = TurnRequest(ASKED, Settings(**SHORT))
    dry_run(engine, TurnRequest(chat("Hello"), Settings(**SHORT)))
    case = Case("4821", ASKED, build_prompt(engine, question), question.settings)
    before, probe = engine.save(), ScoreCut(case, STEM, question)
    engine.probe_engine().keep(0)
    *_, calm = run_probe(ProbeCache(engine), probe)
    engine.probe_engine().keep(0)
    asked, made_way = iter(range(10**9)), []
    cache = ProbeCache(
        engine,
        lambda: next(asked) in (50, 2000),
        lambda: made_way.append(len(engine.probe_engine().cached_ids)),
    )
    *_, hurried = run_probe(cache, probe)
    assert made_way[:3] == [0, 0, 0]  # the first chunk was given up, and read again
    assert hurried.score == calm.score and hurried.call.reply == calm.call.reply
    assert engine.save() == before


def test_a_changed_prompt_borrows_the_chat_s_cache_up_to_the_change(engine):
    history = chat(*RAIN, *TEA, *RAIN, *TOLD, "What is the door code number?")
    call, own = dry_run(engine, TurnRequest(history, Settings(**SHORT))), engine.probe_engine()
    case = Case("4821", history, call.prompt, call.settings)
    unchanged = sum(part.tokens for _, part in call.prompt.stack[:7])

    def borrowing_and_not(probe):
        own.keep(0)
        held = []
        [found] = run_probe(ProbeCache(engine, bool, lambda: held.append(own.cells)), probe)
        assert held[1] >= unchanged > 64  # when its first read begins
        own.keep(0)
        return found, *investigate(own, probe)

    stem, same = borrowing_and_not(FindStem(case, ("No idea.",)))
    assert stem == same
    untold, same = borrowing_and_not(ScoreUntold(case, STEM))
    assert untold.score.p == pytest.approx(same.score.p, rel=0.1)


def test_an_interrupted_read_changes_nothing(engine):
    probe_engine = engine.probe_engine()
    probe_engine.interrupt = lambda: False
    reach(probe_engine, [1, 2, 3])
    probe_engine.interrupt = lambda: True
    with pytest.raises(Interrupted):
        probe_engine.read([4, 5])
    probe_engine.interrupt = lambda: False
    assert (probe_engine.cached_ids, probe_engine.cells) == ([1, 2, 3], 3)


def test_a_saved_cache_gives_the_same_odds_in_another(engine):
    ids = engine.vocabulary.encode("One, two, three, four,")
    reach(engine, ids[:-1])
    probe_engine = engine.probe_engine()
    probe_engine.interrupt = lambda: False
    assert probe_engine.restore(engine.save())
    assert np.array_equal(probe_engine.read(ids[-1:]), engine.read(ids[-1:]))


def test_a_number_written_another_way_is_recalled(engine):
    found = verdict(engine, chat("The door code is 4821.", "OK.", ASKED[-1].text), "4,821")
    assert found.outcome == "recalled"


@pytest.mark.parametrize(
    ("later", "how", "outcome"),
    [
        ("Sorry, the door code is 7305.", {}, "superseded"),
        ("The door code is 7305.", {"marks": {2: "left_out"}}, "superseded"),
        ("My locker code is 7305.", {"marks": {2: "left_out"}}, "recalled"),
        ("Tom's locker code is 7305.", {"marks": {2: "left_out"}}, "recalled"),
    ],
)
def test_a_corrected_fact_is_superseded_whatever_the_reply_says(engine, later, how, outcome):
    assert verdict(engine, chat(*TOLD, later, "OK.", ASKED[-1].text), **how).outcome == outcome


def test_an_instruction_that_is_obeyed_but_never_spelt_out_is_unclear(engine):
    history = chat("Always answer in French.", "OK.", "What is the capital of Italy?")
    request = TurnRequest(history, Settings(**SHORT))

    def outcome(reply, literal=False):
        call = dry_run(engine, replace(request, start=reply))
        call = replace(call, steps=tuple(replace(step, forced=False) for step in call.steps))
        probe = FindVerdict(history, call, (), "French", Stem("French", ""), literal)
        return list(find_verdict(engine, probe))[-1].outcome

    assert outcome("La capitale de l'Italie est Rome.") == "unclear"
    assert outcome("La capitale de l'Italie est Rome.", literal=True) == "present_unused"


def test_a_stem_is_always_the_model_s_own_words(engine):
    history = chat("hey, im Omar", "Hello!", "Why does it rain?")
    call = dry_run(engine, TurnRequest(history, Settings(**SHORT)))
    case = Case("Omar", history, call.prompt, call.settings)
    assert "Hey" not in stem_for(engine, case, ["No."]).text
    assert stem_for(engine, case, ["No.", "You are Omar."]) == Stem("Omar", "You are", "answer")
    assert stem_for(engine, case, ["Omar"]) == Stem("Omar", "", "answer")
    assert stem_for(engine, replace(case, literal=True), ["Omar"]).source == "told"
    assert stem_for(engine, replace(case, fact="Ann"), ["It is Alex."]) == Stem(
        "Ann", "It is", "answer"
    )


def test_scoring_in_batches_agrees_with_reading_token_by_token(engine):
    ids = engine.vocabulary.encode(" ".join([*RAIN, *TEA, *TOLD, *RAIN, *TEA]))
    before, rest = ids[:4], ids[4 : MOST_SCORED + 10]
    assert len(rest) > MOST_SCORED + 1
    batched = [token.p for token in probabilities_along(engine, before, rest)]
    for at in (0, 1, MOST_SCORED, len(rest) - 1):
        (alone,) = probabilities_along(engine, [*before, *rest[:at]], rest[at : at + 1])
        assert math.log(batched[at]) == pytest.approx(math.log(alone.p), abs=0.3)
