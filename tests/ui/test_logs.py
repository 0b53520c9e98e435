"""The panes of a log and of a long chat, in the real window."""

import gc
import json
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible

from tests.ui.driver import LEFT, all_words
from willviz.app.actions.why import ExplainFact, Watch
from willviz.app.pane_registry import PANES
from willviz.bench.agent_log import write_log

FIXTURES = Path(__file__).parents[1] / "formats/importers/fixtures"
ON_DEMAND = [spec.name for spec in PANES if spec.on_demand]


def entries(listing):
    model = listing.view.model()
    return [model.entry(row) for row in range(model.rowCount())]


def opened(launch, path):
    app = launch(file=path)
    return app.until(lambda: app.texts).idle(), app.window.board.named


def in_view(panes):
    return {name for name, pane in panes.items() if pane.isVisible()}


def search(app, pane, phrase):
    app.command("Search…").until(pane.box.hasFocus)
    app.qtbot.keyClicks(pane.box, phrase)
    app.until(lambda: (found := app.state.log_view.matches) and found.phrase == phrase)


def test_a_log_shows_its_calls_and_what_its_compaction_lost(launch):
    app, panes = opened(launch, FIXTURES / "claude_code.jsonl")
    assert in_view(panes) == {"chat", "recorded_stack", "compaction", "calls", "search"}
    calls, stack, compaction = panes["calls"], panes["recorded_stack"], panes["compaction"]
    assert calls.summary.text() == "3 calls · 1 compaction · 1 cache miss"
    assert "×" in calls.plot.sketch.words
    assert QAccessible.queryAccessibleInterface(calls.plot).valueInterface().currentValue() == 3

    app.qtbot.keyClick(calls.plot, Qt.Key.Key_Left)
    app.until(lambda: stack.summary.text() == "12,305 recorded")
    assert "98% of them from the cache. It grew by 300" in calls.plot.accessibleDescription()
    figures = (entry.figure.split()[0] for entry in entries(stack.kinds))
    assert sum(int(figure[1:].replace(",", "")) for figure in figures) == 12305
    assert "apportioned" in stack.caption.text()
    app.press(stack.every).until(lambda: "own counts" in stack.caption.text())
    assert entries(stack.list)[-1].figure == "~8"  # the fake's tokens are bytes

    app.press(calls.cost).qtbot.keyClicks(calls.prices, "3,0.3")
    app.until(lambda: "the prompts cost 0.068" in calls.bill.text())
    app.press(calls.cache).until(lambda: "from the cache" in calls.plot.sketch.words)

    (mark,) = [hit for hit in calls.plot.sketch.hits if hit.name == "compaction"]
    app.qtbot.mouseClick(calls.plot, LEFT, pos=mark.rect.center().toPoint())
    app.until(lambda: compaction.replaced.isVisible() and entries(compaction.lost))
    assert len(entries(compaction.replaced)) == 6
    assert compaction.sizes.text() == "The prompt went from 12,305 tokens to 9,005."
    assert compaction.text.toPlainText().startswith("Summary: the project is Heron")
    assert [entry.text for entry in entries(compaction.lost)][1:3] == ["Zoë", "8443"]
    assert "A paraphrase may survive" in compaction.caption.text()

    search(app, panes["search"], "port 8443")
    assert "Call 2 was the last to be sent it" in panes["search"].life.text()
    assert "“port 8443” gone" in calls.plot.sketch.words

    app.press(calls.what_if).until(panes["budget"].isVisible)
    assert not in_view(panes) & {"calls", "recorded_stack", "compaction"}
    app.press(panes["budget"].recorded).until(calls.isVisible)

    app.window.files.open(FIXTURES / "codex.jsonl")
    app.until(lambda: "encrypted, so what it kept can't be known" in all_words(compaction))
    assert (panes["search"].box.text(), compaction.lost.isVisible()) == ("", False)
    app.qtbot.keyClick(calls.plot, Qt.Key.Key_Left)
    app.until(lambda: stack.summary.text() == "5,200 recorded" and stack.every.width())
    app.press(stack.every).until(lambda: "own counts" in stack.caption.text())
    app.until(stack.largest.width).press(stack.largest)
    assert [entry.label for entry in entries(stack.list)[:2]] == ["tool call", "added"]


def test_an_ordinary_chat_gains_no_control_until_it_is_searched(app):
    panes, budget = app.window.board.named, app.window.budget
    app.say("My name is Priya.", "What is my name?")
    assert not in_view(panes) & {*ON_DEMAND}
    assert not budget.presets.isVisible() and not budget.recorded.isVisible()
    search(app, panes["search"], "priya")
    app.press(panes["search"].watch).until(panes["why"].isVisible)
    assert (app.state.why.fact, panes["search"].isVisible()) == ("Priya", False)


def test_a_long_chat_opens_whole_with_a_map_a_search_and_presets(launch, tmp_path):
    said = [
        {"role": ("user", "assistant")[n % 2], "content": f"Line {n} of <b>many</b>"}
        for n in range(300)
    ]
    (path := tmp_path / "long.json").write_text(json.dumps(said))
    app, panes = opened(launch, path)
    budget, strip = app.window.budget, panes["chat_map"].strip
    assert (app.display.dropped, app.state.engine.context) == ([], 2048)
    assert budget.caption.text().startswith("A what-if")

    app.qtbot.mouseClick(strip, LEFT, pos=QPoint(round(strip.x_of(100.5)), 15))
    app.until(lambda: app.display.turn == 50)
    assert (app.display.selected, strip.accessibleDescription()) == (100, "Turn 51 of 150")
    search(app, panes["search"], "line 28")
    assert app.state.log_view.matches.sources == (28, *range(280, 290))
    for _ in range(2):
        app.qtbot.keyClick(panes["search"].box, Qt.Key.Key_Return)
    app.until(lambda: app.display.selected == 280)

    budget.presets.menu().actions()[0].trigger()
    app.until(lambda: app.display.settings.budget == 2048)
    assert budget.caption.text().startswith("A what-if: ")
    app.qtbot.keyClick(panes["search"].box, Qt.Key.Key_Escape)
    app.until(panes["why"].isVisible)


def test_a_log_whose_reading_is_cancelled_never_arrives(app, tmp_path):
    write_log(path := tmp_path / "long.jsonl", 5_000_000)
    app.window.files.open(path)
    app.window.files.reading.cancel()
    app.window.files.open(FIXTURES / "codex.jsonl")
    app.until(lambda: app.state.log and gc.isenabled()).idle()
    assert app.state.log.app == "Codex CLI"


def test_a_long_log_is_drawn_once_it_has_been_laid_out(app, tmp_path):
    write_log(path := tmp_path / "long.jsonl", 2_000_000)
    board, calls = app.window.board, app.window.board.named["calls"]
    app.window.files.open(path)
    app.until(lambda: calls.plot.drawn and board.updatesEnabled())
    assert calls.summary.text().startswith(f"{len(app.state.log.calls)} calls")
    assert board.chat.list.words()
    app.until(lambda: "Bash results" in calls.plot.sketch.words)
    app.qtbot.mouseClick(calls.plot, LEFT, pos=QPoint(round(calls.plot.x_of(20.5)), 50))
    app.until(lambda: "It grew by" in calls.caption.text() and app.state.log_view.call)
    assert "Bash results ~" in calls.caption.text()


def test_search_and_why_look_in_the_rest_of_the_file_before_saying_never(launch):
    app, panes = opened(
        launch, Path(__file__).parents[1] / "cli/reported/codex-skill-rollback.jsonl"
    )
    search(app, panes["search"], "port 8443")
    app.until(lambda: "is in the file, at line 5" in panes["search"].life.text())
    app.press(panes["calls"].what_if).command("Search…")
    app.press(panes["search"].dismiss).say("Which port?")
    for fact, title in (("8443", "Elsewhere in the file."), ("5190", "Never said.")):
        app.window.dispatch(Watch(fact))
        app.window.dispatch(ExplainFact())
        app.until(lambda title=title: panes["why"].report.title == title)
