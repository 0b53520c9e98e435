"""The window before its engine is set up."""

import os

import psutil
import pytest

from tests.fakes import open_fake
from willviz.app.services import model_download
from willviz.storage import paths, preferences
from willviz.storage.models import catalog
from willviz.storage.models.install import InstallProgress, NeedsQuantizer
from willviz.ui.dialogs import diagnostics
from willviz.worker import engine_build


def open_once_set_up(setup):
    opened = open_fake(setup)
    engine_build.require()
    return opened


def get_weights(emit, name):
    """Like the real job for a model that has to be converted."""
    emit(InstallProgress("Downloading", 5, 10))
    if engine_build.is_due():
        raise NeedsQuantizer("It needs the engine.")
    (path := paths.models() / "smollm2-360m-q8_0.gguf").write_bytes(b"GGUF")
    return path


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    (folder := tmp_path / "models").mkdir()
    monkeypatch.setenv("WILLVIZ_MODELS", str(folder))
    monkeypatch.setattr(model_download, "get_model", get_weights)
    return folder


def compiling(app, notice):
    app.until(lambda: "Compiling llama.cpp: 40%" in notice.engine.text.text())
    assert notice.engine.bar.isVisible() and notice.engine.bar.value() == 400


def test_the_lesson_plays_while_both_come_and_then_the_window_is_live(launch, engine_order):
    app = launch(None, open_once_set_up).at("act")
    notice = app.panel.download
    compiling(app, notice)
    hint = app.window.composer.note
    assert "download the model" in hint.text() and "386 MB to 726 MB" in notice.text.text()
    app.press(notice.go).until(lambda: "once the engine is ready" in notice.text.text())
    assert hint.text().endswith("once the model is ready.")
    app.press(app.panel.go).at("see")
    assert app.view.mode == "recorded" and not app.panel.mode.isVisible()
    engine_order.end()
    app.until(app.panel.mode.isVisible).until(notice.isHidden)
    assert app.press(app.panel.leave).idle().say("Hello").texts == ["Hello", "OK."]
    assert app.window.model_banner.isHidden()


def test_a_failure_is_named_and_can_be_tried_again(launch, engine_order, models):
    (models / "smollm2-360m-q8_0.gguf").write_bytes(b"GGUF")
    engine_order.end("The disk is full.")
    app = launch(None, open_once_set_up).at("act")
    notice = app.panel.download
    app.until(lambda: "The disk is full." in notice.engine.text.text())
    assert notice.engine.go.text() == "Try again" and not notice.go.isVisible()
    app.press(app.panel.go).at("see").press(app.panel.leave)
    banner = app.window.model_banner
    app.until(lambda: app.state.engine.status == "missing" and banner.isVisible())
    assert "The disk is full." in banner.engine.text.text() and not banner.title.isVisible()
    compiling(app.press(banner.engine.go), banner)
    engine_order.end()
    assert app.until(banner.isHidden).idle().say("Hello").texts == ["Hello", "OK."]


def test_cancel_ends_the_work_and_another_process_can_finish_it(launch, engine_order):
    app = launch("Fake", open_once_set_up)
    banner = app.window.model_banner
    compiling(app, banner)
    app.press(banner.engine.cancel).until(lambda: not psutil.pid_exists(engine_order.pid))
    app.until(lambda: "paused" in banner.engine.text.text() and banner.engine.go.isVisible())
    engine_order.path.unlink()
    app.until(lambda: app.state.engine.status == "ready" and banner.isHidden())


def test_closing_leaves_nothing_running_and_the_next_start_goes_on(launch, engine_order, models):
    app = launch(None, open_once_set_up).at("act")
    compiling(app, app.panel.download)
    app.press(app.panel.download.go).window.close()
    assert not psutil.pid_exists(engine_order.pid)
    app = launch(None, open_once_set_up).at("act")
    engine_order.end()
    app.until(app.panel.download.isHidden)
    assert (models / "smollm2-360m-q8_0.gguf").exists()
    app.window.close()
    assert preferences.load().unfinished_download == ""


def test_a_download_that_was_cancelled_is_not_taken_up_again(launch, engine_order):
    app = launch(None, open_once_set_up).at("act")
    notice = app.panel.download
    app.press(notice.go).until(notice.cancel.isVisible).press(notice.cancel).window.close()
    assert not launch(None, open_once_set_up).window.downloader.running


def test_diagnostics_tell_the_publishers_file_from_the_converted_one(launch, models):
    entry = catalog.find(catalog.default())
    entry.path.write_bytes(b"GGUF")
    app = launch(entry.name).idle()
    assert "publisher" not in diagnostics.describe(app.state)
    os.truncate(entry.path, entry.gguf.file.size)
    assert "Model's file: the publisher's GGUF" in diagnostics.describe(app.state)
