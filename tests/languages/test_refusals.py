"""Refusals and remarks are in the window's language. What is stored or sent stays English."""

import json
import re
from pathlib import Path

import pytest

from tests.pseudo_language import disguised, plain_words
from willviz.chat.tools import toolbox
from willviz.core import caveats
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speaking
from willviz.core.prompt.tools import TOOLS
from willviz.engine.llama.model import load_tokenizer
from willviz.formats import attachments, chatfile, documents, importers
from willviz.storage.notes import store
from willviz.storage.writing import write_atomically
from willviz.worker import engine_build, jobs, reading
from willviz.worker.replay import recordingfile

ROOT = Path(__file__).parents[2]
IMPORTERS = ROOT / "tests" / "formats" / "importers"


def test_an_import_gives_the_same_chat_in_any_language_and_a_translated_report(pseudo):
    for path in [*IMPORTERS.glob("fixtures/*"), *IMPORTERS.glob("pasted/*")]:
        spoken = documents.open_chat(path)
        with speaking(ENGLISH):
            english = documents.open_chat(path)
            saved = chatfile.encode(english.document)
        assert chatfile.encode(spoken.document) == saved, path.name
        quoted = re.sub(r"\([^()]*\)|'[^' ]*'|\"[^\"]*\"", "", spoken.report)
        assert not [word for word in plain_words(quoted) if word.islower()], spoken.report


@pytest.mark.parametrize(
    ("read", "data"),
    [
        (documents.open_chat, None),
        (documents.open_chat, b""),
        (documents.open_chat, b"%PDF-1.4"),
        (documents.open_chat, b'{"messages": [{"role": []}]}'),
        (documents.open_chat, b'{"messages": [] ]'),
        (documents.open_chat, b"Nobody speaks here."),
        (documents.open_chat, b'{"format": "willviz-chat", "version": 99}'),
        (attachments.read, "ééé\n".encode() + b"\xff"),
        (attachments.read, b"PK\x03\x04"),
        (store.restore, b'[{"text": ""}]'),
        (recordingfile.load, b"?"),
        (lambda path: write_atomically(path / "1", b""), None),
        (lambda path: jobs.run(reading.look_inside, path), b""),  # in a child process
    ],
)
def test_a_refusal_is_translated_whole(pseudo, tmp_path, read, data):
    path = tmp_path / "1"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(Refusal) as refused:
        read(path)
    said = re.sub(r'"[^"]*"', "", str(refused.value).replace(str(path), ""))
    assert said and plain_words(said) == []


def test_a_gap_is_stored_in_english_and_shown_translated(pseudo):
    line = {"type": "user", "parentUuid": "lost", "message": {"content": "Hi"}}
    imported = importers.read_text("\n".join(json.dumps(line | {"uuid": uuid}) for uuid in "ab"))
    assert [gap.reason for gap in imported.log.gaps] == [caveats.RELINKED]
    assert imported.assumption == caveats.shown(caveats.RELINKED) == disguised(caveats.RELINKED)


def test_a_stored_caveat_keeps_its_figures_and_other_text_is_left_alone(pseudo):
    stored = caveats.SLIDING.format(tokens=4096)
    assert caveats.shown(stored) == disguised(caveats.SLIDING).format(tokens=4096)
    assert caveats.shown("My {own} words.") == "My {own} words."


def test_a_model_is_described_alike_in_any_language(pseudo, model_path):
    with load_tokenizer(model_path, "{{ '' }}") as spoken:
        with speaking(ENGLISH), load_tokenizer(model_path, "{{ '' }}") as english:
            assert spoken.info == english.info
        (warning,) = spoken.info.warnings
    assert caveats.shown(warning).startswith(disguised("The chat template is broken"))


def test_the_model_reads_a_tools_error_in_english(pseudo):
    (remember,) = (tool for tool in TOOLS if tool.name == "remember")
    assert toolbox.run((remember, " ")).text == "Error: A note can't be empty."


def test_every_stage_of_the_set_up_is_translated(pseudo):
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("packaging/bootstrap/*.py"))
    named = re.findall(r'show\("([^"]+)"', source)
    assert named and set(named) <= {stage.message for stage in engine_build.STAGES}
    progress = engine_build.BuildProgress("Checking the engine", 0.5)
    assert plain_words(str(progress)) == []
