"""The engine's process fails to load, dies, and is replaced."""

import shutil
import sys
import time
from pathlib import Path

import psutil
import pytest
from PySide6.QtCore import Qt

from willviz.server.config import ServerConfig
from willviz.storage.models import catalog, install
from willviz.ui.dialogs.models import ModelsDialog
from willviz.worker import protocol
from willviz.worker.engine_start import open_llama


def test_killing_the_engine_mid_reply_keeps_the_chat_and_restarts(app):
    app.say("My name is Priya.").send("slowly").until(lambda: app.display.steps)
    pid = app.window.workspace.shown.session.pid
    psutil.Process(pid).kill()
    app.until(lambda: app.state.notice)
    assert "restarted" in app.window.notice.text.text()
    assert app.texts[:3] == ["My name is Priya.", "OK.", "slowly"]
    assert app.say("What is my name?").texts[-1] == "You are Priya."
    assert app.window.workspace.shown.session.pid != pid


def test_a_gpu_that_crashes_gives_way_to_the_cpu(launch):
    assert launch("bad-gpu").idle().window.top_bar.model.accessibleName().endswith("CPU · live")
    app = launch("gpu").idle()
    assert "Metal" in app.window.top_bar.model.accessibleName()
    psutil.Process(app.window.workspace.shown.session.pid).kill()
    app.until(lambda: "CPU" in app.window.top_bar.model.accessibleName())


def test_a_model_that_crashes_the_engine_is_named_and_the_message_is_kept(launch):
    app = launch("crashes").send("Hello")
    app.until(lambda: app.window.model_banner.isVisible())
    assert "keeps crashing" in app.window.model_banner.text.text()
    assert app.window.composer.box.text() == "Hello"


@pytest.mark.parametrize(
    ("size", "cause"),
    [(None, "no such file"), (0, "empty"), (2, "not a GGUF"), (3_000_000, "truncated")],
)
def test_a_bad_model_file_gets_a_message_with_its_cause(launch, model_path, tmp_path, size, cause):
    path = tmp_path / "bad.gguf"
    if size is not None:
        with model_path.open("rb") as real:
            path.write_bytes(real.read(size))
    app = launch(str(path), open_llama)
    app.until(lambda: app.window.model_banner.isVisible())
    assert cause in app.window.model_banner.text.text()


def test_the_first_run_offers_the_model_and_a_failed_download_can_be_tried_again(
    launch, tmp_path, monkeypatch
):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    app = launch(None).at("act")
    app.press(app.panel.leave)
    note = app.window.model_banner
    app.until(note.isVisible)
    assert "SmolLM2 360M" in note.text.text()
    assert "726 MB" in note.text.text()
    assert not (tmp_path / "models").exists()
    app.press(note.go).until(lambda: note.go.text() == "Try again")
    assert "network" in note.text.text()
    app.press(note.go).until(note.cancel.isVisible).press(note.cancel)
    app.until(lambda: note.go.isVisible() and note.go.text() == "Download")
    assert not list((tmp_path / "models").glob("*.gguf"))


def test_the_model_manager_switches_remembers_and_removes(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path))
    own = tmp_path / "smollm2-135m-q8_0.gguf"
    own.write_bytes(b"GGUF")
    (tmp_path / "smollm2-360m-q8_0.gguf").write_bytes(b"GGUF")
    app = launch().idle()
    dialog = app.press(app.window.top_bar.model).dialog(ModelsDialog)
    first, entry = dialog.table.topLevelItem(0), catalog.find("smollm2-135m")
    assert [first.text(at) for at in (1, 2, 3)] == [str(entry.recall), str(entry.speed), "195 MB"]
    app.press(dialog.use).until(lambda: "smollm2-135m" in app.window.top_bar.model.accessibleName())
    app.window.close()
    app = launch(None).at("act")
    app.press(app.panel.leave).idle()
    assert app.state.engine.info.name == "smollm2-135m"
    dialog = app.command("Models…").dialog(ModelsDialog)
    assert app.press(dialog.remove).press(dialog.remove) and own.exists()
    assert app.press(dialog.yes) and not own.exists()


def test_a_failure_to_send_is_not_the_engines_death(app, monkeypatch):
    pid = app.window.workspace.shown.session.pid
    with monkeypatch.context() as patch:
        patch.setattr(protocol.Ask, "__reduce_ex__", lambda *_: 1 / 0, raising=False)
        app.send("Hello").until(lambda: app.state.notice)
    assert "stopped" not in app.state.notice.text and app.window.composer.box.text() == "Hello"
    assert app.say("").texts == ["Hello", "OK."] and app.window.workspace.shown.session.pid == pid


def test_the_model_in_use_is_unloaded_before_it_is_deleted(
    launch, model_path, tmp_path, monkeypatch
):
    monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path))
    own = Path(shutil.copy(model_path, tmp_path))
    app = launch(str(own), open_llama).idle()
    app.window.server.configure(ServerConfig(port=0))
    app.window.server.start()
    app.window.server.listener.wait_until_loaded()
    engines = [app.window.workspace.shown.session.pid, app.window.server.listener.session.pid]
    remove = install.remove

    def once_both_have_ended(name):
        deadline = time.monotonic() + 60
        while any(map(psutil.pid_exists, engines)):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return remove(name)

    if sys.platform != "win32":  # there, the system itself refuses until they have
        monkeypatch.setattr(install, "remove", once_both_have_ended)
    dialog = app.command("Models…").dialog(ModelsDialog)
    [row] = dialog.table.findItems("SmolLM2 135M", Qt.MatchFlag.MatchStartsWith)
    dialog.table.setCurrentItem(row)
    app.press(dialog.remove).press(dialog.yes)
    assert not own.exists()
    app.until(lambda: app.state.engine.status in ("missing", "failed"))


def test_a_download_can_be_cancelled_as_it_starts(app, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    app.window.downloader.get("owner/repo/file.gguf")
    app.window.downloader.cancel()
    assert not app.window.downloader.running
    assert app.say("Hello").texts == ["Hello", "OK."]
