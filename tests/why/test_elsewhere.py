"""Nothing is called never said while the file holds it."""

import html
import json
import random
import zipfile
from pathlib import Path

import pytest

from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat, Node
from willviz.core.conversation.document import Document
from willviz.formats import chatfile
from willviz.formats.documents import from_import, open_chat
from willviz.formats.importers import read_text
from willviz.why import elsewhere
from willviz.why.phrase import Phrase
from willviz.why.trace import trace

FIXTURES = Path(__file__).parents[1] / "formats/importers/fixtures"
SPELLINGS = {
    "plain": lambda text: text,
    "json": json.dumps,
    "nested": lambda text: json.dumps(json.dumps(json.dumps(text))),
    "php": lambda text: json.dumps(text).replace("/", "\\/"),
    "html": lambda text: json.dumps(html.escape(text)),
    "every letter": lambda text: "".join(
        json.dumps(c)[1:-1] if ord(c) > 127 else f"\\u{ord(c):04X}" for c in text
    ),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize(
    "phrase", ["Zoë", "ΣΟΦΊΑ", "密码", "🌵 bench", 'say "a/b" <c>', "C:\\new\\table", "port 8443"]
)
def test_a_phrase_is_found_however_it_is_escaped(spell, phrase):
    assert Phrase(phrase.lower()).is_in(spell("First\n" + phrase.replace(" ", "\n") + "\tlast"))


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_part_of_a_word_or_a_number_is_no_copy(spell):
    text = spell("cafés 1,500 Zoe\u0308")
    found = [Phrase(phrase).is_in(text) for phrase in ("caf", "500", "Zoe", "Zoë")]
    assert found == [False, False, False, True]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.jsonl")), ids=lambda path: path.name)
def test_text_in_any_field_of_any_record_is_found(path, tmp_path):
    chance = random.Random(0)
    for _ in range(5):
        records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        line = chance.randrange(len(records))
        records[line]["aside"] = json.dumps({"note": "The\nglücks word"})
        (planted := tmp_path / path.name).write_text("\n".join(map(json.dumps, records)))
        document = open_chat(planted).document
        found = trace(document, "the GLÜCKS word")
        assert (found.fate, found.place) == ("in_file", f"at line {line + 1} under “note”")
    assert trace(document, "glücks words").fate == "never_said"


def chats(*texts):
    return json.dumps([{"messages": [{"role": "user", "content": text}]} for text in texts])


def test_another_chat_of_a_zip_or_of_pasted_text_counts(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("conversations.json", chats("One.", "The code is 77 now."))
    found = trace(open_chat(path).document, "77")
    assert "line 1 of conversations.json under “content”: “The code is 77 now.”" in found.sentence
    pasted = from_import(read_text(chats("One.", "77"))).document
    assert [trace(pasted, phrase).fate for phrase in ("77", "role")] == ["in_file", "never_said"]


@pytest.mark.parametrize("shift", range(0, 100, 13))
def test_a_copy_across_two_pieces_is_found_and_a_longer_word_is_not(monkeypatch, shift):
    monkeypatch.setattr(elsewhere, "_PIECE", 100)
    monkeypatch.setattr(elsewhere, "_OVERLAP", 200)
    padding = "a " * 300 + " " * shift
    document = from_import(read_text(chats("One.", f"{padding}cactus benches {padding}"))).document
    fates = [trace(document, p).fate for p in ("cactus benches", "cactus bench", "actus benches")]
    assert fates == ["in_file", "never_said", "never_said"]


def test_a_file_that_has_gone_is_not_taken_to_lack_it(tmp_path):
    (path := tmp_path / "a.json").write_text(chats("One."))
    document = open_chat(path).document
    path.unlink()
    found = trace(document, "77")
    assert (found.fate, "there is no such file" in found.sentence) == ("unknown", True)


def test_a_saved_chat_keeps_no_unread_text_and_knows_that_there_was_some():
    data = chatfile.encode(open_chat(FIXTURES / "claude_code.jsonl").document)
    assert b"subagent's task" not in data
    assert b"fixtures" not in data
    saved = chatfile.decode(chatfile.encode(chatfile.decode(data, "a")), "a")
    assert trace(saved, "subagent's task").fate == "unknown"
    whole = chatfile.encode(from_import(read_text(chats("One."))).document)
    assert trace(chatfile.decode(whole, "a"), "77").fate == "never_said"


def test_another_branch_of_a_saved_chat_counts_unless_the_model_guessed_it_there():
    nodes = (Block("user", "It is 77."), Block("assistant", "88", "generated"), Block("user", "Hi"))
    document = Document(Chat(tuple(Node(-1, block) for block in nodes), 2))
    assert trace(document, "77").sentence == "“77” is on another branch."
    fates = [elsewhere.look_beyond_the_chat(document, fact).fate for fact in ("77", "88")]
    assert fates == ["in_file", "never_said"]
