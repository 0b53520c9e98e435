import csv
import io
import pickle
from dataclasses import replace

import pytest

from tests.engine.chats import chat
from tests.fakes import FakeEngine
from willviz.core.calls import Call, Choice, Step
from willviz.core.errors import Refusal
from willviz.core.prompt.fitter import TooLong
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.experiments import length, middle, repeats, wipe
from willviz.experiments.experiment import Subject, sample, small_talk
from willviz.experiments.policies import Policies
from willviz.exports.table import rows_to_csv
from willviz.storage.notes import store as notes
from willviz.why.facts import mentions

SUBJECT = replace(sample().under(max_tokens=16, budget=4000), stem="You are")
SHORT = Subject(TurnRequest(tuple(chat("user:Say hello")), Settings(max_tokens=8)))


def conduct(experiment, engine=None):
    """Every experiment and result crosses between processes, and has words at every stage."""
    experiment = pickle.loads(pickle.dumps(experiment))
    results = list(experiment.run(engine or FakeEngine(experiment.context), lambda _: None))
    assert pickle.loads(pickle.dumps(results)) == results
    assert 0 < len(results) <= experiment.trials
    return results, [experiment.finding(results[:n]) for n in range(len(results) + 1)][-1]


def test_each_policy_answers_the_same_question():
    results, finding = conduct(Policies(SUBJECT.under(budget=900, reserve=16)))
    oldest, kept_first, summary, recall, stop = results
    assert (oldest.reply, oldest.sent, oldest.recalled) == ("No idea.", False, False)
    for result in (kept_first, summary, recall):
        assert result.reply == "You are Priya." and result.sent and result.recalled
        assert result.p > 100 * oldest.p and result.tokens <= 900 - 16 and result.dropped
    assert summary.calls > 1 and summary.tokens_read > summary.tokens
    assert (stop.p, stop.calls) == (None, 0) and "window is full" in stop.refusal
    assert "in 3 of 4 prompts, and in 3 of the answers" in finding


def test_policies_say_when_there_was_nothing_to_drop():
    results, finding = conduct(Policies(SUBJECT))
    assert len({(result.p, result.reply, result.tokens) for result in results}) == 1
    assert "no policy had anything to do" in finding


def test_a_policy_that_cannot_answer_leaves_the_others_to():
    results, _ = conduct(Policies(SUBJECT.under(budget=180, reserve=8)))
    assert [result.policy for result in results if result.refusal] == ["summary", "stop"]
    assert "too small to write a summary" in results[2].refusal


def test_one_stem_is_found_for_every_policy():
    results, _ = conduct(Policies(replace(SUBJECT, stem=None).under(budget=900)))
    assert {result.stem for result in results} == {"You are"}


@pytest.mark.parametrize(
    ("experiment", "error", "cause"),
    [
        (Policies(replace(SUBJECT, fact=" ")), Refusal, "empty"),
        (Policies(SUBJECT.under(budget=40)), TooLong, "doesn't fit"),
        (middle.Middle(300), Refusal, "too few"),
        (middle.Middle(9000), Refusal, "can hold 8,192"),
        (length.Length(9000), Refusal, "can hold 8,192"),
        (wipe.Wiping(SUBJECT.under(budget=9000)), Refusal, "can hold 8,192"),
    ],
)
def test_what_cannot_be_measured_is_refused(experiment, error, cause):
    with pytest.raises(error, match=cause):
        conduct(experiment)


def test_no_trial_runs_a_tool():
    call = '<tool_call>{"name": "remember", "arguments": {"note": "Likes tea."}}</tool_call>'
    question = TurnRequest(tuple(chat(f"user:Say {call}")), Settings(4000, tools=True))
    results, _ = conduct(repeats.Repeats(Subject(question), 1))
    assert results[0].reply == call
    assert notes.load() == ()


def test_every_fact_is_told_at_five_depths_and_never():
    results, _ = conduct(middle.Middle(2000, 3))
    assert len(results) == 18
    for fact in middle.FACTS[:3]:
        own = sorted((r.depth, r) for r in results if r.fact == fact.about and r.depth is not None)
        positions = [result.position for _, result in own]
        assert positions == sorted(set(positions)) and len(positions) == 5
        assert len({result.tokens for _, result in own}) == 1
        assert positions[0] < 30 and 1600 < positions[-1] < own[0][1].tokens <= 2000


def test_the_small_talk_gives_no_fact_away():
    talk = " ".join(block.text for block in small_talk(100))
    assert not [fact for fact in middle.FACTS if mentions(talk, fact.text)]


@pytest.mark.parametrize(
    ("means", "scatter", "says"),
    [
        ((0.8, 0.5, 0.2, 0.5, 0.8), 0.05, "A U:"),
        ((0.6, 0.55, 0.5, 0.55, 0.6), 0.2, "No clear U"),
        ((0.2, 0.3, 0.4, 0.5, 0.6), 0.01, "No U here"),
    ],
)
def test_a_u_is_claimed_only_if_it_is_there(means, scatter, says):
    results = [
        middle.Placement(str(sign), depth, mean + sign * scatter, 0, 0)
        for depth, mean in zip((*middle.DEPTHS, None), (*means, 0.3), strict=True)
        for sign in (-1, 1)
    ]
    assert middle.Middle(facts=2).finding(results).startswith(says)
    assert middle.spread(results, 0.0) == pytest.approx((means[0], scatter))


def test_each_length_is_timed_with_the_cache_off_and_on(monkeypatch):
    engine = FakeEngine()
    monkeypatch.setattr(
        length, "perf_counter", lambda: len(engine.cached_ids) + len(engine.cached_ids) ** 2
    )
    results, finding = conduct(length.Length(1000, 2), engine)
    assert [result.tokens for result in results] == [*range(64, 1000, 64)] * 2
    last = results[-1]
    assert last.seconds_cache_off == 960 + 960**2
    assert last.seconds_cache_on == last.seconds_cache_off - (896 + 896**2)
    assert last.cache_bytes == 960 * engine.info.shape.bytes_per_token
    assert length.fitted(results) == pytest.approx((1, 1))
    assert "At 960 tokens" in finding


def test_the_fit_has_no_negative_part_and_ignores_one_slow_round():
    def readings(seconds, slow=1):
        return [length.TimedReading(1, n, slow * seconds(n), 0, 0) for n in range(100, 900, 100)]

    assert length.fitted(readings(lambda n: n**0.5)).quadratic == 0
    assert length.fitted(readings(lambda n: n**3)).linear == 0
    rounds = [r for slow in (1, 9, 1) for r in readings(lambda n: n / 100 + n * n / 1e5, slow)]
    assert length.fitted(rounds) == pytest.approx((0.01, 1e-5))
    assert "other work" in length.Length().finding(rounds)
    assert "other work" not in length.Length().finding(rounds[:8] * 2)


def test_wiping_reads_everything_and_shifting_only_the_question():
    results, finding = conduct(wipe.Wiping(SUBJECT, 2))
    assert [result.way for result in results] == [*wipe.NAMES] * 2
    for kept, wiped, shifted, again in (results[:4], results[4:]):
        assert (wiped.reused, wiped.computed) == (0, kept.reused + kept.computed)
        assert (wiped.reply, wiped.difference) == (kept.reply, 0)
        assert shifted.computed == kept.computed < 50 and shifted.shifted > 2000
        assert not again.shifted and again.computed == shifted.computed + shifted.shifted
    assert "The answer stayed the same" in finding and "different computation" in finding


def test_wiping_leaves_the_shift_out_where_there_is_no_turn_to_drop():
    results, finding = conduct(wipe.Wiping(SHORT, 1))
    assert [result.way for result in results] == ["kept", "wiped"]
    assert "no earlier turn" in finding


def test_wiping_says_when_the_model_cannot_shift():
    engine = FakeEngine(4000)
    engine.info = replace(engine.info, shape=None)
    assert "couldn't be shifted" in conduct(wipe.Wiping(SUBJECT, 1), engine)[1]


def test_probabilities_are_compared_until_the_replies_part():
    def call(*tops):
        choices = [tuple(Choice(id, b"", p, 0) for id, p in top.items()) for top in tops]
        return Call(None, None, None, steps=tuple(Step(top[0], top) for top in choices))

    one = call({1: 0.5, 2: 0.3}, {3: 0.4, 4: 0.1}, {7: 1.0})
    other = call({1: 0.55, 2: 0.2}, {5: 0.35, 6: 0.15}, {8: 1.0, 7: 0.0})
    assert wipe.largest_difference(one, other) == pytest.approx(0.25)
    assert wipe.largest_difference(one, one) == 0


def test_greedy_repeats_itself_and_sampling_follows_its_seeds():
    experiment = repeats.Repeats(replace(SHORT, fact="hello"), 6, 1.5)
    results, finding = conduct(experiment)
    assert repeats.tally(results, greedy=True) == [("hello", 6)]
    sampled = repeats.tally(results, greedy=False)
    assert len(sampled) > 1 and sum(count for _, count in sampled) == 6
    assert conduct(experiment)[0] == results
    assert "Greedy gave one answer in 6 trials" in finding and "in 6 of the greedy" in finding


def test_a_summary_is_written_once_for_all_the_repeats():
    told = []
    experiment = repeats.Repeats(SUBJECT.under(budget=900, policy="summary"), 2, 0.1)
    results = list(experiment.run(FakeEngine(), told.append))
    assert {result.reply for result in results} == {"You are Priya."}
    assert {words.partition(":")[0] for words in told if "umming" in words} == {"The chat"}


def test_a_spreadsheet_takes_results_as_text_or_numbers():
    rows = [{"reply": "=1+1\n@x\x1b", "p": 2e-5, "recalled": True, "seed": None}]
    text = rows_to_csv(rows)
    assert text.startswith("\ufeff")
    assert list(csv.DictReader(io.StringIO(text[1:]))) == [
        {"reply": "“=1+1\n@x␛”", "p": "2e-05", "recalled": "yes", "seed": ""}
    ]
