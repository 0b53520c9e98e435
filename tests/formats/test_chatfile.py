import json
import random
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import getitem

import pytest

from tests.fakes import FakeEngine
from tests.storage.recordings import NOTES, branching, crowded, imported, measured, recorded, values
from willviz import exports
from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.prompt.extras import note_block
from willviz.core.prompt.source import SUMMARY
from willviz.core.prompt.token_counts import measure
from willviz.core.prompt.tools import DESCRIPTION
from willviz.formats import chatfile, documents


@pytest.fixture(scope="module")
def data():
    return chatfile.encode(branching())


@pytest.fixture(scope="module")
def full():
    return chatfile.encode(crowded())


@pytest.mark.parametrize(
    "make",
    [branching, crowded, Document, lambda: Document(imported(2)), lambda: measured(imported(2))],
)
def test_every_value_comes_back(make):
    document = make()
    assert values(chatfile.decode(chatfile.encode(document), "x")) == values(document)


def test_branches_forced_steps_split_characters_and_models_survive(data):
    chat = chatfile.decode(data, "x").chat
    first, forced, other = (chat.nodes[node].call for node in chat.siblings(chat.head))
    assert first.reply == "é🙂"
    assert [step.chosen.piece for step in first.steps[:2]] == [b"\xc3", b"\xa9"]
    assert (forced.reply, forced.inherited) == ("è🙂", 1)
    assert [step.forced for step in forced.steps[:3]] == [False, True, False]
    assert (first.model.name, other.model.name, other.model.shape) == ("Fake", "Other", None)
    assert 1 not in other.prompt.parts


def test_tools_notes_marks_and_summaries_survive(full):
    document = chatfile.decode(full, "x")
    chat = document.chat
    called, noted, summed = (chat.nodes[node].call for node in (3, -7, -1))
    assert (called.stop, called.tool, chat.history[4].text) == ("tool_call", "calculator", "42")
    assert chat.marks == noted.prompt.mark == {0: "pinned", 9: "left_out"}
    assert [(e.author, e.created, e.source in noted.prompt.parts) for e in noted.prompt.extras] == [
        ("model", 1.7e9, True),
        ("user", 1.8e9, False),
    ]
    assert {call.cause for call in summed.before} == {"summary"}
    assert chat.summaries == {summed.prompt.covers: summed.prompt.extra[SUMMARY].block}
    assert document.token_counts.part(
        Block("assistant", chat.nodes[7].call.reply, "generated")
    ).tokens


@pytest.mark.parametrize("memory", ["off", "all"])
def test_notes_that_no_call_was_offered_are_never_saved(memory):
    document = recorded("Hi")
    note = note_block(NOTES[0])
    token_counts = document.token_counts.including(
        measure(FakeEngine().template.tokenize_blocks, [note, DESCRIPTION], "")
    )
    document = replace(
        document, token_counts=token_counts, settings=replace(document.settings, memory=memory)
    )
    parts = chatfile.decode(chatfile.encode(document), "x").token_counts.parts
    assert (DESCRIPTION in parts, note in parts) == (True, False)


def test_saving_what_was_opened_changes_nothing(data, full):
    assert chatfile.encode(chatfile.decode(full, "x")) == full
    assert chatfile.encode(chatfile.decode(data, "x")) == data


def test_a_block_is_stored_once_however_often_it_is_sent():
    assert chatfile.encode(recorded("Unmistakable", "b", "c", "d")).count(b"Unmistakable") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_rewrote_still_opens(data, tmp_path, encoding):
    path = tmp_path / "renamed.json"
    path.write_text(json.dumps(json.loads(data), indent=1, sort_keys=True), encoding)
    assert values(documents.open_chat(path).document) == values(chatfile.decode(data, "x"))


def changed(data, place, value):
    tree = json.loads(data)
    reduce(getitem, place[:-1], tree)[place[-1]] = value
    return json.dumps(tree).encode()


def refusal(tmp_path, data):
    path = tmp_path / "my chat.willviz"
    path.write_bytes(data)
    with pytest.raises(Refusal, match=r"my chat\.willviz") as refused:
        documents.open_chat(path)
    assert path.read_bytes() == data
    assert list(tmp_path.iterdir()) == [path]
    return str(refused.value)


@pytest.mark.parametrize("keep", [0, 10, 40, 1000, -5])
def test_a_truncated_file_is_refused_by_name_and_untouched(data, tmp_path, keep):
    assert "damaged" in refusal(tmp_path, data[:keep])


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (("head",), 99, "node in view"),
        (("nodes", 1, "parent"), 1, "node 1 is missing"),
        (("nodes", 0, "block"), 99, "block 99 is missing"),
        (("nodes", 2, "call", "stack"), [["system", 0]], "no open block"),
        (("nodes", 2, "call", "stack", 1, 0), 5, "future"),
        (("nodes", 2, "call", "cache", "reused"), 999, "more cache cells"),
        (("nodes", 2, "call", "steps", 0, "chosen", 1), 1.5, "steps.0.chosen"),
        (("models", 0, "pieces"), {}, "has no text"),
        (("parts", 0, "head"), 999, "more markers"),
        (("blocks", 0, "role"), "wizard", "blocks.0.role"),
        (("settings", "date"), "soon", "soon"),
    ],
)
def test_damage_is_named(data, tmp_path, place, value, cause):
    assert cause in refusal(tmp_path, changed(data, place, value))


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ((3, "call", "extras"), [], "doesn't list"),
        ((3, "call", "extras", 1, "source"), "tools", "twice"),
        ((3, "call", "extras", 0, "source"), "open", "extras.0.source"),
        ((3, "call", "marks"), [[3, "pinned"]], "future"),
        ((3, "call", "covers"), 4, "future"),
        ((3, "call", "cause"), "summary", "in place of a reply"),
        ((-7, "call", "extras", 1, "source"), "recalled:999", "future"),
        ((-7, "call", "extras", 0, "created"), 1e18, "created"),
        ((-1, "call", "before", 0, "cause"), "send", "wrote no summary"),
        ((-1, "call", "before", 0, "stack", 1, 0), 1, "future"),
    ],
)
def test_damage_to_extras_and_summaries_is_named(full, tmp_path, place, value, cause):
    assert cause in refusal(tmp_path, changed(full, ("nodes", *place), value))


def test_a_newer_file_is_refused_whatever_else_it_holds(tmp_path):
    message = refusal(tmp_path, b'{"format": "willviz-chat", "version": 4, "nodes": "new"}')
    assert "newer willviz (format version 4" in message


def places(tree, at=()):
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield (*at, key)
        # Most of a file is tokens, which are all alike.
        if (
            isinstance(child, dict | list)
            and key not in ("top", "pieces", "ids")
            and not (at[-1:] == ("steps",) and key)
        ):
            yield from places(child, (*at, key))


@pytest.mark.parametrize(("which", "rounds"), [("data", 1200), ("full", 400)])
def test_fuzzed_files_are_refused_or_else_fully_usable(request, tmp_path, which, rounds):
    data = request.getfixturevalue(which)
    dice, everywhere = random.Random(1), list(places(json.loads(data)))
    odd = [None, True, -1, 0, 1, 2, 5, 2**31, 1e999, 0.5, "", "open", "system", "\ud83d", [], {}]
    odd += ["summary", "tools", "note:7", "recalled:0", "pinned", "tool_call"]
    opened = 0
    for number in range(rounds):
        if number % 4:
            mutant = changed(data, dice.choice(everywhere), dice.choice(odd))
        else:
            at = dice.randrange(len(data))
            mutant = data[:at] + dice.randbytes(dice.randrange(3)) + data[at + dice.randrange(9) :]
        with suppress(Refusal):
            document = chatfile.decode(mutant, "x")
            opened += 1
            suffix = dice.choice([".html", *exports.FORMATS])
            exports.export(document, tmp_path / f"out{suffix}")
            assert chatfile.encode(document)
    assert 0 < opened < rounds


def test_deep_nesting_is_refused():
    with pytest.raises(Refusal, match="damaged"):
        chatfile.decode(b'{"format":"willviz-chat","version":1,"x":' + b"[" * 100_000, "x")
