"""What you see: the chat, and the line above which nothing is sent."""

from collections.abc import Sequence

from willviz.app.panes import chat, phrases
from willviz.app.panes.attachment import attached_words
from willviz.app.panes.comparison import label
from willviz.app.panes.rows import Row, chat_rows
from willviz.app.view.answer_check import Check, check
from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.why.marks import marks_at
from willviz.core.language import Later, tr, tr_as, tr_count
from willviz.core.prompt.source import OPEN
from willviz.core.reasoning import without_reasoning
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.parts import caption, fold, head, listed, marked, meaning
from willviz.exports.web.views import Views
from willviz.privacy.veil import HIDDEN, is_hidden

UNANSWERED = Later("No answer was kept for this budget.")


def chat_pane(display: DisplayState, views: Views, greeting: Sequence[str] = ()) -> Html:
    display, rows = display.of_chat, []
    for row in chat_rows(display, False):
        match row.kind:
            case "block":
                rows.append(_message(display, views, row, row.dropped or display.comparing))
            case "fold":
                rows.append(_fold(display, views, row))
            case "cut":
                rows.append(tag("p.edge", chat.cut_words(display)))
            case "answer":
                rows.append(_answers(display, views))
            case "later":
                rows.append(
                    caption(tr_count("{count:,} later turn", "{count:,} later turns", row.size))
                )
            case _:
                lines = greeting or ("", tr("The chat is empty."))
                rows.append(tag("div.greeting", *(tag("p", line) for line in lines)))
    draft, attached = display.state.draft, attached_words(display.settings.attachment)
    send = tag("button.primary", tr_as("button", "Send"), type="button", data_does="act")
    return join(
        head(chat.TITLE(), chat.place(display) if display.chat.turns else ""),
        listed(rows, tr("The chat")),
        caption(attached) if attached else "",
        tag("div.draft", tag("p", draft, dir="auto", lang=views.chat_lang), send) if draft else "",
        meaning(chat.translated_draft(display)),
    )


def _fold(display: DisplayState, views: Views, row: Row) -> Html:
    shown = row.folded[: views.fullness.folded]
    inside = [
        _message(display, views, Row("block", source, dropped=row.dropped)) for source in shown
    ]
    if shown and (more := len(row.folded) - len(shown)):
        inside.append(
            caption(tr_count("and {count:,} more block", "and {count:,} more blocks", more))
        )
    return fold(join(chat.fold_words(display, row)), inside)


def _message(display: DisplayState, views: Views, row: Row, brief: bool = True) -> Html:
    assert isinstance(row.source, int)
    block, marks = display.history[row.source], marks_at(display)
    if phrases.hidden_as(block):
        words = chat.hidden_words(block)
        return tag(f"p.unseen.{'saved' if chat.saves_a_note(block) else ''}", words)
    most = chat.LONGEST_BRIEF if brief else chat.LONGEST
    text = phrases.excerpt(without_reasoning(block).text, most, marks.fact).strip()
    mark = chat.mark_words(display, row.source)
    aside = mark or (tr_as("kind of block", "filler") if block.origin == "filler" else "")
    said = tag(
        f"div.said.{block.role}.{'faded' if row.dropped else ''}",
        tag("p", marked(marks, row.source, text), dir="auto", lang=views.chat_lang),
        tag("small", aside) if aside else "",
    )
    translation = phrases.shortened(chat.under_excerpt(text, chat.translated(display, block)), most)
    return join(said, meaning(translation, block.role))


def _answers(display: DisplayState, views: Views) -> Html:
    answer = display.answer
    if not (beside := display.beside):
        shown = _answer(display, views, answer, chat.finding(check(display, answer)))
    else:
        pair = chat.side_by_side(answer, beside)
        both = (
            _answer(display, views, two[0], *label(display, *two)) for two in (pair, pair[::-1])
        )
        shown = tag("div.pair", *both)
    return join(shown, caption(chat.remark(answer)) if answer else "")


def _answer(
    display: DisplayState, views: Views, answer: Answer | None, title: str, detail: str = ""
) -> Html:
    found: Check | None = check(display, answer)
    text, stands_in = chat.reply_words(display, answer)
    if answer is None and not display.too_long:
        text = UNANSWERED()
    if answer and answer.call and answer is display.answer and not stands_in:
        text = answer.call.reply  # all of it, whichever of its tokens is in view
    if answer and answer.call and is_hidden(answer.call):
        text = HIDDEN()
    marks, tone = marks_at(display), "" if not found else "has" if found.found else "lacks"
    own = "own" if answer is display.answer else ""
    return tag(
        f"div.answer.{tone}.{own}.{'faded' if stands_in else ''}",
        tag("strong", chat.sign(found), title) if title else "",
        " ",
        tag("small", detail) if detail else "",
        tag(
            "p",
            marked(marks, OPEN, phrases.shortened(text.strip(), chat.LONGEST)),
            dir="auto",
            lang=None if stands_in else views.chat_lang,
        ),
        meaning(chat.translated(display, answer.block) if answer and not stands_in else ""),
    )
