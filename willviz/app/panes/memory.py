"""The words of the memory pane."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later
from willviz.core.notes import RECALL, Note
from willviz.core.prompt.extras import note_block

TITLE = Later("Memory")
CAPTION = Later("The app keeps these notes, outside the model.")


def byline(note: Note) -> str:
    return f"by {note.agent or phrases.author(note.author)}"


def small_print(note: Note, fates: dict[str, str]) -> str:
    """For a page or a slide. An agent's note has its age, which its reader is told too."""
    by = f"{byline(note)}, {phrases.age(note.created)}" if note.agent else byline(note)
    return f"{by} · {fates.get(note_block(note).text, 'not sent')}"


def fates_of(display: DisplayState) -> dict[str, str]:
    """What becomes of each note that is offered or searched out, by its block's text."""
    prompt, sent = display.of_chat.prompt, "sent" if display.of_chat.call else "to send"
    blocks = (part.block for _, part in prompt.stack)
    results = [block.text for block in blocks if (block.role, block.name) == ("tool", RECALL)]
    found = (note for note in display.state.notes if any(note.text in text for text in results))
    return {note_block(note).text: f"{sent} by a tool" for note in found} | {
        extra.block.text: (sent if extra.source in prompt.parts else "dropped")
        + ("" if extra.score is None else f", score {extra.score:.2f}")
        for extra in prompt.extras
    }
