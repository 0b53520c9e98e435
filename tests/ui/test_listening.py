import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import openai
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QGuiApplication

from tests.server.client import TOOLS, Client
from tests.ui.driver import all_words
from willviz.app.actions.navigation import Drag, GoToTurn, Release
from willviz.app.actions.why import Explain, ExplainFact, Watch
from willviz.app.why.report import remedy_at
from willviz.app.why.scheduler import busy
from willviz.formats import documents
from willviz.server.config import ServerConfig
from willviz.why.findings import Failed, Verdict

TOLD = ("My name is Priya.", "OK.", "What is my name?")
TITLE = "### Task:\nGenerate a short title that sums up the chat history."


@pytest.fixture
def served(launch):
    """A window that listens, and `ask`, which sends it a request and waits until it is shown."""
    app = launch(listen=ServerConfig(0)).idle()
    link = app.window.server
    with ExitStack() as stack:
        app.client = stack.enter_context(closing(Client(link.listener.url, link.listener)))
        app.pool = stack.enter_context(ThreadPoolExecutor(1))
        app.pane = app.window.board.named["requests"]

        def ask(*texts, **options):
            reply = app.pool.submit(app.client.say, *texts, **options)
            app.until(lambda: reply.done() and link.log is link.listener.queue.log).idle()
            return reply.result()

        app.ask = ask
        yield app


def rows(app):
    flags = Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive
    return {item.text(0): item for item in app.pane.tree.findItems("", flags)}


def click(app, text):
    tree = app.pane.tree
    tree.scrollToItem(item := rows(app)[text])
    where = tree.visualItemRect(item).center()
    app.qtbot.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=where)


def test_the_menu_turns_it_on_and_off_and_a_port_in_use_is_a_notice(app):
    window, pane = app.window, app.window.board.named["requests"]
    item = window.menus.listening
    assert not (window.server.listener or pane.isVisible())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        window.server.configure(ServerConfig(taken.getsockname()[1]))
        item.trigger()
    assert "another program is using it" in app.state.notice.text
    assert not (item.isChecked() or pane.isVisible())

    window.server.configure(ServerConfig(0))
    item.trigger()
    url = window.server.listener.url
    assert item.isChecked() and "listening" in window.windowTitle()
    assert url in all_words(pane) and "Listening" in all_words(pane)
    app.press(pane.copy)
    for action in pane.menu.actions():
        action.trigger()
        assert url in QGuiApplication.clipboard().text()
    pane.menu.close()
    app.press(pane.stop)
    assert not (window.server.listener or item.isChecked() or pane.isVisible())
    assert window.windowTitle() == "willviz"


def test_requests_take_the_view_and_side_requests_dont(served):
    app = served.say("My own chat.")
    app.ask(TOLD[0])
    assert app.ask(*TOLD) == "You are Priya."
    app.ask(TITLE)
    assert app.texts == [*TOLD, "You are Priya."]
    assert app.display.call is app.client.entries[1].call and not app.display.recorded
    assert app.window.cache.grid.cells.use == app.display.call.cache
    app.ask("What is my name?", "You are Priya.", "Say <b>hi</b>")
    listed = list(rows(app))
    assert listed[:5] == [
        "Conversation 1 · My name is Priya.",
        "#1 · 1 message",
        "#2 · 2 added",
        "#3 · side request: title",
        "#4 · 2 added, 2 dropped",
    ]
    assert "dropped user message: My name is Priya." in listed
    assert "added user message: Say <b>hi</b>" in listed
    tree = QAccessible.queryAccessibleInterface(app.pane.tree)
    names = [tree.child(at).text(QAccessible.Text.Name) for at in range(tree.childCount())]
    assert tree.role() == QAccessible.Role.Tree and set(listed) <= set(names)

    click(app, "#3 · side request: title")
    app.until(lambda: app.texts == [TITLE, "OK."])
    app.ask("Say later")
    assert app.texts == [TITLE, "OK."] and not app.pane.follow.isChecked()
    assert app.press(app.pane.follow).idle().texts == ["Say later", "later"]


def test_a_call_appears_live_and_the_window_cant_stop_it(served):
    reply = served.pool.submit(served.client.say, "Talk slowly", max_tokens=100)
    served.until(lambda: served.state.pending and len(served.display.steps) > 2)
    assert served.display.call.stop is None
    served.command("Stop").until(lambda: served.texts[1:] == ["word " * 20])
    assert reply.result() == "word " * 20
    assert len(served.state.chat.nodes) == 2


def test_requests_that_wait_their_turn_are_counted(served):
    with ThreadPoolExecutor(2) as pool:
        replies = [pool.submit(served.client.say, "Talk slowly", max_tokens=100) for _ in range(2)]
        served.until(lambda: "1 waiting" in all_words(served.pane))
        served.until(lambda: all(reply.done() for reply in replies))
    served.until(lambda: "Listening" in all_words(served.pane))


def test_the_slider_and_why_work_on_a_call_and_it_saves_as_a_chat(served, tmp_path):
    app, path = served, tmp_path / "served.willviz"
    app.ask(*TOLD)
    app.ask(*TOLD, "You are Priya.", "Say bye")
    got = app.client.entries
    click(app, "#1 · 3 messages")
    app.until(lambda: app.texts == [*TOLD, "You are Priya."]).idle()
    app.window.dispatch(Explain())
    app.until(lambda: not busy(app.controller.state)).idle()
    assert "rests on turn 1" in all_words(app.window.board.named["why"])
    app.window.dispatch(Drag(0))
    app.window.dispatch(Release())
    assert app.idle().display.call.reply == "No idea."
    app.window.dispatch(Watch("Priya"))
    app.window.dispatch(ExplainFact())
    app.until(lambda: not busy(app.controller.state)).idle()
    assert "was dropped" in all_words(app.window.board.named["why"])
    assert app.client.entries == got and app.window.server.listener.config.budget == 2048

    app.press(app.pane.follow).idle()
    app.window.workspace.save(path, overwrite=True)
    app.until(lambda: app.window.saver.path == path)
    saved = documents.open_chat(path).document.chat
    replies = [node.call.reply for node in saved.nodes if node.call]
    assert sorted(replies) == ["No idea.", "You are Priya.", "bye"]


def test_a_turn_that_the_app_dropped_is_shown_explained_and_brought_back(served, tmp_path):
    app, system = served, {"role": "system", "content": "Be brief."}
    app.ask(system, TOLD[0])
    app.ask(system, TOLD[0], "OK.", "Say a")
    assert app.ask("Say a", "a", TOLD[2]) == "No idea."
    named = app.window.board.named
    assert (app.display.dropped, app.texts[0]) == ([0, 1], TOLD[0])
    assert "by your app" in all_words(named["stack"])
    assert "Your app stopped sending" in all_words(named["budget"])
    for actions in ([Explain()], [Watch("Priya"), ExplainFact()]):
        for action in actions:
            app.window.dispatch(action)
        app.until(lambda: not busy(app.controller.state)).idle()
        assert "Your app stopped sending turn 1 at request 3." in all_words(named["why"])

    app.window.workspace.save(path := tmp_path / "served.willviz", overwrite=True)
    app.until(lambda: app.window.saver.path == path)
    kept = documents.open_chat(path).document.findings.values()
    assert [each.outcome for each in kept if isinstance(each, Verdict)] == ["dropped_by_app"] * 2
    app.window.dispatch(remedy_at(app.display).action)
    assert app.idle().texts[-1] == "You are Priya."
    app.window.dispatch(GoToTurn(1))
    app.window.dispatch(Drag(2000))
    assert not app.idle().display.dropped


def test_a_request_that_is_turned_away_is_listed(served):
    served.client.http.get("/nothing")
    served.until(lambda: any("GET /v1/nothing with 404" in text for text in rows(served)))


def test_overflow_is_shown_refused_or_cut(served):
    app = served
    app.window.server.configure(ServerConfig(0, budget=90))
    with pytest.raises(openai.BadRequestError):
        app.ask(*TOLD)
    assert "maximum context length is 90" in app.state.notice.text
    assert "#1 · 3 messages · refused" in rows(app)
    app.press(app.pane.cut)
    assert app.ask(*TOLD) == "No idea."
    assert app.display.dropped == [0, 1]
    assert "willviz dropped 2 messages, and the app was not told" in rows(app)


def test_a_tool_call_is_explained_and_asked_again_but_never_run(served):
    app, call = served, '<tool_call>{"name": "remember", "arguments": {"note": "tea"}}</tool_call>'
    app.ask("Hello", "OK.", f"Say {call}", tools=TOOLS)
    app.window.dispatch(Explain())
    app.until(lambda: not busy(app.controller.state)).idle()
    assert app.state.why.findings
    assert not any(isinstance(found, Failed) for found in app.state.why.findings.values())
    app.command("Regenerate").idle()
    assert app.display.call is not app.client.entries[0].call
    assert (app.display.call.stop, app.texts[-1], app.state.notes) == ("tool_call", call, ())
    assert app.command("New chat").idle().state.settings.client is None
