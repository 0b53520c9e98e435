"""What the model gets: the prompt as blocks, as tokens, or as the one raw text."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence

from willviz.app.panes import attention, chat, phrases, stack
from willviz.app.panes.stack_rows import StackRow, StackRows
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import Marks
from willviz.core.blocks import Mark
from willviz.core.language import figure, tr, tr_count
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, Source
from willviz.core.units import visible
from willviz.exports.web.markup import Html, filled, join, placed, tag
from willviz.exports.web.panes.next_token import reply_chips
from willviz.exports.web.panes.parts import (
    caption,
    fold,
    head,
    in_language,
    listed,
    marked,
    meaning,
)
from willviz.exports.web.views import Views
from willviz.privacy.veil import HIDDEN, is_hidden

_LONGEST_RAW = 24_000  # characters
_SHORT = 24  # characters that fit on any line
_LONGEST_NAMED = 60  # characters of a block in the name of its button
_MOST_CHIPS = 400
_MOST_ROWS = 24  # besides those of the blocks that are given in full

_Buttons = Mapping[Source, Html]


def stack_pane(
    display: DisplayState,
    views: Views,
    view: str = "blocks",
    in_full: Collection[Source] = (),
    offered: Sequence[tuple[int, Mark]] = (),
) -> Html:
    """Each block in `offered` has a button that sets or clears that mark."""
    rows, top = StackRows(display, display.state.details, in_full=in_full), _head(display)
    if view == "raw":
        text = phrases.shortened(display.prompt.text, _LONGEST_RAW)
        raw = tag("pre", marked(Marks(rows.marks.fact), OPEN, text), lang=views.chat_lang)
        return join(top, listed([raw], tr("The prompt")))
    attending = bool(rows.heat_map.shares)  # only tokens can be shaded by it
    shown = rows.at_most(_MOST_ROWS + 2 * len(in_full))
    buttons: _Buttons = {
        source: _button(display, source, mark, n) for n, (source, mark) in enumerate(offered)
    }
    lines = [_row(rows, views, row, buttons, attending or view == "tokens") for row in shown]
    untinted = display.call and is_hidden(display.call)  # the caption would explain the tints
    words = "" if untinted else stack.caption(display)
    if attending:  # the token that gets most may be scrolled out of view
        top = join(top, caption(attention.in_brief(display)))
    return join(top, listed(lines, tr("The prompt")), caption(words))


def _head(display: DisplayState) -> Html:
    """No call was made for an imported or edited reply, so its prompt is only what would be."""
    unmade = display.answer is not None and display.call is None
    return head(tr("What the model would get") if unmade else stack.TITLE(), stack.size(display))


def _button(display: DisplayState, source: int, mark: Mark, number: int) -> Html:
    do, undo = phrases.MARK_COMMANDS[mark]
    label = undo() if display.chat.marks.get(source) == mark else do()
    text = phrases.shortened(display.history[source].text, _LONGEST_NAMED)
    # Translators: the name of a button for a screen reader, as in "Pin: My name is Priya."
    name = tr("{command}: {message}", command=label, message=text)
    return tag("button", label, type="button", data_does="mark", data_mark=number, aria_label=name)


def _row(rows: StackRows, views: Views, row: StackRow, buttons: _Buttons, as_tokens: bool) -> Html:
    match row.place.kind:
        case "summary_due":
            return caption(row.text)
        case "cut":
            return tag("p.edge", row.text)
        case "total":
            return tag("p.total", row.role, " ", tag("b", row.figure))
        case "answer":
            return _reply(rows.display, views, row)
        case "fold":
            folded = row.place.folded
            reach = (folded.index(source) + 1 for source in buttons if source in folded)
            most = max([views.fullness.folded, *reach])
            inside = rows.inside(row.place, most) if most else []
            links = _links(rows.display, row) if views.links_turns else ""
            return fold(
                _run(rows, row, links), [_folded(rows, views, each, buttons) for each in inside]
            )
    return _block(rows, views, row, buttons, as_tokens)


def _folded(rows: StackRows, views: Views, row: StackRow, buttons: _Buttons) -> Html:
    return _block(rows, views, row, buttons) if row.part else _run(rows, row)


def _cells(row: StackRow, text: str) -> Html:
    """The spaces keep the cells apart where there is no style."""
    aside = tag("small", row.aside) if row.aside else ""
    label = join(tag("small", row.label), " ") if row.label else ""
    size = tag("i", row.figure) if row.figure else ""
    role = tag("b", row.role) if row.role else ""
    cells = (role, tag("span", label, text, dir="auto"), aside, size)
    return Html(" ".join(filter(None, cells)))


def _run(rows: StackRows, row: StackRow, links: str = "") -> Html:
    if row.place.dropped:
        text = marked(Marks(rows.fact), OPEN, row.text)
        return tag("span.line.gone", _cells(row, join(text, links)))
    return tag("span.line.more", _cells(row, join(row.text, links)))


def _links(display: DisplayState, row: StackRow) -> Html:
    """To the turns in which a fold's first and last blocks are written in full."""
    sources, starts = row.place.folded, display.chat.landmarks.starts
    ends = [end for end in (*sources[:1], *sources[-1:]) if isinstance(end, int)]
    if display.main or not ends:  # a summary's request isn't among the turns
        return Html()
    numbers = dict.fromkeys(max(1, bisect_right(starts, end)) for end in ends)
    first, *last = (tag("a", figure(number), href=f"#turn-{number}") for number in numbers)
    if last:
        return join(
            " · ", filled(tr("from turn {first} to turn {last}"), first=first, last=last[0])
        )
    return join(" · ", filled(tr("in turn {number}"), number=first))


def _block(
    rows: StackRows, views: Views, row: StackRow, buttons: _Buttons, as_tokens: bool = False
) -> Html:
    """One line, which opens to show the rest. A block that is singled out starts open."""
    part, place = row.part, row.place
    assert part is not None
    opens = place.kind == "opening"
    if opens:
        text: str = tag("em", row.text)
    else:
        text = in_language(views.chat_lang, marked(rows.marks, place.source, row.text))
    if as_tokens and not place.dropped:
        text = _token_chips(rows, views, place.source, part)
    elif rows.detailed:
        text = join(_marker(part.opener), text, _marker(part.closer))
    if not (opens or as_tokens or place.dropped) and phrases.hidden_as(part.block):
        # The chat doesn't show this block, so its translation has no place there.
        text = join(
            text, meaning(chat.under_excerpt(row.text, chat.translated(rows.display, part.block)))
        )
    chosen = place.source == rows.display.selected and not opens
    style = f"line.{row.colour}.{'gone' if place.dropped else ''}.{'chosen' if chosen else ''}"
    if button := buttons.get(place.source):
        return tag(f"div.whole.offers.{style}", _cells(row, text), button)
    if as_tokens or row.wraps or opens or len(row.label + row.text) <= _SHORT:
        return tag(f"div.whole.{style}", _cells(row, text))
    return tag("details", tag(f"summary.{style}", _cells(row, text)))


def _marker(text: str) -> str:
    return tag("code", text.replace("\n", "↵")) if text else ""


def _token_chips(rows: StackRows, views: Views, source: Source, part: Part) -> Html:
    """Where attention is shown, a token has its share of it in place of its id."""
    heat_map, start = rows.heat_map, rows.display.prompt.starts[source]

    def chip(at: int) -> Html:
        marker = not part.head <= at < part.tokens - part.tail
        piece = tag("code", visible(part.pieces[at]), lang=views.chat_lang)
        if heat_map.tokens:
            style = f"span.id.heated{placed(w=round(heat_map.of_token(start + at), 2))}"
            return tag(style, piece, tag("small", heat_map.figure(start + at)))
        return tag(f"span.id.{'markers' if marker else ''}", piece, tag("small", str(part.ids[at])))

    rest = part.tokens - _MOST_CHIPS
    # Translators: tokens, or the details that a summary lost.
    more = tr_count("and {count:,} more", "and {count:,} more", rest) if rest > 0 else ""
    return tag("span.chips", *map(chip, range(min(part.tokens, _MOST_CHIPS))), more)


def _reply(display: DisplayState, views: Views, row: StackRow) -> Html:
    is_said = bool(display.steps or (display.answer and not display.call))
    text = tag("em", row.text, lang=views.chat_lang if is_said else None)
    if display.call and is_hidden(display.call):
        text = tag("em", HIDDEN())
    elif display.steps and not heat_map_at(display).shares:  # amber has one meaning at a time
        legend = stack.legend(display)
        text = join(reply_chips(display, views), tag("small", legend) if legend else "")
        text = join(text, meaning(chat.translated_working(display)))
    return tag("div.whole.line.assistant.written", _cells(row, text))
