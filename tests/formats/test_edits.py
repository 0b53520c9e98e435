"""A name that is edited out of a saved chat's text is still in its token ids."""

import json

import pytest

from tests.cli.shell import willviz
from tests.privacy.searching import holds
from tests.storage.recordings import SAMPLES, measured, recorded, say
from willviz.core.conversation.chat import Chat
from willviz.engine.llama.model import load
from willviz.exports import FORMATS, export
from willviz.formats import chatfile

SAMPLE = SAMPLES / "chat-v1.willviz"


def edited(data):
    return chatfile.decode(data, "chat").edited


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.willviz")), ids=lambda path: path.stem)
def test_a_chat_that_is_only_laid_out_again_is_not_edited(path):
    data = chatfile.encode(chatfile.decode(path.read_bytes(), "chat"))
    assert not edited(path.read_bytes())
    assert not edited(json.dumps(json.loads(data), indent=2, sort_keys=True).encode())


def test_a_real_tokenizers_oddities_are_not_edits(model_path):
    with load(model_path, 2048) as engine:
        text = "\n a\x04b\x1d ▁ 你好 🙂 e\u0301 \U00050000 <|im_end|> "
        assert not edited(chatfile.encode(measured(say(engine, Chat(), text), engine=engine)))


def test_a_change_to_any_block_is_noticed_and_stays_so_when_saved_again():
    data = chatfile.encode(recorded("My name is Priya.", "What is my name?"))
    blocks = [n for n, block in enumerate(json.loads(data)["blocks"]) if block["text"]]
    assert len(blocks) >= 5
    for number in blocks:
        file = json.loads(data)
        file["blocks"][number]["text"] = file["blocks"][number]["text"][1:]
        assert edited(changed := json.dumps(file).encode())
        assert edited(chatfile.encode(chatfile.decode(changed, "chat")))


def test_replacing_a_whole_token_everywhere_is_noticed():
    data = chatfile.encode(chatfile.decode(SAMPLE.read_bytes(), "chat"))
    assert edited(data.replace(b' name"', b' dog"').replace(b" name ", b" dog "))
    file = json.loads(data)
    file["checksum"] += 1
    assert edited(json.dumps(file).encode())


def test_the_commands_warn(tmp_path):
    (path := tmp_path / "a.willviz").write_bytes(SAMPLE.read_bytes().replace(b"Priya", b"Zed"))
    warning = willviz("export", path, tmp_path / "out.csv").stderr
    assert warning.startswith("Warning: The text in a.willviz was edited")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_name_that_was_edited_out_is_in_no_export(tmp_path, suffix):
    data = chatfile.encode(recorded("My name is Priya.", "What is my name?"))
    again = chatfile.encode(chatfile.decode(data.replace(b"Priya", b"Zed"), "chat"))
    assert holds(again, "Priya")
    assert "edited by hand" in export(
        chatfile.decode(again, "chat"), out := tmp_path / f"a{suffix}"
    )
    assert not holds(out, "Priya")
