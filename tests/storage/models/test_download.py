"""Retries, timeouts and proxies, against servers on this machine's loopback."""

import gc
import os
import select
import socket
import socketserver
import threading

import pytest
from huggingface_hub import close_session, constants

from willviz import __version__
from willviz.core.errors import Refusal
from willviz.storage.models import install

DATA = b"GGUF" + bytes(range(256)) * 4


def get():
    return install.get("owner/repo/file.gguf", None, lambda _: None).read_bytes()


@pytest.fixture(autouse=True)
def only_the_tests_own_proxy(hub, monkeypatch):
    hub.files["file.gguf"] = DATA
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    close_session()  # it reads the proxy's address as it opens
    yield
    close_session()


@pytest.mark.parametrize("login", [None, "Bearer made-up"])
def test_the_hub_is_told_only_the_version_and_any_login(hub, monkeypatch, login):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", not login)
    assert get() == DATA and hub.callers == {(f"willviz/{__version__}", login)}


def test_a_download_that_keeps_breaking_but_gets_further_finishes(hub):
    hub.hang_up["file.gguf"] = list(range(100, 1000, 100))
    assert get() == DATA
    assert [start for _, start in hub.served] == list(range(0, 1000, 100))


def test_one_that_gets_no_further_is_given_up(hub):
    hub.hang_up["file.gguf"], hub.ranges = [100] * 99, False
    with pytest.raises(Refusal, match="no network connection"):
        get()
    assert len(hub.served) == 6


def test_a_busy_server_is_waited_for(hub, waits):
    hub.busy = [(503,), (502,), (429, {"Retry-After": 7}), (429, {"Retry-After": 9999})]
    assert get() == DATA
    assert waits == [1, 2, 7, 60]


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (401, 1), (503, 6)])
def test_only_a_fault_that_may_pass_is_tried_again(hub, status, tries):
    hub.status = status
    with pytest.raises(Refusal, match=f"HTTP {status}"):
        get()
    assert hub.asked == tries


def test_a_silent_server_times_out_and_is_tried_again(monkeypatch, waits):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "set")
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        with pytest.raises(Refusal, match="timed out"):
            get()
    assert len(waits) == 5


class Socks(socketserver.BaseRequestHandler):
    """Relays every connection to the test's hub."""

    def handle(self):
        client = self.request
        client.recv(64)
        client.sendall(self.server.greeting)
        if not client.recv(512):
            return
        self.server.relayed += 1
        with socket.create_connection(self.server.hub) as hub:
            client.sendall(b"\5\0\0\1" + bytes(6))
            while data := (ready := select.select([client, hub], [], [])[0][0]).recv(65536):
                (hub if ready is client else client).sendall(data)


@pytest.fixture
def proxy(hub, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.hub, server.relayed, server.greeting = hub.server_address, 0, b"\5\0"
        server.daemon_threads = True
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_socks_proxy_carries_the_download(proxy):
    assert get() == DATA
    assert proxy.relayed


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # httpcore2 leaves that socket open
@pytest.mark.parametrize("greeting", [b"\5\xff", b"HTTP/1.1 400 Bad Request"])
def test_a_proxy_that_refuses_or_is_something_else(proxy, greeting):
    proxy.greeting = greeting
    with pytest.raises(Refusal, match="the proxy failed"):
        get()
    gc.collect()


@pytest.mark.parametrize("form", ["socks://ann:secret@{}", "socks4://{}", "http://{}x"])
def test_a_proxys_address_that_cannot_be_used(proxy, monkeypatch, form):
    monkeypatch.setenv("ALL_PROXY", form.format(f"127.0.0.1:{proxy.server_address[1]}"))
    with pytest.raises(Refusal, match=r"ALL_PROXY must be .*socks5://") as refusal:
        get()
    assert "secret" not in str(refusal.value)
