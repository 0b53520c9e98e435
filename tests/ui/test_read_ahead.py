"""Idle time: a prompt is read while its message is typed, and a cut before it is tried."""

import pytest

from willviz.app.actions.options import SetCacheMode, WipeCache
from willviz.core.prompt.source import OPEN
from willviz.storage import preferences
from willviz.why.findings import PreparedAnswer
from willviz.worker.protocol import Wipe


@pytest.fixture
def grown(app):
    return app.say("My name is Priya.").press(app.window.turns.grow).idle()


def typed(app, text="What is my name?"):
    app.window.composer.box.insertPlainText(text)
    return app.idle()


def test_the_known_prefix_is_read_and_the_pane_says_so(grown):
    before = grown.state.engine.cells
    typed(grown).until(lambda: grown.state.engine.ahead and grown.state.engine.last.stop)
    prompt, pane = grown.display.prompt, grown.window.cache
    assert pane.grid.cells.held == len(prompt.known_ids) > before + 256
    assert pane.caption.text().startswith(
        f"{len(prompt.known_ids) - before:,} cells were read ahead"
    )
    assert grown.display.sent_so_far[0] == 1
    call = grown.send("").idle().display.call
    question = prompt.stack[-2].part
    assert call.cache.reused == len(prompt.known_ids) and call.reply == "You are Priya."
    assert call.cache.computed == question.tokens - question.head + prompt.parts[OPEN].tokens
    assert "read ahead" not in pane.caption.text()


@pytest.mark.parametrize("action", [WipeCache(), SetCacheMode("discard"), None])
def test_nothing_is_read_ahead_for_one_who_wants_to_see_it_read(grown, action):
    if action:
        grown.window.dispatch(action)
    else:
        grown.command("Work ahead while I read or type")
    held = grown.state.engine.cells if action is None else 0
    grown.until(lambda: not grown.window.workspace.shown.session.owes(Wipe))
    assert typed(grown).send("").idle().display.call.cache.reused == held


def test_the_cut_that_drops_the_fact_is_ready_and_the_pane_gives_its_cost(grown):
    grown.say("What is my name?")
    grown.until(
        lambda: any(isinstance(f, PreparedAnswer) for f in grown.state.why.findings.values())
    )
    requests, fitter = grown.state.requests, grown.display.fitter
    grown.drag(fitter.needs(fitter.most) - 15)
    call = grown.idle().display.call
    assert (call.reply, grown.state.requests) == ("No idea.", requests)
    said = f"willviz prepared this answer early. Reading {call.cache.computed:,} tokens took"
    assert grown.window.cache.caption.text().startswith(said)


def test_turning_it_off_is_remembered(launch):
    launch().command("Work ahead while I read or type").until(
        lambda: not preferences.load().works_ahead
    )
    assert not launch().state.works_ahead
