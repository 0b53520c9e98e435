"""A quantity has the same figure wherever it is shown."""

from dataclasses import replace

import pytest

from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.why import ExplainFact, Watch
from willviz.app.engine_events import ProbeFound
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.core.prompt.source import SYSTEM
from willviz.exports.handout.page import to_handout
from willviz.why.findings import Point, Score


def test_the_sum_counts_blocks_as_the_stack_does_and_always_shows_the_reserve(rig):
    rig.say("My name is Ada.", "Say " + "x" * 90, "What is my name?").do(Drag(400), Release()).run()
    display = rig.display
    terms = {term.share: term.tokens for term in display.breakdown.terms}
    assert display.dropped and terms["system"] == display.part(SYSTEM).tokens
    assert terms["reserve"] == 128 and display.breakdown.total == display.prompt.tokens + 128
    assert str(display.breakdown) in to_handout(rig.state.document)[0]


def test_a_long_reply_adds_what_it_took_beyond_the_reserve(rig):
    breakdown = rig.say("Say " + "x" * 139).display.breakdown
    assert [str(term) for term in breakdown.reply] == [
        "128 kept for the reply",
        "12 more that the reply took",
    ]


@pytest.mark.parametrize("fact", ["Ada", "~"])
def test_a_score_takes_the_replys_own_probability_where_both_measure_the_same(rig, fact):
    rig.say("My name is Ada.", "What is my name?").do(
        Watch(fact, "You are"), ExplainFact()
    ).measure()
    curve = curve_at(rig.display)
    own = curve.here
    rounded_otherwise = Score.of(*own.quantity, (replace(t, p=t.p * 0.8) for t in own.tokens))
    rig.hear(ProbeFound(curve.here_key, Point(rounded_otherwise)))
    assert curve_at(rig.display).here == own and report_at(rig.display).bars[0].p == own.p
    step = rig.display.steps[len("You are ")]
    assert own.tokens[1].p == next(c.p for c in step.top if c.piece == fact[0].encode())
    another = replace(rounded_otherwise, stem="It is")
    assert another.agreeing_with(rig.display.call) == another
