"""A hub on this machine's loopback, serving a tiny model in the publisher's format."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants

from tests.engine.tiny import TOKENS
from willviz.engine.template.chat_template import CHATML
from willviz.storage.models import catalog, download
from willviz.storage.models.catalog import CatalogModel, RemoteFile


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "models"))
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that a download would have waited between its tries."""
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=(seconds := []).append))
    return seconds


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.asked += 1
        hub.callers.add((self.headers["User-Agent"], self.headers["Authorization"]))
        if hub.busy:
            self.answer(*hub.busy.pop(0))
        elif hub.status or name not in hub.files:
            self.answer(hub.status or 404)
        elif "/resolve/" in self.path:
            tag = hashlib.sha256(hub.files[name]).hexdigest()
            self.answer(302, {"Location": f"/storage/{name}", "X-Linked-Etag": f'"{tag}"'})
        else:
            data = hub.damaged.get(name, hub.files[name])
            asked = self.headers.get("Range") if hub.ranges else None
            start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
            self.answer(206 if asked else 200, {"Content-Length": len(data) - start})
            if self.command == "GET":
                hub.served.append((name, start))
                self.wfile.write(data[start : (hub.hang_up.get(name) or [None]).pop(0)])

    do_HEAD = do_GET

    def answer(self, status, headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": 0} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.damaged, server.hang_up, server.served = {}, {}, {}, []
        server.status, server.ranges = None, True
        server.busy, server.asked, server.callers = [], 0, set()
        server.handle_error = lambda *_: None  # a client may hang up
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants,
            "HUGGINGFACE_CO_URL_TEMPLATE",
            address + "/{repo_id}/resolve/{revision}/{filename}",
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def safetensors():
    shapes = {"embed_tokens": (len(TOKENS), 32), "norm": (32,)}
    shapes |= {f"layers.0.{name}_layernorm": (32,) for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": (32, 32) for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": (32, 32) for name in ("gate", "up", "down")}
    header, data = {"__metadata__": {}}, b""
    for name, shape in shapes.items():
        # Each row holds its own number in 256ths, so that a test can see where it went.
        rows = np.indices(shape)[0].astype(np.float32) % 32 / 256
        bf16 = (rows.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(bf16)]
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": offsets}
        data += bf16
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


@pytest.fixture
def entry(hub, monkeypatch):
    """The catalog's only model, called "tiny"."""
    documents = {
        "config.json": {
            "model_type": "llama",
            "vocab_size": len(TOKENS),
            "max_position_embeddings": 256,
            "hidden_size": 32,
            "intermediate_size": 32,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "rope_theta": 10000.0,
            "rms_norm_eps": 1e-5,
            "bos_token_id": 257,
            "eos_token_id": 258,
        },
        "tokenizer.json": {
            "model": {"vocab": {token: i for i, token in enumerate(TOKENS)}, "merges": ["a b"]},
            "added_tokens": [{"content": token, "special": True} for token in TOKENS[257:]],
        },
        "tokenizer_config.json": {"chat_template": CHATML},
    }
    hub.files |= {name: json.dumps(value).encode() for name, value in documents.items()}
    hub.files["model.safetensors"] = safetensors()
    files = [RemoteFile(n, len(d), hashlib.sha256(d).hexdigest()) for n, d in hub.files.items()]
    tiny = CatalogModel(
        "tiny", "Tiny", "", "owner/repo", "a" * 40, "MIT", "Q8_0", 30_000, tuple(files)
    )
    monkeypatch.setattr(catalog, "entries", lambda: [tiny])
    return tiny
