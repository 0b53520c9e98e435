import pytest

from tests.app.rig import Rig
from willviz.app.actions import why
from willviz.app.actions.conversation import Regenerate, Undo
from willviz.app.actions.navigation import Drag, GoToStep, Release
from willviz.app.actions.options import SendHistory, SetReplyRoom, Switch
from willviz.app.actions.why import ExplainFact, Watch
from willviz.app.view.resolve import same_blocks
from willviz.app.why.curve import curve_at
from willviz.app.why.scheduler import attention_key, busy, next_probe
from willviz.core.prompt.source import SYSTEM
from willviz.why import probes
from willviz.why.findings import Attention, Ranking
from willviz.why.reasons import sentence


@pytest.fixture
def asked():
    return Rig().say("My name is Priya.", "One.", "Two.", "Say Priya", "Three.", "What is my name?")


def curve(rig):
    return curve_at(rig.display)


def verdict(rig):
    rig.do(ExplainFact()).measure()
    return rig.display.verdict


def test_nothing_is_measured_until_it_is_asked_for(asked):
    assert not busy(asked.state) and curve(asked) is None


@pytest.mark.parametrize("policy", ["oldest", "middle", "summary", "notes", "stop"])
def test_the_spans_are_the_distinct_prompts(asked, policy):
    asked.do(Switch("policy", policy), Watch("Priya"))
    spans, fitter = curve(asked).spans, asked.display.fitter
    assert spans[-1].high == 2048
    for span in spans:
        for budget in range(span.low, min(span.high, 700) + 1):
            prompt, refusal = fitter.at(budget)
            assert refusal is None and same_blocks(prompt, span.prompt)
    asked.measure()
    assert all(curve(asked).points) and curve(asked).untold


def test_each_cut_is_measured_once_and_the_telling_ones_first(asked):
    held = list(asked.engine.cached_ids)
    stem, here, *rest = asked.do(Watch("priya")).measure()
    spans = curve(asked).spans

    def place(probe):
        if isinstance(probe, probes.ScoreUntold):
            return "untold"
        return next(
            i for i, s in enumerate(spans) if s.low <= probe.request.settings.budget <= s.high
        )

    assert asked.state.why.fact == "Priya"
    assert isinstance(stem, probes.FindStem) and curve(asked).stem.text == "You are"
    assert here.call is asked.display.call
    assert [place(probe) for probe in rest] == [4, 2, 1, "untold", 0, 3]
    scores = [point.score.p for point in curve(asked).points]
    assert scores[-1] > 1e6 * max(*scores[:-1], curve(asked).untold.p)
    assert asked.engine.cached_ids == held
    assert asked.do(Drag(0), Release(), Drag(2048), Release()).measure() == []


def test_a_measured_cut_answers_during_the_drag_and_is_kept_on_release(asked):
    asked.do(Watch("Priya")).measure()
    before, calls, span = asked.state.chat, asked.asked, curve(asked).spans[3]
    asked.do(Drag(span.low))
    assert asked.display.call.reply == "No idea." and asked.state.chat is before
    assert curve(asked).here == curve(asked).points[3].score
    asked.do(Release()).run()
    assert asked.asked == calls and asked.state.chat.history[-1].text == "No idea."
    assert asked.display.call.settings.budget == span.low
    assert asked.display.beside.block.text == "You are Priya."
    assert asked.do(Undo()).state.chat is before


def test_a_drag_lets_the_running_probe_finish(asked):
    asked.do(Watch("Priya")).measure(2)
    running = next_probe(asked.state).key
    assert next_probe(asked.do(Drag(0)).state, running).key == running
    assert next_probe(asked.do(Release()).run().state, running).key != running


def test_pausing_leaves_only_the_prompt_in_view(asked):
    assert len(asked.do(Watch("Priya"), why.PauseCurve(True)).measure()) == 2
    assert curve(asked).here and not curve(asked).untold
    assert not busy(asked.do(why.PauseCurve(False), why.SuspendProbes(True)).state)
    assert busy(asked.do(why.SuspendProbes(False)).state)


def test_the_user_s_stem_replaces_the_found_one(asked):
    asked.do(Watch("Priya")).measure()
    found = curve(asked).here.p
    done = asked.do(Watch("Priya", "It is")).measure()
    assert {probe.stem.text for probe in done} == {"It is"} and curve(asked).here.p < found


def test_one_click_guesses_the_fact_and_gives_the_verdict(asked):
    assert (verdict(asked).outcome, asked.state.why.fact) == ("recalled", "Priya")
    assert verdict(asked).sent == curve(asked).here
    assert verdict(asked).removed is curve(asked).untold
    asked.do(Drag(0), Release()).run()
    assert asked.display.verdict_request is None
    assert (verdict(asked).outcome, verdict(asked).other_reply) == ("cut", "You are Priya.")


def test_the_same_words_for_another_reason_get_another_verdict(asked):
    assert verdict(asked.do(Drag(0), Release()).run()).outcome == "cut"
    asked.do(Drag(2048), Release(), SendHistory(False), Regenerate()).run()
    assert verdict(asked).outcome == "not_sent"


def test_a_reply_that_was_stopped_or_written_for_it_is_not_held_against_the_model(asked):
    asked.do(SetReplyRoom(128, 4), Regenerate()).run()
    assert "cut short" in sentence(verdict(asked))
    asked.do(SetReplyRoom(128, 99), Drag(0), Release()).run().do(Regenerate(start="Priya, ")).run()
    assert "was forced on the reply" in sentence(verdict(asked))


def test_a_guess_is_for_one_question_only(asked):
    asked.say("My dog is called Rex.", "What is my name?")
    assert verdict(asked).fact == "Priya"
    assert verdict(asked.say("What is my dog called?")).fact == "Rex"
    assert verdict(asked.do(Watch("Priya")).say("And my dog?")).fact == "Priya"


def test_the_curve_is_measured_again_when_its_answers_would_differ(asked):
    asked.do(Watch("Priya")).measure()
    asked.do(SetReplyRoom(128, 4), Drag(2048), Release()).run().measure()
    assert asked.do(Drag(0)).display.call.reply == "No i"


def test_history_off_is_not_a_cut():
    rig = Rig().say("My name is Priya.").do(SendHistory(False)).say("What is my name?")
    assert verdict(rig).outcome == "not_sent"


def test_with_nothing_to_guess_from_it_says_what_to_do():
    rig = Rig().say("Hello").do(ExplainFact())
    assert "Double-click" in rig.state.notice.text and not busy(rig.state)


def test_a_fact_that_is_too_long_is_refused(asked):
    assert "at most 200" in asked.do(Watch("x" * 201)).state.notice.text
    assert asked.state.why.fact == ""


def test_the_causes_of_a_reply_can_be_stopped_and_taken_up(asked):
    assert not busy(asked.do(why.RankEveryBlock(), why.StopRanking()).state)
    asked.do(why.RankEveryBlock()).measure()
    causes = asked.state.why.found(asked.display.ranking_request.key, Ranking)
    assert [loss.sources for loss in causes.losses] == [
        (8, 9),
        (6, 7),
        (4, 5),
        (2, 3),
        (0, 1),
        (SYSTEM,),
    ]
    assert causes.worst.sources == (0, 1)


def test_attention_covers_the_tokens_before_the_selected_one(asked):
    asked.do(why.ShowAttention(True))
    for step in range(12):
        asked.do(GoToStep(step)).measure()
    findings = asked.state.why.findings
    weights = findings[attention_key(asked.display)].weights
    assert weights.shape == (2, 3, asked.display.prompt.tokens + 11)
    assert sum(isinstance(each, Attention) for each in findings.values()) == 8
