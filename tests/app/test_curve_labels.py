from dataclasses import replace

import pytest

from willviz.app.actions.conversation import Grow
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.why import Watch
from willviz.app.engine_events import ProbeFound
from willviz.app.panes import plot
from willviz.app.view.hints import next_hint
from willviz.app.why.curve import curve_at
from willviz.storage import filler
from willviz.why.findings import Point


def curve_of(rig, heights):
    """The name is in the second of four earlier turns, so the two widest spans send it."""
    rig.say("Hi.", "My name is Ada.", "One.", "Two.", "What is my name?")
    rig.do(Watch("Ada", "It is"), Drag(0), Release()).run().measure()
    curve = curve_at(rig.display)
    for key, point, p in zip(curve.keys, curve.points, heights, strict=True):
        rig.hear(ProbeFound(key, Point(replace(point.score, p=p, tokens=()))))
    return curve_at(rig.display)


def test_every_level_that_differs_is_labelled_and_the_cliff_is_at_the_fact(rig):
    curve = curve_of(rig, [0.01, 0.02, 0.3, 0.95, 0.23])
    assert [level.words for level in plot.levels(curve)] == ["95%", "30%", "23%"]
    assert plot.cliff(curve).words.endswith("turn 2 is dropped")


def test_levels_that_look_alike_share_a_label_that_is_true_of_both(rig):
    curve = curve_of(rig, [0.5, 0.001, 0.02, 0.9, 0.93])
    assert [level.words for level in plot.levels(curve)] == ["90% to 93%", "up to 2.0%"]


@pytest.mark.parametrize(
    "heights",
    [[0.001, 0.005, 0.014, 0.02, 0.016], [0.9, 0.1, 0.1, 0.8, 0.8], [0.5, 0.6, 0.7, 0.8, 0.9]],
    ids=["a small fall at another turn", "a dip", "a slope"],
)
def test_no_cliff_is_marked_where_there_is_none(rig, heights):
    assert plot.cliff(curve_of(rig, heights)) is None


def test_the_next_token_pane_turns_to_the_place_where_the_curve_scores_the_fact(rig):
    rig.say("Say It is not so").do(Watch("Ada", "It is"))
    assert rig.display.call.text_at(rig.display.focus) == "It is"


@pytest.mark.parametrize(
    ("said", "asks"),
    [
        ("My name is Ada.", True),
        ("hi, my name is ada", True),
        ("I'm Italian.", False),
        ("Call me later.", False),
        ("This is Great", False),
        ("My name is not important.", False),
        ("My dog's name is Rex.", False),
    ],
)
def test_growing_suggests_asking_for_a_name_only_if_one_was_given(rig, said, asks):
    hint = next_hint(rig.say(said).do(Grow(2, filler.exchanges())).display)
    assert ("name" in hint.button + hint.text) == asks
