"""The two panes of what an app keeps outside the model: its notes, and its summaries."""

from willviz.app.panes import compaction, memory, phrases
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import log_of, picked_compaction
from willviz.app.why.marks import Marks
from willviz.core.prompt.source import OPEN
from willviz.core.units import plural
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.parts import caption, head, marked
from willviz.why.losses import CAVEAT, KINDS, losses, unreadable

_LONGEST = 600  # characters of a note


def memory_pane(display: DisplayState) -> Html:
    notes, fates = display.state.notes, memory.fates_of(display)
    marks, rows = Marks(display.state.why.fact), []
    for note in reversed(notes):
        about = memory.small_print(note, fates)
        text = marked(marks, OPEN, phrases.shortened(note.text, _LONGEST))
        rows.append(tag("li", tag("span", text, dir="auto"), tag("small", about)))
    return join(
        head(memory.TITLE(), plural(len(notes), "note")),
        tag("ul.entries", *rows),
        caption(memory.CAPTION()),
    )


def compaction_pane(display: DisplayState) -> Html:
    log, number = log_of(display.state), picked_compaction(display.state)
    if number is None:
        return join(head(compaction.TITLE()), tag("p.nothing", compaction.NONE()))
    edit, lost = log.compactions[number], list(losses(log))[number]
    rows = (
        tag("li", tag("span", d.text, dir="auto"), tag("small", KINDS[d.kind]()))
        for d in lost or ()
    )
    return join(
        head(compaction.TITLE(), compaction.replaced_words(edit)),
        caption(compaction.SUMMARY()),
        tag("p.summary", log.summary_text(edit) or unreadable(edit), dir="auto"),
        caption(compaction.lost_words(edit, lost), "cut" if lost else ""),
        tag("ul.entries", *rows),
        caption(CAVEAT() if lost else ""),
    )
