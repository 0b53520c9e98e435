"""In a window of another language, clients are answered in English and Requests is translated."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.languages.on_screen import misfits, texts, untranslated
from tests.server.client import Client, messages, serving
from tests.ui.conftest import launch  # noqa: F401
from willviz.core.language import ENGLISH, speaking
from willviz.server.client_lines import client_lines
from willviz.server.config import ServerConfig

TOLD = ("My name is Priya.", "OK.", "What is my name?")
TOO_LONG = {"messages": messages("word " * 3000)}
FAULTY = (
    TOO_LONG,
    {"messages": [{"role": "wizard", "content": "Hi"}]},  # an importer refuses it
    {
        "messages": messages("Hi"),
        "response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "wizard"}}},
    },
)


def test_clients_get_the_same_errors_in_any_language(pseudo, monkeypatch):
    def errors():
        with serving() as client:
            before = [client.post(body).json()["error"] for body in FAULTY]
            client.listener.unload()  # the window starts this, and the next engine is a new one
            return before + [client.post(body).json()["error"] for body in FAULTY]

    spoken = errors()
    monkeypatch.setattr("willviz.core.language._of_process", ENGLISH)
    assert spoken == errors()


def test_the_pane_is_translated_and_fits(pseudo, launch):  # noqa: F811
    app = launch(listen=ServerConfig(0)).idle()
    app.window.resize(1280, 720)
    link, pane = app.window.server, app.window.board.named["requests"]
    own = (pane.summary, pane.stop, pane.copy, pane.follow, pane.cut, pane.budget, pane.waiting)
    with speaking(ENGLISH):
        code = client_lines(link.listener.url)
    for widget in (*own, pane.address, pane.lines):
        assert untranslated(widget, *code.values(), *list(code)[2:]) == []
    assert misfits(pane) == []

    with closing(Client(link.listener.url)) as client, ThreadPoolExecutor(1) as pool:

        def send(body):
            answer = pool.submit(client.post, body)
            app.until(lambda: answer.done() and link.log is link.listener.queue.log).idle()
            theirs = (*TOLD, "Who am I? word Generate a title for this chat", link.listener.url)
            assert untranslated(pane.tree, *theirs) == []

        send({"messages": messages(*TOLD)})
        send({"messages": messages(*TOLD[:2], "Who am I?")})
        send({"messages": messages("Generate a title for this chat")})
        send(TOO_LONG)
    assert any("2048" in text for _, text in texts(pane.tree))  # the last one was too long
