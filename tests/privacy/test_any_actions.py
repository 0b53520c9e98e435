"""Whatever the user does, a secret in a note reaches nothing that is made for other people."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.app.actions import random_actions
from tests.fakes import open_fake
from tests.privacy.searching import holds
from tests.ui.conftest import app, launch  # noqa: F401
from willviz import exports
from willviz.app.actions import conversation as c
from willviz.app.actions import options as o
from willviz.app.actions import why as w
from willviz.app.actions.attachment import Attach
from willviz.app.actions.requests import interrupt
from willviz.core.attachment import Attachment
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.exports.course.export import export_course
from willviz.exports.lesson_page import export_lesson
from willviz.formats import chatfile
from willviz.lessons.format import library
from willviz.lessons.maker.make import Maker
from willviz.lessons.maker.material import material_in
from willviz.privacy.veil import for_others
from willviz.ui.figures import layouts

SECRET = "Zyxwvut"
NOTES = (Note(1, "Likes tea.", "user", 0), Note(2, f"My name is {SECRET}.", "user", 0))


def actions(dice, state, sends_notes):
    """Half are those that lead the model, or “Why?”, to the note."""
    memory = dice.choice(["off", "all", "recall"] if sends_notes else ["off"])
    aimed = [
        *[[c.Type("What is my name?"), c.Send()]] * 3,
        *[[o.Switch("memory", memory), c.Regenerate()]] * 2,
        *([action] for action in (w.Explain(), w.Explain(), w.ExplainFact())),
        [o.NotesAre(NOTES), w.Watch(SECRET)],
        [o.NotesAre(dice.choice([NOTES, NOTES, NOTES[:1]]))],
    ]
    if replies := [at for at, node in enumerate(state.chat.nodes) if node.call]:
        node = dice.choice(replies)
        aimed.append([c.Edit(node, state.chat.nodes[node].block.text + " Yes.")])
    chosen = dice.choice(aimed) if dice.random() < 0.5 else random_actions(dice, state)
    changes_memory = any(getattr(action, "name", "") == "notes" for action in chosen[1:])
    return [o.Switch("memory", memory)] if changes_memory else chosen


def outputs(rig, board, folder):
    state = interrupt(rig.state)
    for suffix in exports.FORMATS:
        exports.export(state.document, path := folder / f"out{suffix}", store=state.notes)
        yield suffix, path.read_bytes()
    staged = for_others(state.document)
    yield "stage", repr([(n.block, n.call and vars(n.call)) for n in staged.chat.nodes]).encode()
    board.show_display(rig.display)
    for pane in (*board.panes, board.attention, board.causes):
        yield pane.title, layouts.of_pane(board, pane, rig.display).svg()


def lesson_files(rig, folder):
    with suppress(Refusal):  # random actions can leave a chat that no lesson can hold
        Maker(material_in(interrupt(rig.state)), open_fake).save(folder / "made.toml", {})
        export_lesson(library.find(folder / "made.toml"), folder / "made.html")
        export_course(lambda _: None, [folder / "made.toml"], folder / "made.course.html")
    return list(folder.glob("made.*"))


@pytest.mark.parametrize("seed", range(8))
def test_a_secret_in_a_note_is_in_no_output(rig, app, tmp_path, seed):  # noqa: F811
    dice, sends_notes = random.Random(seed), seed % 2
    rig.do(o.NotesAre(NOTES), o.Switch("memory", "all" if sends_notes else "off"))
    rig.say("Hello.", "What is my name?").do(w.Explain()).measure()
    assert SECRET in repr([rig.state.chat.history, rig.state.why.fact])
    made = []
    for round in range(6):
        for name, data in outputs(rig, app.window.board, tmp_path):
            assert not holds(data, SECRET, SECRET[:4]), name
        if round in (0, 2):
            made += lesson_files(rig, tmp_path)
            assert not any(holds(path, SECRET, SECRET[:4]) for path in made)
        document = interrupt(rig.state).document
        saved, was_sent = chatfile.encode(document), NOTES[1].text in document.chat.notes
        assert holds(saved, SECRET) == was_sent
        if (asked := rig.state.why.verdict) and asked.probe:
            assert asked.key.endswith(replace(asked.probe, notes=()).key())
        reopened = replace(chatfile.decode(saved, "chat"), title="Again")
        exports.export(reopened, page := tmp_path / "again.html")
        assert not holds(page, SECRET, SECRET[:4])
        for _ in range(7):
            rig.do(*actions(dice, rig.state, sends_notes)).run(dice.choice([0, 14, 500, 500]))
            if not rig.state.pending:
                rig.measure(dice.choice([1, 4, 40]))
    assert {path.suffix for path in made} == {".toml", ".recording", ".html"}


def test_a_note_that_was_sent_beside_a_document_is_in_no_output(rig, app, tmp_path):  # noqa: F811
    guide = Attachment("guide.txt", "Give your name at the desk.", in_passages=True)
    rig.do(o.NotesAre(NOTES), o.Switch("memory", "all"), Attach(guide))
    rig.say("What is my name?").do(w.Explain()).measure()
    assert SECRET in rig.display.call.reply and guide.text in rig.display.prompt.text
    made = dict(outputs(rig, app.window.board, tmp_path))
    assert not any(holds(data, SECRET, SECRET[:4]) for data in made.values())
    assert all(guide.text.encode() in made[suffix] for suffix in (".html", ".md", ".json"))
    files = lesson_files(rig, tmp_path)
    assert files and not any(holds(path, SECRET, SECRET[:4]) for path in files)
