"""The two panes of what an app keeps outside the model: its notes, and its summaries."""

from willviz.app.panes import chat, compaction, memory, phrases
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import log_of, picked_compaction
from willviz.app.why.marks import Marks
from willviz.core.blocks import Block
from willviz.core.language import tr_count
from willviz.core.prompt.source import OPEN
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.parts import caption, head, in_language, marked, meaning
from willviz.exports.web.views import Views
from willviz.why.losses import CAVEAT, KINDS, losses, unreadable

_LONGEST = 600  # characters of a note


def memory_pane(display: DisplayState, views: Views) -> Html:
    notes, fates = display.state.notes, memory.fates_of(display)
    marks, rows = Marks(display.state.why.fact), []
    for note in reversed(notes):
        about = memory.small_print(note, fates)
        text = marked(marks, OPEN, phrases.shortened(note.text, _LONGEST))
        translation = meaning(chat.translated(display, Block("system", note.text)))
        words = tag("span", in_language(views.chat_lang, text), translation, dir="auto")
        rows.append(tag("li", words, tag("small", about)))
    return join(
        head(memory.TITLE(), tr_count("{count:,} note", "{count:,} notes", len(notes))),
        tag("ul.entries", *rows),
        caption(memory.CAPTION()),
    )


def compaction_pane(display: DisplayState, views: Views) -> Html:
    log, number = log_of(display.state), picked_compaction(display.state)
    if number is None:
        return join(head(compaction.TITLE()), tag("p.nothing", compaction.NONE()))
    edit, lost = log.compactions[number], list(losses(log))[number]
    rows = (
        tag(
            "li",
            tag("span", d.text, dir="auto", lang=views.chat_lang),
            tag("small", KINDS[d.kind]()),
        )
        for d in lost or ()
    )
    return join(
        head(compaction.TITLE(), compaction.replaced_words(edit)),
        caption(compaction.SUMMARY()),
        tag(
            "p.summary",
            log.summary_text(edit) or unreadable(edit),
            dir="auto",
            lang=views.chat_lang,
        ),
        caption(compaction.lost_words(edit, lost), "cut" if lost else ""),
        tag("ul.entries", *rows),
        caption(CAVEAT() if lost else ""),
    )
