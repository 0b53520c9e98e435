import errno
import json
import shutil
import socket
from pathlib import Path
from types import SimpleNamespace

import gguf
import pytest
from filelock import FileLock
from huggingface_hub import constants

from tests.engine.chats import chat
from tests.engine.turns import run
from tests.systems import needs_links
from willviz.core.errors import Refusal
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage.models import catalog, install
from willviz.storage.models.convert import convert
from willviz.storage.models.discovery import discover

WEIGHTS, HUB_NAME = "model.safetensors", "owner/repo/file.gguf"


def get(name="tiny", report=lambda progress: None, quantize=quantize):
    return install.get(name, quantize, report)


def kept(models):
    return [path for path in models.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_made_model_runs_and_needs_no_network_again(entry, hub, models):
    news = []
    path = get(report=news.append)
    assert kept(models) == [path] == [catalog.locate("tiny")]
    stages = list(dict.fromkeys(progress.stage for progress in news))
    assert stages[:2] == ["Downloading", "Converting"]
    assert all(0 <= progress.done <= progress.total for progress in news)
    with load(path, 64) as engine:
        assert (engine.info.name, engine.info.quantization) == ("Tiny", "Q8_0")
        assert run(engine, chat("user:Hi")).steps
    hub.status = 500
    assert get() == path


def test_only_queries_and_keys_are_interleaved(entry):
    rows = {t.name: t.data * 256 for t in gguf.GGUFReader(get(quantize=copying)).tensors}
    assert rows["blk.0.attn_q.weight"][:4, 0].tolist() == [0, 8, 1, 9]
    assert rows["blk.0.attn_k.weight"][16:20, 0].tolist() == [16, 24, 17, 25]
    assert rows["blk.0.attn_v.weight"][:4, 0].tolist() == [0, 1, 2, 3]


def test_granite_gets_its_scales_its_split_tensors_and_its_own_template_file(hub, entry, tmp_path):
    config = json.loads(hub.files["config.json"]) | {"model_type": "granitemoehybrid"}
    config |= {"attention_multiplier": 0.25, "embedding_multiplier": 12}
    config |= {"residual_multiplier": 0.5, "logits_scaling": 4}
    tokenizer = json.loads(hub.files["tokenizer.json"])
    tokenizer["model"]["merges"] = [["a", "b"]]
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    (tmp_path / "chat_template.jinja").write_text("{{ 1 }}")
    name = "model.layers.0.shared_mlp.input_linear.weight"
    header = json.dumps({name: {"shape": [2, 2], "data_offsets": [0, 8]}}).encode()
    one_two = b"\x80\x3f" * 2 + b"\x00\x40" * 2  # a row of each, as bfloat16
    (tmp_path / "model.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header + one_two
    )
    convert(tmp_path, tmp_path / "out.gguf", "Granite", lambda share: None)
    made = gguf.GGUFReader(tmp_path / "out.gguf")
    assert {tensor.name: tensor.data.ravel().tolist() for tensor in made.tensors} == {
        "blk.0.ffn_gate.weight": [1, 1],
        "blk.0.ffn_up.weight": [2, 2],
    }
    scales = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale")
    assert [made.fields[f"granite.{key}"].contents() for key in scales] == [0.25, 12, 0.5, 4]
    assert made.fields["tokenizer.ggml.merges"].contents() == ["a b"]
    assert made.fields["tokenizer.chat_template"].contents() == "{{ 1 }}"


def test_a_small_models_attention_keeps_sixteen_bits(entry):
    kinds = {t.name: t.tensor_type.name for t in gguf.GGUFReader(get()).tensors}
    assert (kinds["blk.0.attn_v.weight"], kinds["blk.0.ffn_up.weight"]) == ("F16", "Q8_0")


def copying(source, target, quantization):
    shutil.copy(source, target)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on_where_it_ended(entry, hub, ranges):
    hub.hang_up[WEIGHTS], hub.ranges = [5000] * 6, ranges
    with pytest.raises(Refusal, match="no network connection"):
        get()
    hub.served.clear()
    assert get().is_file()
    assert hub.served == [(WEIGHTS, 5000 if ranges else 0)]


@pytest.mark.parametrize("damage", [lambda d: d[::-1], lambda d: d[:-1], lambda d: d * 99])
def test_a_damaged_download_is_thrown_away(entry, hub, damage):
    hub.damaged[WEIGHTS] = damage(hub.files[WEIGHTS])
    with pytest.raises(Refusal, match="checksum is wrong"):
        get()
    hub.damaged.clear()
    assert get().is_file()


@pytest.mark.parametrize("name", ["tiny", HUB_NAME])
@pytest.mark.parametrize(
    ("status", "cause"), [(404, "no such file"), (401, "log in"), (403, "allow"), (503, "error")]
)
def test_the_hubs_refusal_is_named(entry, hub, name, status, cause):
    hub.status = status
    with pytest.raises(Refusal, match=f"{cause}.*HTTP {status}"):
        get(name)


def test_no_network(entry, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        with pytest.raises(Refusal, match="no network connection"):
            get()


def test_a_model_is_made_in_a_folder_with_any_letters(entry, tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(folder := tmp_path / "José 张"))
    before = Path.cwd()
    assert get().parent == folder
    assert sorted(tmp_path.glob("Jos*")) == [folder]
    assert Path.cwd() == before


def test_offline_mode(entry, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(Refusal, match="HF_HUB_OFFLINE"):
        get()


def fill_disk(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))


def test_a_full_disk_is_seen_before_downloading(entry, hub, monkeypatch):
    fill_disk(monkeypatch)
    with pytest.raises(Refusal, match="disk is too full"):
        get()
    assert hub.served == []


@pytest.mark.parametrize("error", [Refusal("iostream error"), OSError(errno.ENOSPC, "No space")])
def test_a_disk_that_fills_later_is_named(entry, monkeypatch, error):
    def failing(source, target, quantization):
        fill_disk(monkeypatch)
        raise error

    with pytest.raises(Refusal, match="disk is too full"):
        get(quantize=failing)


@pytest.mark.parametrize("stage", ["Downloading", "Checking", "Converting", "Quantizing"])
def test_a_half_made_file_is_never_a_model(entry, models, stage, monkeypatch):
    monkeypatch.setattr("willviz.storage.models.download._PIECE", 1000)

    def report(progress):
        if progress.stage == stage:
            raise KeyboardInterrupt

    def halfway(source, target, quantization):
        assert stage == "Quantizing"
        target.write_bytes(b"GGUF half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        get(report=report, quantize=halfway)
    assert discover() == []
    with pytest.raises(catalog.NotDownloaded):
        catalog.locate("tiny")
    assert [get()] == kept(models)


def test_a_second_maker_is_turned_away(entry):
    def rival(source, target, quantization):
        with pytest.raises(Refusal, match="Another willviz"):
            get()
        quantize(source, target, quantization)

    assert get(quantize=rival).is_file()


def test_a_second_maker_that_waited_takes_the_firsts_model(entry, hub, monkeypatch):
    class Slow(FileLock):
        def acquire(self, **options):
            monkeypatch.setattr(install, "FileLock", FileLock)
            get()
            return super().acquire(**options)

    monkeypatch.setattr(install, "FileLock", Slow)
    assert get().is_file()
    assert len(hub.served) == len(entry.files)


@pytest.mark.parametrize(
    "name",
    [
        HUB_NAME,
        "hf.co/owner/repo/file.gguf",
        "https://huggingface.co/owner/repo/blob/main/file.gguf",
        " https://huggingface.co/owner/repo/resolve/main/file.gguf?download=true",
    ],
)
def test_a_gguf_from_the_hub(hub, name):
    hub.files["file.gguf"] = b"GGUF and the rest"
    path = get(name)
    assert path.read_bytes() == b"GGUF and the rest"
    assert catalog.locate(HUB_NAME) == path
    assert [found.title for found in discover()] == ["owner/repo/file"]
    assert (install.remove(HUB_NAME), install.remove(HUB_NAME)) == (True, False)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("owner/repo/page.gguf", "not a GGUF"),
        ("owner/repo/empty.gguf", "empty"),
        ("owner/repo/file.gguf", "checksum"),
        ("owner/repo/big-00001-of-00002.gguf", "split model"),
        ("owner/re--po/file.gguf", "no repository can have"),
        ("owner/repo/../../file.gguf", "no model called"),
        (f"owner/repo/{'a' * 300}.gguf", "no model called"),
    ],
)
def test_a_bad_hub_file_is_refused(hub, models, name, cause):
    hub.files |= {"page.gguf": b"<html>", "empty.gguf": b"", "file.gguf": b"GGUF 1"}
    hub.damaged["file.gguf"] = b"GGUF 2"
    with pytest.raises(Refusal, match=cause):
        get(name)
    assert kept(models) == []


def test_removing_clears_unfinished_work(entry, hub, models):
    hub.hang_up[WEIGHTS] = 5000
    with pytest.raises(Refusal):
        get()
    assert install.remove("tiny")
    assert kept(models) == []


@pytest.mark.parametrize("name", ["mine.gguf", "...gguf", "big-00001-of-00002.gguf"])
def test_removing_by_path_takes_only_that_model(models, name):
    for other in (name, name.replace("00001", "00002"), "other.gguf"):
        (models / other).write_bytes(b"GGUF")
    assert install.remove(str(models / name))
    assert kept(models) == [models / "other.gguf"]


def test_nothing_outside_the_folder_is_removed(models, tmp_path):
    theirs, notes = tmp_path / "theirs.gguf", models / "notes.txt"
    theirs.write_bytes(b"GGUF")
    notes.touch()
    for path in (theirs, models / "../theirs.gguf", notes, models):
        with pytest.raises(Refusal, match="left alone"):
            install.remove(str(path))
    assert theirs.exists()
    assert notes.exists()


@needs_links
def test_of_a_link_only_the_link_is_removed(models, tmp_path):
    (theirs := tmp_path / "theirs.gguf").write_bytes(b"GGUF")
    (models / "link.gguf").symlink_to(theirs)
    (models / "away").symlink_to(tmp_path)
    with pytest.raises(Refusal, match="left alone"):
        install.remove(str(models / "away/theirs.gguf"))
    assert install.remove(str(models / "link.gguf"))
    assert theirs.exists()
