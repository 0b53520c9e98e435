"""An attached document: what is sent of it, and what files keep."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.app.documents import GUIDE, PARAGRAPHS
from tests.app.rig import Rig
from tests.fakes import open_fake
from willviz import exports
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.conversation import Redo, Type, Undo
from willviz.app.actions.navigation import Drag, GoToTurn
from willviz.app.actions.options import OpenDocument, SetSetting
from willviz.app.panes.budget import what_happened
from willviz.app.panes.stack_rows import StackRows
from willviz.app.services.autosave import blank_like
from willviz.core.attachment import LONGEST_PASSAGE, split
from willviz.formats import chatfile
from willviz.lessons.format import library
from willviz.lessons.maker.make import Maker
from willviz.lessons.maker.material import material_in
from willviz.lessons.rehearsal.check import Run
from willviz.worker.protocol import Setup


@pytest.fixture
def asked():
    return Rig().do(Attach(GUIDE), SendInPassages(True)).say("What is my name?")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "字" * 70, "。", "x" * 450])))
def test_passages_are_short_and_hold_every_character_once(pieces):
    text = "".join(pieces)
    passages = list(split(text))
    assert all(0 < len(passage) <= LONGEST_PASSAGE for passage in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())


def test_a_passage_ends_with_a_paragraph_or_a_sentence_and_keeps_its_heading():
    assert list(split(f"# Meals\n\n{GUIDE.text}")) == [
        f"# Meals\n\n{PARAGRAPHS[0]}",
        *PARAGRAPHS[1:],
    ]
    assert all(passage.endswith(".") for passage in split(" ".join(PARAGRAPHS * 9)))


def test_whole_it_is_sent_with_every_message_or_the_message_is_refused():
    rig = Rig().do(Attach(GUIDE)).say("Hello.", "What is my name?")
    assert GUIDE.text in rig.display.call.prompt.text and "Ada" in rig.display.call.reply
    [term] = (term for term in rig.display.breakdown.sent if term.share == "document")
    assert term.tokens - term.markers == len(GUIDE.text)
    rig.do(SetSetting("budget", 400)).say("And the lake?")
    assert f"{term.tokens} document" in rig.state.notice.text
    assert "beside the whole document" in rig.state.notice.text
    assert rig.state.draft == "And the lake?" and rig.display.too_long
    assert not rig.do(SendInPassages(True)).display.too_long


def test_in_passages_only_what_matches_is_sent_and_the_panes_say_so(asked):
    sent = asked.display.call.prompt.text
    assert [paragraph in sent for paragraph in PARAGRAPHS] == [False, True, False]
    [row] = (row for row in StackRows(asked.display) if row.role == "passage")
    assert row.label.startswith("2 of 3 · score")
    assert "gets 1 of 3" in what_happened(asked.display)[0]
    assert "No passage matches" in what_happened(asked.do(Type("Any dogs?")).display)[0]
    asked.do(Type(""), Drag(0))
    assert not any(paragraph in asked.display.prompt.text for paragraph in PARAGRAPHS)


def test_undo_takes_it_back_and_a_new_chat_has_none(asked):
    attached = asked.state.settings.attachment
    assert asked.do(Attach(None), Undo()).state.settings.attachment == attached
    assert asked.do(Redo(), GoToTurn(0)).display.settings.attachment == attached
    assert asked.state.settings.attachment is None
    assert blank_like(asked.display.settings).settings.attachment is None


def test_a_saved_chat_holds_it_once_and_goes_on_with_it(asked):
    data = chatfile.encode(asked.say("Where is the lake?").state.document)
    saved = json.loads(data)
    assert saved["version"] == 3
    assert [block["text"] for block in saved["blocks"]].count(GUIDE.text) == 1
    rig = Rig().do(OpenDocument(chatfile.decode(data, "chat"))).say("When is breakfast?")
    assert rig.state.settings.attachment == replace(GUIDE, in_passages=True)
    assert PARAGRAPHS[0] in rig.display.call.prompt.text


def test_exports_have_it_as_text_until_it_is_removed(asked, tmp_path):
    def exported(suffix):
        exports.export(asked.state.document, path := tmp_path / f"out{suffix}")
        return path.read_text("utf-8")

    assert "guide.md · sent only in passages" in exported(".md") and "<b>" not in exported(".md")
    assert json.loads(exported(".json"))["messages"][1]["content"] == GUIDE.text
    assert "My name is Ada" in exported(".html") and "porridge" not in exported(".html")
    asked.do(Attach(None))
    assert not any("porridge" in exported(suffix) for suffix in exports.FORMATS)


def test_a_lesson_made_from_the_chat_plays_with_it(asked, tmp_path):
    asked.do(SendInPassages(False)).say("Hello.").do(Attach(None)).say("Bye.")
    Maker(material_in(asked.state), open_fake).save(path := tmp_path / "made.toml", {})
    assert path.read_text("utf-8").count("porridge") == 1
    assert Run(Setup("")).lesson(library.find(path), "recorded").held
