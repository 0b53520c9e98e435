import json
import os

import gguf
import numpy as np
import pytest
from click.testing import CliRunner
from PySide6.QtWidgets import QWidget

from tests.systems import needs_links, needs_pipes
from willviz.cli.models import models as models_command
from willviz.core.errors import Refusal
from willviz.engine.llama.model import load
from willviz.storage.models import catalog, discovery
from willviz.storage.models.discovery import Found, discover
from willviz.ui.dialogs.models import ModelsDialog


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.delenv("OLLAMA_MODELS", raising=False)
    monkeypatch.setattr(discovery, "_OLLAMA_SERVICES", ())
    return tmp_path


def put(path, data="GGUF.."):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(data if isinstance(data, str) else json.dumps(data), "utf-8")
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
    good = put(user / ".lmstudio/models/o/good.gguf")
    assert [model.path for model in discover()] == [good]


@needs_pipes
@needs_links
def test_a_pipe_a_dead_link_and_a_loop_are_passed_over(user, models):
    os.mkfifo(models / "pipe.gguf")
    (models / "dangling.gguf").symlink_to("nowhere")
    good = put(user / ".lmstudio/models/o/good.gguf")
    (good.parent / "loop").symlink_to(good.parent)
    assert [model.path for model in discover()] == [good]


@needs_links
def test_ollamas_newer_manifests_win_and_prefer_the_llama_cpp_variant(user):
    store = user / ".ollama/models"
    blobs = {digit: put(store / "blobs" / f"sha256-{digit * 64}") for digit in "1234"}
    put(store / "manifests/registry.ollama.ai/library/a/tag", {"layers": [layer("model", "1")]})
    put(store / "manifests-v2/ollama.com/library/a/tag", {"layers": [layer("model", "2")]})
    listed = []
    for runner, digit, weights in ("mlx", "c", ""), ("ggml", "a", "3"), ("llamacpp", "b", "4"):
        listed.append({"digest": f"sha256:{digit * 64}", "runner": runner})
        if weights:
            put(store / "blobs" / f"sha256-{digit * 64}", {"layers": [layer("model", weights)]})
    (link := store / "manifests-v2/ollama.com/library/b/tag").parent.mkdir()
    link.symlink_to(put(store / "blobs" / f"sha256-{'d' * 64}", {"manifests": listed}))
    assert [(m.title, m.path) for m in discover()] == [("a:tag", blobs["2"]), ("b:tag", blobs["4"])]
    blobs["4"].unlink()
    assert discover()[1].path == blobs["3"]


def ollama_model(user, architecture, tensor="output_norm.weight", key="block_count"):
    store = user / ".ollama/models"
    put(store / "manifests/registry/library/model/tag", {"layers": [layer("model", "1")]})
    writer = gguf.GGUFWriter(path := put(store / "blobs" / f"sha256-{'1' * 64}"), architecture)
    writer.add_uint32(f"{architecture}.{key}", 1)
    writer.add_tensor(tensor, np.zeros(4, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (["gptoss"], "calls its architecture gptoss"),
        (["gemma4", "a.blk.0.attn_q.weight"], "vision or audio"),
        (["mistral3", "v.blk.0.attn_q.weight"], "vision or audio"),
        (["gemma3"], "a way of its own"),
        (["qwen35", "output.weight", "ssm.v_head_reordered"], "a way of its own"),
        (["lfm2"], "a way of its own"),
        (["lfm2", "token_embd_norm.weight"], ""),
        (["gemma3", "output.weight", "attention.layer_norm_rms_epsilon"], ""),
        (["qwen35"], ""),
        (["gpt-oss"], ""),
        (["llama"], ""),
    ],
)
def test_only_ollamas_own_forms_are_marked(user, form, cause):
    ollama_model(user, *form)
    [model] = discover()
    assert cause in model.problem
    assert bool(model.problem) == bool(cause)


def test_one_of_those_is_explained_in_the_lists_and_when_it_is_loaded(user, qtbot):
    path = ollama_model(user, "gptoss")
    assert "Only Ollama can load" in CliRunner().invoke(models_command, ["list"]).output
    qtbot.addWidget(parent := QWidget())
    dialog = ModelsDialog(parent, str(path), None, None, None)
    assert "Only Ollama can load" in dialog.about.text()
    assert not dialog.use.isEnabled()
    with pytest.raises(Refusal, match=r"one of Ollama's files.*gptoss.*Hugging Face"):
        load(path, 64)
