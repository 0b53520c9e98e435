"""The notes as a memory that a lesson's agents share: one writes to it, and another searches it."""

import time
from dataclasses import replace

from willviz.app.panes import phrases
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.core.blocks import Block
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, speaking, tr
from willviz.core.notes import RECALL, Note
from willviz.core.prompt.bm25 import TextIndex
from willviz.core.prompt.extras import MOST_RECALLED


def share(agent: str, state: State) -> State:
    """Saves the reply in view as a note by this agent."""
    call = resolve(state).of_chat.call
    if not (call and (text := " ".join(call.reply.split()))):
        raise Refusal(tr("There is no reply in view to save as a note."))
    id = state.notes[-1].id + 1 if state.notes else 1
    note = Note(id, text, "model", time.time(), agent)
    return replace(state, notes=(*state.notes, note), notes_are_planted=True)


def backdate(hours: int, state: State) -> State:
    """The age that follows is the same however long the learner has taken, as a recording needs."""
    created = time.time() - hours * 3600
    return replace(state, notes=tuple(replace(note, created=created) for note in state.notes))


def recall(query: str, notes: tuple[Note, ...]) -> Block:
    """The result of a tool that searches the notes. The app runs it, and no model asks for it."""
    ranked = TextIndex(tuple(note.text for note in notes)).rank(query)[:MOST_RECALLED]
    result = "\n".join(_with_its_source(notes[index]) for index, _ in ranked) or "No note matches."
    return Block("tool", result, "tool", name=RECALL)


def _with_its_source(note: Note) -> str:
    author = note.agent or f"the {note.author}"
    with speaking(ENGLISH):  # the model reads this
        return f"Note by {author}, {phrases.age(note.created)}: {note.text}"
