import pytest

from tests.cli.shell import CHAT, write


@pytest.fixture
def chat(tmp_path):
    return write(tmp_path / "chat.json", CHAT)


@pytest.fixture
def model(model_path):
    return ["--model", str(model_path)]


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    (folder := tmp_path / "models").mkdir()
    monkeypatch.setenv("WILLVIZ_MODELS", str(folder))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return folder
