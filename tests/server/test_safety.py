import pickle
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import openai
import psutil
import pytest

from tests.server.client import KEY, TOOLS, messages, serving, tool, wait_until
from willviz.core.errors import Refusal
from willviz.server import request_queue
from willviz.server.config import LARGEST_BODY, MOST_MESSAGES, ServerConfig
from willviz.server.listener import Listener
from willviz.worker.protocol import Setup

HI = {"messages": messages("Hi")}
JSON = {"content-type": "application/json"}


def test_it_listens_on_loopback_only(client):
    port = urlsplit(client.listener.url).port
    sockets = psutil.Process().net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN" and s.laddr.port == port] == [
        "127.0.0.1"
    ]


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "example.test"},
        {"host": "localhost.example.test:80"},
        {"origin": "https://example.test"},
        {"origin": "http://localhost.example.test"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_gets_403(client, headers):
    for method, path in [("POST", "/chat/completions"), ("GET", "/models"), ("OPTIONS", "/x")]:
        response = client.http.request(method, path, json=HI, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (403, "not_local")
        assert "access-control-allow-origin" not in response.headers
    assert not client.entries


def test_a_local_page_may_send_any_header(client):
    page = {"origin": "http://localhost:3000", "access-control-request-method": "POST"}
    asked = page | {"access-control-request-headers": "x-stainless-os"}
    headers = client.http.options("/chat/completions", headers=asked).headers
    assert headers["access-control-allow-origin"] == page["origin"]
    assert headers["access-control-allow-headers"] == "x-stainless-os"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
        (b'{"temperature": NaN}', "NaN"),
        ([], "JSON object"),
        ({}, "messages: Field required"),
        ({"messages": []}, "messages"),
        ({"messages": messages("Hi") * (MOST_MESSAGES + 1)}, str(MOST_MESSAGES)),
        ({"messages": [{"role": "pilot", "content": ""}]}, "message 1: the role 'pilot'"),
        ({"messages": [7]}, "message 1"),
        (HI | {"n": 2}, "n: "),
        (HI | {"temperature": -1}, "temperature"),
        (HI | {"max_tokens": 0}, "max_tokens"),
        (HI | {"tools": [{"type": "function"}]}, "tools.0.function"),
        (HI | {"tool_choice": "required"}, "no tools"),
        (HI | {"tools": TOOLS, "tool_choice": tool("other")}, "other"),
        (HI | {"tools": [tool("a", b={"type": "colour"})]}, "colour"),
        (HI | {"response_format": {"type": "json_schema"}}, "json_schema"),
    ],
)
def test_a_malformed_request_is_told_why(client, body, cause):
    response = client.post(content=body, headers=JSON) if type(body) is bytes else client.post(body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
    assert client.say("Hi") == "OK."


def test_other_routes_types_and_sizes_are_refused(client):
    megabytes = (b" " * 10**6 for _ in range(5))
    responses = [
        client.http.post("/embeddings", json=HI),
        client.http.get("/chat/completions"),
        client.post(content=b"{}", headers={"content-type": "text/plain"}),
        client.post(content=b" " * (LARGEST_BODY + 1), headers=JSON),
        client.post(content=megabytes, headers=JSON),
    ]
    assert [response.status_code for response in responses] == [404, 405, 415, 413, 413]
    assert all(response.json()["error"]["message"] for response in responses)


def test_a_schemas_reference_is_not_fetched(client):
    with socket.create_server(("127.0.0.1", 0)) as own:
        own.setblocking(False)
        schema = {"$ref": f"http://127.0.0.1:{own.getsockname()[1]}/schema"}
        assert client.post(HI | {"tools": [tool("a", b=schema)]}).status_code == 400
        with pytest.raises(BlockingIOError):
            own.accept()


def test_the_key_is_kept_nowhere(client, capfd):
    client.say("Hi")
    assert KEY.encode() not in pickle.dumps(client.entries)
    assert KEY not in "".join(capfd.readouterr())


def test_a_full_queue_refuses_at_once_and_models_are_still_listed(client, monkeypatch):
    monkeypatch.setattr(request_queue, "LONGEST_QUEUE", 2)
    with ThreadPoolExecutor(1) as pool:
        with client.ask("Talk slowly", stream=True):
            waiting = pool.submit(client.say, "Hi")
            wait_until(lambda: client.listener.queue.length == 2)
            assert client.post(HI).status_code == 429
            assert len(client.api.models.list().data) == 1
        assert waiting.result() == "OK."


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_stops_its_reply(client, stream):
    if stream:
        client.ask("Talk slowly", stream=True).close()
    else:
        with pytest.raises(httpx2.ReadTimeout):
            client.post({"messages": messages("Talk slowly")}, timeout=httpx2.Timeout(9, read=0.3))
    assert client.say("Hi") == "OK."
    left = client.entries[0]
    assert "connection closed" in left.problem
    assert len(left.reply.words) < 500


@pytest.mark.parametrize("stream", [False, True])
def test_an_engine_that_dies_is_an_error_and_the_next_request_works(client, stream):
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(client.streamed if stream else client.ask, "Talk slowly")
        wait_until(lambda: client.entries and client.entries[0].reply.words)
        psutil.Process(client.listener.session.pid).kill()
        with pytest.raises(openai.APIError, match="The engine stopped"):
            reply.result()
    assert client.say("Hi") == "OK."


def test_a_port_in_use(client):
    port = urlsplit(client.listener.url).port
    with pytest.raises(Refusal, match=f"port {port}: another program is using it"):
        Listener(ServerConfig(port), Setup("Fake"))
    assert client.say("Hi") == "OK."


def test_a_model_that_wont_load_and_closing_in_the_middle_of_a_reply():
    with serving("refuses") as client:
        with pytest.raises(openai.InternalServerError, match="not a GGUF"):
            client.ask("Hi")
        client.listener.queue.setup = Setup("Fake")
        stream, pid = client.ask("Talk slowly", stream=True), client.listener.session.pid
        client.listener.close()
        with pytest.raises(openai.APIError, match="has been stopped"):
            list(stream)
    assert not psutil.pid_exists(pid)
