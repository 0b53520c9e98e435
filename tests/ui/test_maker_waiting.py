"""From a chat to its lesson's page, the model measures nothing twice, and says how far it is."""

from itertools import count

import pytest

from tests.lessons import tally
from tests.ui.test_maker import name_the_file, opened, saved
from willviz.app.actions.conversation import Grow
from willviz.app.actions.why import Explain, ExplainFact, MeasureMore, PauseCurve, Watch
from willviz.app.panes import plot
from willviz.app.view.resolve import resolve
from willviz.app.why import scheduler
from willviz.app.why.curve import curve_at
from willviz.app.why.likely_cut import prepare_likely_cut
from willviz.lessons.rehearsal import check
from willviz.storage import filler
from willviz.why.spans import spans_of
from willviz.worker.protocol import Investigate

A_REPLY = 40  # tokens: more than it takes to score the name and to answer


def settled(app, *actions):
    def is_done():
        state, session = app.controller.state, app.controller.session
        return not (
            scheduler.busy(state) or prepare_likely_cut(state).probe or session.owes(Investigate)
        )

    for action in actions:
        app.window.dispatch(action)
    return app.idle().until(is_done)


@pytest.fixture
def chat(launch):
    app = launch(opener=tally.open_tallied).idle().say("My name is Priya.")
    return settled(settled(app, Grow(8, filler.exchanges())).say("What is my name?"))


def cuts(app):
    """The tokens of each prompt that the slider can make, the widest last."""
    spans = spans_of(resolve(app.controller.state).fitter, app.state.ceiling)
    return [span.prompt.tokens for span in spans]


def once_each(prompts):
    return sum(prompts) + A_REPLY * len(prompts)


def cost_of_the_page(app, path):
    before, dialog = tally.tokens(), opened(app)
    name_the_file(app.press(dialog.page), path)
    settled(app.until(lambda: not dialog.work.running))
    assert path.exists(), dialog.status.text()
    return dialog, tally.tokens() - before


@pytest.mark.parametrize("asks", [[Explain()], [Watch("Priya")], [Watch("Priya"), ExplainFact()]])
def test_what_the_window_has_measured_is_not_measured_again(chat, tmp_path, asks):
    settled(settled(chat.drag(700), *asks), MeasureMore())
    dialog, cost = cost_of_the_page(chat, tmp_path / "a.html")
    assert cost == 0 and not dialog.draft.remarks


def test_each_cut_is_asked_once_however_often_the_lesson_is_saved(chat, tmp_path):
    dialog, cost = cost_of_the_page(chat, tmp_path / "a.html")
    # The chat holds the widest, and the window has prepared the first without the name.
    assert sum(cuts(chat)[:-2]) / 2 < cost <= once_each(cuts(chat)[:-2])
    dialog.form.see.setPlainText("Another caption.")
    before = tally.tokens()
    assert saved(chat, dialog) and tally.tokens() == before
    dialog.reject()
    assert cost_of_the_page(chat, tmp_path / "b.html")[1] == 0


@pytest.mark.parametrize("paused", [False, True])
def test_the_window_and_the_maker_share_one_reading_of_the_curve(chat, tmp_path, paused):
    settled(chat, Watch("Priya"))
    curve = curve_at(settled(chat, PauseCurve(paused)).display)
    owed = [size for size, point in zip(cuts(chat), curve.points, strict=True) if not point]
    before = tally.tokens()
    cost_of_the_page(chat, tmp_path / "a.html")
    curve = curve_at(settled(chat, MeasureMore()).display)
    assert all(curve.points) and not plot.is_unfinished(curve)
    interrupted = [] if paused else [max(owed)]  # the window may be reading one when it must wait
    assert len(owed) > 3 and tally.tokens() - before <= once_each(owed + interrupted)


def test_saving_tells_a_count_and_the_time_left_and_goes_on_after_stop(chat, home, monkeypatch):
    monkeypatch.setattr(check, "perf_counter", count(step=10).__next__)
    dialog, before, prompts = opened(chat), tally.tokens(), cuts(chat)
    tally.hold_after(once_each(prompts[-4:-2]))
    chat.press(dialog.save).until(tally.is_held)
    chat.until(lambda: f"4 of {len(prompts)} budgets asked, about" in dialog.status.text())
    assert dialog.status.text().endswith(" left)…") and dialog.bar.isVisible()
    assert chat.controller.state.why.suspended
    chat.press(dialog.stop)
    assert not (
        dialog.work.running or dialog.bar.isVisible() or chat.controller.state.why.suspended
    )
    assert not list((home / "lessons").iterdir()) and "asked" not in dialog.status.text()

    tally.hold_after(10**9)
    said, say = [], dialog.status.say
    monkeypatch.setattr(dialog.status, "say", lambda *given: (said.append(given[0]), say(*given)))
    assert saved(chat, dialog)
    assert tally.tokens() - before <= once_each([*prompts[:-2], prompts[-5]])  # the one cut short
    last_count = max(at for at, text in enumerate(said) if "budgets asked" in text)
    assert said[last_count + 1].endswith("no answer yet…")
    assert said[last_count + 2] == "Checking that the recording plays…"
