import os

import pytest

from tests.storage.recordings import recorded, values
from tests.systems import needs_pipes
from willviz.core.errors import Refusal
from willviz.formats import documents


@pytest.fixture
def path(tmp_path):
    return tmp_path / "chat.willviz"


def test_a_saved_chat_reopens_with_its_digest(path):
    document = recorded("Hi")
    digest = documents.save(document, path)
    opened = documents.open_chat(path)
    assert (opened.digest, opened.report) == (digest, "")
    assert values(opened.document) == values(document)


def test_the_second_of_two_windows_is_refused(path):
    shared = documents.save(recorded("Hi"), path)
    documents.save(recorded("Hi", "First"), path, shared)
    theirs = path.read_bytes()
    with pytest.raises(documents.ChangedOnDisk, match=r"chat\.willviz was changed"):
        documents.save(recorded("Hi", "Second"), path, shared)
    assert path.read_bytes() == theirs


def test_without_a_digest_saving_overwrites(path):
    documents.save(recorded("Old"), path)
    documents.save(recorded("New"), path)
    assert documents.open_chat(path).document.name == "New"


def test_a_file_that_was_deleted_is_written_again(path):
    digest = documents.save(recorded("Hi"), path)
    path.unlink()
    assert documents.save(recorded("Again"), path, digest) == documents.open_chat(path).digest


def test_an_import_has_a_report_and_its_system_prompt_as_a_setting(tmp_path):
    path = tmp_path / "chat.txt"
    path.write_text("System: Be brief.\nUser: Hi\nAssistant: Hello")
    opened = documents.open_chat(path)
    assert (opened.digest, opened.guessed) == ("", True)
    assert "3 blocks" in opened.report
    assert opened.document.settings.system.text == "Be brief."
    assert [block.text for block in opened.document.chat.history] == ["Hi", "Hello"]


def test_a_saved_chat_has_no_second_chat(path):
    documents.save(recorded("Hi"), path)
    with pytest.raises(Refusal, match="no chat 2"):
        documents.open_chat(path, 2)


def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(Refusal, match="no such file"):
        documents.open_chat(tmp_path / "missing.json")
    with pytest.raises(Refusal, match="folder"):
        documents.open_chat(tmp_path)


@needs_pipes
def test_a_pipe_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Refusal, match="not an ordinary file"):
        documents.open_chat(tmp_path / "pipe")
