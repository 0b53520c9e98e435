"""The words of the memory pane."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later, clauses, tr_as
from willviz.core.notes import RECALL, Note
from willviz.core.prompt.extras import note_block

TITLE = Later("Memory")
CAPTION = Later("The app keeps these notes, outside the model.")
UNSENT = Later("not sent", "of a note")


def byline(note: Note) -> str:
    if note.agent:
        return tr_as("of a note", "by {agent}", agent=note.agent)
    return phrases.by_author(note.author)


def small_print(note: Note, fates: dict[str, str]) -> str:
    """For a page or a slide. An agent's note has its age, which its reader is told too."""
    by = clauses([byline(note), phrases.age(note.created)]) if note.agent else byline(note)
    return f"{by} · {fates.get(note_block(note).text) or UNSENT()}"


def fates_of(display: DisplayState) -> dict[str, str]:
    """What becomes of each note that is offered or searched out, by its block's text."""
    prompt = display.of_chat.prompt
    sent, by_tool = tr_as("of a note", "to send"), tr_as("of a note", "to send by a tool")
    if display.of_chat.call:
        sent, by_tool = tr_as("of a note", "sent"), tr_as("of a note", "sent by a tool")
    blocks = (part.block for _, part in prompt.stack)
    results = [block.text for block in blocks if (block.role, block.name) == ("tool", RECALL)]
    found = (note for note in display.state.notes if any(note.text in text for text in results))
    fates = {note_block(note).text: by_tool for note in found}
    for extra in prompt.extras:
        fate = sent if extra.source in prompt.parts else tr_as("of a note", "dropped")
        scores = [] if extra.score is None else [phrases.score(extra.score)]
        fates[extra.block.text] = clauses([fate, *scores])
    return fates
