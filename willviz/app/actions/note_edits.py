"""Actions on notes that are never saved to disk, such as a lesson's."""

import time
from dataclasses import dataclass, replace

from willviz.app.state import State
from willviz.core.blocks import encodable
from willviz.core.notes import Author, Note


@dataclass(frozen=True)
class AddNotes:
    """Adds notes, and skips any whose text is already in a note."""

    texts: tuple[str, ...]
    author: Author = "user"

    def apply(self, state: State) -> State:
        notes = list(state.notes)
        for text in (encodable(text).strip() for text in self.texts):
            if text and all(note.text != text for note in notes):
                notes.append(Note(notes[-1].id + 1 if notes else 1, text, self.author, time.time()))
        return replace(state, notes=tuple(notes), notes_are_planted=True)


@dataclass(frozen=True)
class EditNote:
    id: int
    text: str

    def apply(self, state: State) -> State:
        text = encodable(self.text).strip()
        notes = (replace(n, text=text) if n.id == self.id and text else n for n in state.notes)
        return replace(state, notes=tuple(notes))


@dataclass(frozen=True)
class DeleteNote:
    id: int

    def apply(self, state: State) -> State:
        return replace(state, notes=tuple(note for note in state.notes if note.id != self.id))
