"""A catalog model whose publisher has a GGUF of it."""

import hashlib
from dataclasses import replace

import gguf
import pytest

from tests.engine.chats import chat
from tests.engine.turns import run
from willviz.core.errors import Refusal
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.lessons.format import library
from willviz.lessons.player.answer_source import recording_of
from willviz.storage.models import catalog, install
from willviz.storage.models.catalog import PublishedGguf, RemoteFile

THEIRS = "theirs.gguf"


def get(quantize=quantize):
    return install.get("tiny", quantize, lambda progress: None)


@pytest.fixture
def converted(entry, hub, monkeypatch):
    """What is known of willviz's own file. The hub has the same weights under another name."""
    with load(path := get(), 64) as engine:
        info, reply = engine.info, run(engine, chat("user:Hi")).ids
    data = path.read_bytes().replace(b"Tiny", b"Mix1", 1) + bytes(gguf.GGUF_DEFAULT_ALIGNMENT)
    path.unlink()
    hub.files[THEIRS] = data
    hub.served.clear()
    file = RemoteFile(THEIRS, len(data), hashlib.sha256(data).hexdigest())
    published = PublishedGguf("owner/repo-GGUF", "b" * 40, file, info.fingerprint)
    monkeypatch.setattr(catalog, "entries", lambda: [replace(entry, gguf=published)])
    return info, reply


def test_it_comes_alone_needs_no_engine_and_is_the_same_model(converted, hub):
    path = get(quantize=None)
    assert hub.served == [(THEIRS, 0)] and path.read_bytes() == hub.files[THEIRS]
    with load(path, 64) as engine:
        assert (engine.info, run(engine, chat("user:Hi")).ids) == converted
    assert catalog.fingerprint(path.rename(path.with_name("own.gguf"))) != converted[0].fingerprint


@pytest.mark.parametrize("answer", [401, 403, 404, "damaged"])
def test_the_weights_are_converted_if_the_hub_will_not_give_it(converted, hub, answer):
    if answer == "damaged":
        hub.damaged[THEIRS] = hub.files[THEIRS][::-1]
    else:
        hub.busy.append((answer,))
    assert catalog.fingerprint(path := get()) == converted[0].fingerprint
    assert catalog.published_as(path) is None


def test_a_broken_connection_is_no_reason_for_the_larger_download(converted, hub):
    hub.hang_up[THEIRS] = [500] * 6
    with pytest.raises(Refusal, match="no network connection"):
        get()
    hub.served.clear()
    assert get().is_file() and hub.served == [(THEIRS, 500)]


def test_weights_that_came_before_the_engine_are_not_fetched_again(converted, hub):
    hub.busy.append((403,))
    with pytest.raises(install.NeedsQuantizer):
        get(quantize=None)
    asked = hub.asked
    assert get().is_file() and hub.asked == asked


def test_the_default_models_gguf_stands_for_the_file_that_the_lessons_were_recorded_on():
    default = catalog.find(catalog.default())
    recorded = recording_of(library.find(1)).for_role("").info
    assert (default.gguf.stands_for, default.download_size) == (recorded.fingerprint, 386_404_992)
