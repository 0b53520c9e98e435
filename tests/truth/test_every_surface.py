"""On every surface, columns add up, a quantity has one figure, and each sentence holds."""

import random

import pytest

from tests.app.actions import random_actions
from tests.app.documents import with_documents
from tests.app.rig import Rig
from tests.truth import sentences
from tests.truth.surfaces import Surfaces
from willviz.app.actions.conversation import Grow
from willviz.app.actions.navigation import Drag, Release
from willviz.app.actions.options import SetCeiling, ShowDetails
from willviz.app.actions.why import Explain, ExplainFact, Watch
from willviz.app.panes import plot
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.lessons.format import library
from willviz.lessons.format.formulas import NOT_MEASURED
from willviz.lessons.player.view import claim_lines
from willviz.lessons.rehearsal.tour import tour
from willviz.storage import filler
from willviz.why.spans import spans_of

LESSONS = [lesson for lesson in library.lessons() if lesson.number]


@pytest.fixture
def surfaces(qtbot):
    return Surfaces(qtbot)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_every_step_and_cut_of_a_lesson(surfaces, lesson):
    (visits, report), overlooked = tour(lesson), sentences.SEEN["the_overlooked_turn"]
    assert report.held
    for sight in (each for visit in visits[:-1] for each in (visit.before, visit.after) if each):
        for display in sight.cuts.displays:
            surfaces.check(display)
        for view in (sight.view, *sight.views):
            said = " ".join([view.title, view.text, view.headline, view.see, *claim_lines(view)])
            assert NOT_MEASURED() not in said and not sentences.RETIRED.search(said), said
            assert not (view.headline and "✗" in said)
        step = sight.view.lesson.steps[sight.view.index]
        texts = f"{step.text} {step.see}".lower()
        assert all(term.lower()[:-1] in texts for term in step.terms)
    if lesson.name == "longer-window":
        assert sentences.SEEN["the_overlooked_turn"] > overlooked


@pytest.mark.parametrize("seed", range(5))
def test_random_chats(surfaces, seed):
    actions = random_actions if seed < 4 else with_documents
    dice, rig = random.Random(seed), Rig()
    rig.do(SetCeiling(2048 if seed % 2 else 4096))  # the fake's tools need the larger one
    for _ in range(70):
        rig.do(*actions(dice, rig.state), ShowDetails(dice.random() < 0.3))
        if not rig.run(dice.choice([0, 5, 500, 500])).state.pending:
            rig.measure(dice.choice([0, 1, 4]))
        surfaces.check(rig.display)


@pytest.mark.parametrize(
    "asking",
    [
        [Explain()],
        [Watch("Ada", "It is"), Explain()],
        [Watch("Ada"), Explain()],
        [Watch("Ada", "You are"), ExplainFact()],
    ],
    ids=["no fact", "own opening words", "found opening words", "on the fact"],
)
def test_a_verdict_and_its_curve_at_every_budget(surfaces, asking):
    rig = Rig().say("Hello.", "My name is Ada.").do(Grow(1, filler.exchanges()))
    rig.say("What is my name?")
    before, raises = sentences.SEEN["the_proof"], asking[0] != Watch("Ada", "It is")
    for span in spans_of(rig.display.fitter, rig.state.ceiling):
        rig.do(Drag(span.low), Release()).run().do(*asking)
        while rig.measure(1):
            surfaces.check(rig.display)
        report, curve = report_at(rig.display), curve_at(rig.display)
        assert report.status == "done" and report.measured == "".join(plot.heading(curve))
        assert report.bars[0].p == curve.here.p
    assert (sentences.SEEN["the_proof"] > before) == raises  # or else two points prove nothing
