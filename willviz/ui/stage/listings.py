"""The chat, the stack and the notes as a room sees them: a few large rows, and no scrolling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from willviz.app.panes import phrases
from willviz.app.panes.attachment import attached_words
from willviz.app.panes.chat import (
    cut_words,
    more_turns,
    reply_words,
    translated,
    translated_draft,
    translated_reply,
    translated_working,
    under_excerpt,
)
from willviz.app.panes.memory import fates_of, small_print
from willviz.app.panes.rows import chat_rows, least_missed
from willviz.app.panes.stack_rows import StackRow, StackRows, role_words
from willviz.app.view.display_state import DisplayState
from willviz.core.blocks import Block
from willviz.core.language import tr, tr_as, tr_count
from willviz.core.reasoning import has_reasoning, without_reasoning
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Sketch, width_of
from willviz.ui.stage.lettering import (
    LABEL,
    SENTENCE,
    SPEECH,
    STRONG_LABEL,
    fitted,
    line_height,
    translation,
)
from willviz.why.facts import mentions

_GAP = 6
_ROLE_WIDTH, _FIGURE_WIDTH = 176, 70
_FOLDED_STACK = 100  # pixels, for one fold and the total


class RowSize(NamedTuple):
    """How roomy the rows are."""

    face: Face
    lines: int  # of text in a row, at most
    pad: int
    translates: bool = True  # a card has room for its translation
    translates_working: bool = False  # a scratchpad has, though the other cards have none


_SIZES = (
    RowSize(Face(44), 12, 24),
    RowSize(Face(36), 12, 18),
    RowSize(SPEECH, 12, 12),
    RowSize(SENTENCE, 6, 8),
    RowSize(SENTENCE, 3, 8),
    RowSize(SENTENCE, 2, 7),
    RowSize(SENTENCE, 1, 7),
    RowSize(Face(22), 1, 4),
)


class Item(NamedTuple):
    draw: Callable[[Sketch, float, RowSize], float]  # takes its top, and returns its height
    size: int = 1  # the messages or notes that it stands for
    matters: bool = False


def _column(
    items: Sequence[Item],
    at_most: Callable[[int], Sequence[Item]],
    width: float,
    height: float,
    sizes: Sequence[RowSize] = _SIZES,
) -> Sketch:
    """Uses the roomiest rows that fit. If none does, it asks for fewer."""
    for fit in sizes if len(items) * LABEL.size < height else sizes[-1:]:
        heights = [item.draw(Sketch(width), 0, fit) + _GAP for item in items]
        if sum(heights) <= height + _GAP and (fit.face != _SIZES[0].face or len(items) < 3):
            break
    else:
        items = at_most(max(1, int((height + _GAP) / max(heights))))
        heights = [height]
    sketch, y = Sketch(width, height), min(12.0, max(0, height - sum(heights)))
    for item in items:
        y += item.draw(sketch, y, fit) + _GAP
    return sketch


def _card_sizes(display: DisplayState) -> Sequence[RowSize]:
    """Cards give up their translations before any of them is folded away."""
    bare = [size._replace(translates=False) for size in _SIZES]
    tight = [RowSize(LABEL, 1, 2, False, True)] if translated_working(display) else []
    return [*_SIZES, *tight, *bare] if display.state.translations else bare


def _more_messages(count: int) -> str:
    return tr_count("{count:,} more message", "{count:,} more messages", count)


def _more_notes(count: int) -> str:
    return tr_count("{count:,} more note", "{count:,} more notes", count)


def _folded(items: Sequence[Item], more: Callable[[int], str], most: int) -> list[Item]:
    run = least_missed([item.matters for item in items], most - 1)
    text = more(sum(items[at].size for at in run))
    return [*items[: run.start], Item(partial(_aside, text)), *items[run.stop :]]


def _aside(text: str, sketch: Sketch, y: float, fit: RowSize) -> float:
    words = fitted(f"⋯ {text}", LABEL, sketch.width, 1)
    sketch.write((sketch.width - words.width) / 2, y + fit.pad / 2, words, theme.current().muted)
    return words.height + fit.pad


def _cut(text: str, sketch: Sketch, y: float, fit: RowSize) -> float:
    colours = theme.current()
    words = fitted(text, Face(22, bold=True), sketch.width, 1)
    left, middle = (sketch.width - words.width) / 2, y + (words.height + fit.pad) / 2
    for start, stop in ((0, left - 14), (left + words.width + 14, sketch.width)):
        sketch.rule(QPointF(start, middle), QPointF(stop, middle), colours.cut, dashed=True)
    sketch.write(left, y + fit.pad / 2, words, colours.legible(colours.cut))
    return words.height + fit.pad


@dataclass(frozen=True)
class _Message:
    text: str
    colour: str
    fact: str
    mine: bool = False
    faded: bool = False
    unsent: bool = False  # it is still in the message box
    meaning: str = ""

    def __call__(self, sketch: Sketch, y: float, fit: RowSize) -> float:
        colours = theme.current()
        aside = tr("about to be sent") if self.unsent else ""
        room = min(sketch.width * 0.8, sketch.width - 58 - width_of(aside, LABEL))
        words = fitted(self.text, fit.face, room, fit.lines, self.fact)
        meaning = under_excerpt(words.text, self.meaning)
        below = translation(meaning, sketch.width - 44, min(2, fit.lines))
        size = words.width + 44
        left = sketch.width - size if self.mine else 0
        rect = QRectF(left, y, size, words.height + 2 * fit.pad)
        fill = colours.wash(self.colour, 0.05 if self.faded else 0.14)
        fill, border = ("", self.colour) if self.unsent else (fill, "")
        sketch.box(rect, fill, border, 18, 2)
        if self.unsent:
            middle = rect.center().y() - 12
            sketch.text(rect.x() - 14, middle, aside, LABEL, colours.muted, "right")
        sketch.write(
            rect.x() + 22, y + fit.pad, words, colours.muted if self.faded else colours.ink
        )
        if meaning:
            x = sketch.width - 22 - below.width if self.mine else 22
            sketch.write(x, rect.bottom() + 1, below, colours.muted)
        return rect.height() + below.height


@dataclass(frozen=True)
class _Card:
    role: str
    text: str
    end: str  # its number of tokens, or its fate
    colour: str
    fact: str
    hatched: bool = False  # it isn't sent, so it stops short of the column of figures
    open: bool = False  # the model writes here
    described: bool = False  # its text says what it is, and isn't what it holds
    meaning: str = ""
    claim: float = 0  # the figure's height, if its text is to be read whole

    def _lines(self, fit: RowSize) -> int:
        """A text that is to be read whole overflows every size but the last, which shortens it."""
        if not self.claim:
            return fit.lines
        if fit == _SIZES[-1]._replace(translates=False):
            return int((self.claim - _FOLDED_STACK) / line_height(fit.face))
        return int(self.claim / line_height(fit.face)) + 1

    def __call__(self, sketch: Sketch, y: float, fit: RowSize) -> float:
        colours, bold = theme.current(), Face(min(24, fit.face.size), bold=True)
        width = sketch.width - _FIGURE_WIDTH if self.hatched else sketch.width
        left = max(_ROLE_WIDTH, *(width_of(word, bold) + 40 for word in role_words()))
        room = width - left - max(_FIGURE_WIDTH, width_of(self.end, LABEL) + 40)
        words = fitted(self.text, fit.face, room, lines := self._lines(fit), self.fact)
        rect = QRectF(0, y, width, words.height + 2 * fit.pad)
        fill = "" if self.hatched or self.open else colours.wash(self.colour, 0.11)
        hatch = colours.wash(colours.ink, 0.2) if self.hatched else ""
        sketch.box(rect, fill, self.colour if self.open else "", 10, 2, hatch)
        sketch.box(QRectF(0, y, 9, rect.height()), self.colour, radius=4)
        middle, ink = rect.center().y(), colours.muted if self.hatched else colours.ink
        role = fitted(self.role, bold, left - 30, 1)
        tone = colours.legible(colours.cut) if self.hatched else ink
        sketch.write(24, middle - role.height / 2, role, tone)
        tone = colours.muted if self.described else ink
        sketch.write(left + words.start_in(room), y + fit.pad, words, tone)
        sketch.text(width - 18, middle - 12, self.end, LABEL, ink, "right")
        translates = fit.translates or (self.claim and fit.translates_working)
        if not (under_excerpt(words.text, self.meaning) and translates):
            return rect.height()
        left, lines = (24, lines) if self.claim else (left, min(2, lines))
        below = translation(self.meaning, width - left, lines)
        sketch.write(left, rect.bottom() + 1, below, colours.muted)
        return rect.height() + below.height


def chat(display: DisplayState, fact: str, answered: bool, width: float, height: float) -> Sketch:
    """With `answered`, the reply is left to the cards below."""
    display, colours, items = display.of_chat, theme.current(), []
    for row in chat_rows(display, unfolded=False):
        if row.kind == "block" and isinstance(row.source, int):
            block = display.history[row.source]
            if hidden := phrases.hidden_as(block):
                items.append(Item(partial(_aside, tr("hidden by the app: {kind}", kind=hidden))))
                continue
            text, mine = without_reasoning(block).text, block.role == "user"
            meaning = translated(display, block)
            message = _Message(text, colours.of(block), fact, mine, row.dropped, meaning=meaning)
            items.append(Item(message, matters=bool(mentions(text, fact))))
        elif row.kind == "fold":
            items.append(Item(partial(_aside, more_turns(row)), len(row.folded)))
        elif row.kind == "cut":
            items.append(Item(partial(_cut, cut_words(display)), 0, True))
        elif row.kind == "answer" and not answered:
            text, waiting = reply_words(display, display.answer)
            meaning = translated_reply(display, display.answer)
            items.append(
                Item(_Message(text, colours.assistant, fact, faded=waiting, meaning=meaning))
            )
    if attached := attached_words(display.settings.attachment):
        items.append(Item(partial(_aside, attached), 0, True))
    if draft := display.state.draft:
        meaning = translated_draft(display)
        items.append(Item(_Message(draft, colours.user, fact, True, unsent=True, meaning=meaning)))
    return _column(items, partial(_folded, items, _more_messages), width, height)


def stack(display: DisplayState, fact: str, width: float, height: float) -> Sketch:
    rows, place = StackRows(display), partial(_stack_item, display, fact, height)
    return _column(
        [*map(place, rows)],
        lambda most: [*map(place, rows.at_most(most))],
        width,
        height,
        _card_sizes(display),
    )


def _stack_item(display: DisplayState, fact: str, height: float, row: StackRow) -> Item:
    kind, dropped = row.place.kind, row.place.dropped
    if kind == "total":
        return Item(partial(_total, row))
    if kind == "summary_due" or (kind == "fold" and not dropped):
        return Item(partial(_run, row))
    text, colour = row.text or row.label, theme.current().role(row.colour)
    end = row.aside or row.figure
    described = kind == "opening" or not row.text
    meaning = translated(display, row.part.block) if kind == "block" and row.part else ""
    if opens := kind == "answer":
        meaning = translated_reply(display, display.answer)
    if works := opens and has_reasoning(text):  # only the stack shows a scratchpad
        meaning = translated_working(display)
    claim = height if works else 0
    return Item(_Card(row.role, text, end, colour, fact, dropped, opens, described, meaning, claim))


def _run(row: StackRow, sketch: Sketch, y: float, fit: RowSize) -> float:
    colours, y = theme.current(), y + fit.pad / 2
    figure = sketch.text(sketch.width - 18, y, row.figure, LABEL, colours.ink, "right")
    text = " · ".join(filter(None, [row.text, row.aside]))
    words = fitted(f"⋯ {text}", LABEL, figure.left() - 48, 1)
    sketch.write(24, y, words, colours.muted)
    return words.height + fit.pad


def _total(row: StackRow, sketch: Sketch, y: float, fit: RowSize) -> float:
    colours = theme.current()
    figure = sketch.text(sketch.width - 18, y + 2, row.figure, STRONG_LABEL, colours.ink, "right")
    word = sketch.text(figure.left() - 14, y + 2, row.role, LABEL, colours.muted, "right")
    sketch.rule(QPointF(word.left(), y), QPointF(sketch.width, y), colours.ink)
    return figure.height()


def notes(display: DisplayState, fact: str, width: float, height: float) -> Sketch:
    fates, items = fates_of(display), []
    for note in display.state.notes:
        end = small_print(note, fates)
        meaning = translated(display, Block("system", note.text))
        role, colour = tr_as("in memory", "note"), theme.current().system
        items.append(Item(_Card(role, note.text, end, colour, fact, meaning=meaning)))
    empty = Item(_Card("", tr("The list is empty."), "", theme.current().marker, "", open=True))
    items = items or [empty]
    return _column(items, partial(_folded, items, _more_notes), width, height, _card_sizes(display))
