"""Budgets past the model's context window are arithmetic, and asking is bound by the model."""

import random

import pytest

from tests.fakes import FakeEngine
from willviz.app.actions.conversation import Send, Type
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import OpenDocument, TryBudget, UseModel, as_it_was
from willviz.app.actions.why import Watch
from willviz.app.why.curve import curve_at
from willviz.app.why.fact_positions import positions
from willviz.core.blocks import Block, exchange_starts
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.prompt.breakdown import breakdown
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.settings import Settings


def imported(turns):
    """The fake model spends about 220 tokens on each turn, and holds 8,192."""
    said = [(role, f"{n:<90}.") for n in range(turns) for role in ("user", "assistant")]
    return Document(Chat().extend(Block(role, text, "imported") for role, text in said))


def opened(rig, turns):
    return rig.do(OpenDocument(as_it_was(imported(turns))))


@pytest.mark.parametrize(
    ("turns", "budget", "cache"), [(2, 2048, 2048), (20, 5376, 5376), (200, 131_072, 2048)]
)
def test_an_import_opens_whole(rig, turns, budget, cache):
    state = opened(rig, turns).state
    assert (state.settings.budget, state.engine.setup.context) == (budget, cache)
    assert (rig.display.dropped, state.notice) == ([], None)


def test_a_what_if_restarts_nothing_and_outlasts_another_model(rig):
    starts = opened(rig, 200).starts
    assert rig.do(TryBudget(32_768)).display.dropped
    assert not rig.do(TryBudget(1_000_000)).display.dropped
    assert (rig.starts, rig.asked) == (starts, 0)
    assert rig.do(UseModel("Other")).state.settings.budget == 1_000_000


def test_a_prompt_that_fits_the_cache_is_asked_at_once(rig):
    rig.do(TryBudget(1_000_000)).say("Hi")
    assert rig.display.call.settings.budget == rig.state.engine.context == 2048
    assert rig.display.settings.budget == 1_000_000


def test_the_cache_grows_when_the_model_can_hold_the_prompt(rig):
    rig.do(OpenDocument(imported(15)), TryBudget(1_000_000), Drag(3000), Release())
    assert (rig.state.pending, rig.state.notice.offer[0]) == (None, "Ask it")
    rig.do(TryBudget(1_000_000)).say("Hi")
    assert 2048 < rig.display.call.prompt.tokens < rig.state.engine.context <= 8192
    assert (rig.display.dropped, rig.state.ceiling) == ([], 1_000_000)


def test_past_the_models_context_it_offers_to_ask_with_what_fits(rig):
    notice = opened(rig, 200).do(Type("Hi"), Send()).state.notice
    assert (rig.state.pending, rig.state.draft) == (None, "Hi")
    assert "holds at most 8,192 tokens" in notice.text
    rig.do(notice.offer[1]).run()
    assert "Asked with what fits in 8,192 tokens" in rig.state.notice.text
    assert 7800 < rig.display.call.prompt.tokens < 8192
    assert (rig.state.draft, rig.state.ceiling) == ("", 131_072)
    assert rig.do(notice.offer[1]).state.pending is None  # the chat has moved on


def test_a_watched_fact_is_measured_only_at_budgets_that_the_cache_holds(rig):
    opened(rig, 200).do(Watch("199")).measure(3)
    assert curve_at(rig.display).spans[-1].high == rig.state.engine.context == 2048
    assert len(positions(rig.display.prompt, None, "7")) == 2  # turn 7's message and reply


@pytest.mark.parametrize("policy", ["oldest", "middle", "summary", "stop"])
@pytest.mark.parametrize("system", [None, Block("system", "Rules.")])
def test_a_long_prompt_is_sliced_to_what_laying_it_out_gives(policy, system):
    chance, tokenize = random.Random(1), FakeEngine().template.tokenize_blocks
    roles = chance.choices(["user", "assistant", "tool", "system"], [9, 9, 2, 1], k=500)
    history = [Block(role, "x" * chance.randrange(9)) for role in roles]
    marks = {chance.randrange(500): chance.choice(["pinned", "left_out"]) for _ in range(40)}
    parts = measure(tokenize, [*set(history), Block("system", "Rules.")], "")
    counts = TokenCounts(measure_frame(tokenize, "")).including(parts)
    settings, inputs = Settings(system=system, policy=policy), ExtraInputs(marks)
    quick = PromptFitter(history, settings, counts, inputs)
    plain = PromptFitter(history, settings, counts.tokenize_blocks, inputs)
    assert quick.most > 150
    for budget in range(2000, plain.needs(plain.most) + 300, 97):
        sliced, laid_out = quick.at(budget)[0], plain.at(budget)[0]
        assert sliced == laid_out
        for newest in (exchange_starts(history)[-1], 499, 400):
            assert breakdown(sliced, newest, 9, budget) == breakdown(laid_out, newest, 9, budget)
        sent = [source for source in sliced.parts if isinstance(source, int)]
        assert [source for run in sliced.runs for source in run] == sent
        assert (sliced.tokens, sliced.sources) == (laid_out.tokens, laid_out.sources)
        assert sliced.locate(budget // 2) == laid_out.locate(budget // 2)
        for source in (*range(-1, 501), *laid_out.parts):
            assert sliced.parts.get(source) == laid_out.parts.get(source)
            assert sliced.starts.get(source) == laid_out.starts.get(source)
