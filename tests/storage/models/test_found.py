import json
import os

import pytest

from willviz.storage.models import catalog, found
from willviz.storage.models.found import Found, discover


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("OLLAMA_MODELS", raising=False)
    monkeypatch.setattr(found, "_OLLAMA_SERVICES", ())
    return tmp_path


def put(path, data="GGUF.."):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(data if isinstance(data, str) else json.dumps(data))
    return path


def layer(kind, digit):
    return {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digit * 64}"}


def test_willvizs_own_folder_without_the_catalog(models):
    put(catalog.entries()[0].path)
    put(models / ".making/half/half.gguf")
    mine = put(models / "mine.GGUF")
    assert discover() == [Found("mine", mine, 6, "willviz")]


def test_lm_studio_without_projectors_or_later_pieces(user):
    folder = user / ".lmstudio/models/owner/repo"
    first = put(folder / "big-00001-of-00002.gguf")
    put(folder / "big-00002-of-00002.gguf")
    put(folder / "mmproj-big-f16.gguf")
    put(folder / "downloading_small.gguf.part")
    assert discover() == [Found("big", first, 12, "LM Studio")]


def test_lm_studio_moved(user):
    put(user / ".lmstudio-home-pointer", f"{user / 'studio'}\n")
    put(user / "studio/settings.json", {"downloadsFolder": str(user / "disk")})
    paths = [put(user / "studio/models/o/r/a.gguf"), put(user / "disk/o/r/b.gguf")]
    assert [model.path for model in discover()] == paths


@pytest.mark.parametrize("place", [".ollama/models", "elsewhere"])
def test_ollama(user, monkeypatch, place):
    monkeypatch.setenv("OLLAMA_MODELS", str(user / "elsewhere"))
    blobs = [put(user / place / "blobs" / f"sha256-{digit * 64}") for digit in "123"]
    manifests = user / place / "manifests/registry"
    for tag in ("4b", "latest"):
        layers = [layer("projector", "2"), layer("model", "1")]
        put(manifests / "library/gemma" / tag, {"layers": layers})
    put(manifests / "someone/tuned/q4", {"layers": [layer("model", "3")]})
    put(manifests / "library/unfinished/latest", {"layers": [layer("model", "4")]})
    assert discover() == [
        Found("gemma:4b", blobs[0], 6, "Ollama"),
        Found("someone/tuned:q4", blobs[2], 6, "Ollama"),
    ]


@pytest.mark.parametrize(
    "junk",
    [
        "",
        "\0",
        "/\0",
        pytest.param("[" * 99_999, id="deep"),
        [1],
        {"layers": 1, "downloadsFolder": 1},
        {"layers": [1, {"digest": "../x"}], "downloadsFolder": "/\0"},
    ],
)
def test_junk_is_passed_over(user, models, junk):
    for name in ".lmstudio-home-pointer", ".lmstudio/settings.json", "models/junk.gguf":
        put(user / name, junk)
    put(user / ".ollama/models/manifests/registry/library/model/tag", junk)
    os.mkfifo(models / "pipe.gguf")
    (models / "dangling.gguf").symlink_to("nowhere")
    good = put(user / ".lmstudio/models/o/good.gguf")
    (good.parent / "loop").symlink_to(good.parent)
    assert [model.path for model in discover()] == [good]
