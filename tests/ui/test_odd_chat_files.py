"""Saved chats that were changed by hand, and numbers far past what the window can use."""

import json
from dataclasses import replace

import pytest

from tests.storage.recordings import recorded
from willviz.app.actions.navigation import GoToTurn
from willviz.app.actions.options import SetCeiling
from willviz.formats import chatfile
from willviz.ui.dialogs.settings import SettingsDialog

MOST = 2**31 - 1


def with_numbers(value, names):
    if isinstance(value, dict):
        return {k: MOST if k in names else with_numbers(v, names) for k, v in value.items()}
    return [with_numbers(item, names) for item in value] if isinstance(value, list) else value


def look_everywhere(app):
    for turn in (0, 1):
        app.window.dispatch(GoToTurn(turn))
        app.until(lambda: app.state is app.window.workspace.state)
        assert not app.window.grab().isNull()
    SettingsDialog(app.window, app.state, lambda _: None, lambda _: None).deleteLater()


@pytest.mark.parametrize("model", ["Fake", "refuses"])
def test_the_largest_numbers_that_a_file_can_hold(launch, tmp_path, model):
    names = {"budget", "trained_context", "reserve", "max_tokens", "top_k", "temperature", "seed"}
    names |= {"layers", "heads", "head_size", "read_seconds", "write_seconds"}
    file = with_numbers(json.loads(chatfile.encode(recorded("Say one", "Say two"))), names)
    (path := tmp_path / "huge.willviz").write_text(json.dumps(file))
    app = launch(model=model, file=path)
    app.until(lambda: app.texts and app.state.engine.status in ("ready", "failed"))
    assert "lowered from 2,147,483,647 to 1,048,576 tokens" in app.state.notice.text
    assert app.state.settings.budget <= app.state.ceiling <= 2**20
    assert app.state.chat.nodes[1].call.settings.budget == MOST  # the record is left as it is
    look_everywhere(app)


def test_a_budget_is_never_lowered_in_silence(launch):
    app = launch(adjust=lambda settings: replace(settings, budget=10_000_000)).idle()
    assert "lowered from 10,000,000 to 1,048,576" in app.state.notice.text
    app.window.dispatch(SetCeiling(1_000_000))
    app.until(lambda: app.state.engine.setup.context == 1_000_000)
    held = app.until(lambda: app.state.engine.status == "ready").state.engine.context
    assert app.state.settings.budget == held == 8192
    assert f"from 1,000,000 to {held:,} tokens, the most that this model" in app.state.notice.text


def test_the_warning_about_edited_text_outlasts_the_models_loading(launch, tmp_path):
    document = recorded("My name is Priya.")
    document = replace(document, model=replace(document.model, fingerprint="another"))
    (path := tmp_path / "a.willviz").write_bytes(
        chatfile.encode(document).replace(b"Priya", b"Zed")
    )
    app = launch(file=path)
    notice = app.until(lambda: app.texts and app.state.engine.status == "ready").state.notice
    assert notice.problem
    assert "token ids still spell the old words" in notice.text
