"""What the model gets: the prompt as blocks, as tokens, or as the one raw text."""

from functools import partial

from willviz.app.panes import phrases, stack
from willviz.app.panes.palette import role_of
from willviz.app.panes.rows import Row, stack_rows
from willviz.app.view.display_state import DisplayState
from willviz.app.why.marks import Marks, marks_at
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, SUMMARY
from willviz.core.units import plural, visible
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.next_token import reply_chips
from willviz.exports.web.panes.parts import caption, fold, head, listed, marked
from willviz.exports.web.views import Views

_LONGEST, _LONGEST_FOLDED = 12_000, 110  # characters
_SHORT = 24  # characters that fit on any line
_MOST_CHIPS = 400


def stack_pane(display: DisplayState, views: Views, view: str) -> Html:
    if view == "raw":
        text = phrases.shortened(display.prompt.text, 2 * _LONGEST)
        rows = [tag("pre", marked(Marks(marks_at(display).fact), OPEN, text))]
    else:
        as_tokens = view == "tokens"
        rows = [_row(display, views, row, as_tokens) for row in stack_rows(display, False, True)]
    return join(
        head(stack.TITLE, plural(display.prompt.tokens, "token") * display.counted),
        listed(rows, "The prompt"),
        caption(stack.caption(display) * (view != "raw")),
    )


def _row(display: DisplayState, views: Views, row: Row, as_tokens: bool) -> Html:
    if row.kind == "summary_due":
        return caption(stack.SUMMARY_DUE)
    if row.kind == "answer":
        return _reply(display, views, as_tokens)
    if row.kind == "block":
        return _block(display, row, _LONGEST, as_tokens)
    words = join(stack.fold_words(display, row))
    if row.dropped:
        fact = stack.fact_at_stake(display)
        text = marked(Marks(fact), OPEN, stack.dropped_words(display, row, fact))
        words = tag("span.line.gone", _cells("dropped", text, display.tokens_of(row.folded)))
    draw = partial(_block, display, most=_LONGEST_FOLDED)
    return fold(words, row, draw, views.fullness.folded)


def _cells(role: str, text: Html, count: int) -> Html:
    return join(tag("b", role), tag("span", text, dir="auto"), tag("i", f"{count:,}" * bool(count)))


def _block(display: DisplayState, row: Row, most: int, as_tokens: bool = False) -> Html:
    """One line, which opens to show the rest. A block that is singled out starts open."""
    part, marks = display.part(row.source), marks_at(display)
    labels = phrases.card_labels(display, row.source, row.dropped)[:-1]
    label = " · ".join(each for each in labels if each and each not in stack.UNSAID)
    text = marked(marks, row.source, phrases.excerpt(part.body, most, marks.fact))
    text = _token_chips(part) if as_tokens and not row.dropped else text
    cells = _cells(part.block.role, join(tag("small", label) if label else "", text), part.tokens)
    chosen = row.source == display.selected
    style = f"line.{role_of(part.block)}.{'gone' * row.dropped}.{'chosen' * chosen}"
    singled_out = chosen or row.source in (marks.cause, SUMMARY)
    hidden = part.block.kind in ("memory", "tool_call") and not row.dropped
    if as_tokens or singled_out or hidden or len(label + part.body) <= _SHORT:
        return tag(f"div.whole.{style}", cells)
    return tag("details", tag(f"summary.{style}", cells))


def _token_chips(part: Part) -> Html:
    def chip(at: int) -> Html:
        marker = not part.head <= at < part.tokens - part.tail
        piece, number = tag("code", visible(part.pieces[at])), tag("small", str(part.ids[at]))
        return tag(f"span.id.{'markers' * marker}", piece, number)

    more = f"and {part.tokens - _MOST_CHIPS:,} more" * (part.tokens > _MOST_CHIPS)
    return tag("span.chips", *map(chip, range(min(part.tokens, _MOST_CHIPS))), more)


def _reply(display: DisplayState, views: Views, as_tokens: bool) -> Html:
    answer, opening = display.answer, _token_chips(display.part(OPEN)) if as_tokens else ""
    if display.steps:
        legend = stack.legend(display)
        text = join(reply_chips(display, views), tag("small", legend) if legend else "")
    else:
        text = tag("em", phrases.shortened(answer.block.text, 400) if answer else stack.UNWRITTEN)
    cells = _cells("assistant", join(opening, text), len(display.steps))
    return tag("div.whole.line.assistant.written", cells)
