"""The chat, the stack and the notes as a room sees them: a few large rows, and no scrolling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from willviz.app.panes import phrases
from willviz.app.panes.chat import cut_words, reply_words
from willviz.app.panes.memory import fates_of
from willviz.app.panes.rows import Row, chat_rows, stack_rows
from willviz.app.panes.stack import dropped_words
from willviz.app.view.display_state import DisplayState
from willviz.core.prompt.extras import note_block
from willviz.core.prompt.source import OPEN
from willviz.core.reasoning import without_reasoning
from willviz.core.units import plural
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import Face, Sketch, width_of
from willviz.ui.stage.lettering import LABEL, SENTENCE, SPEECH, fitted
from willviz.why.facts import mentions

_GAP = 6
_ROLE_WIDTH = 176


class Fit(NamedTuple):
    """How roomy the rows are."""

    face: Face
    lines: int  # of text in a row, at most
    pad: int


_FITS = (
    Fit(Face(44), 12, 24),
    Fit(Face(36), 12, 18),
    Fit(SPEECH, 12, 12),
    Fit(SENTENCE, 6, 8),
    Fit(SENTENCE, 3, 8),
    Fit(SENTENCE, 2, 7),
    Fit(SENTENCE, 1, 7),
    Fit(Face(22), 1, 4),
)


class Item(NamedTuple):
    draw: Callable[[Sketch, float, Fit], float]  # takes its top, and returns its height
    size: int = 1  # the blocks, messages or notes that it stands for
    matters: bool = False


def _column(items: Sequence[Item], unit: str, width: float, height: float) -> Sketch:
    """Uses the roomiest rows that fit. If none does, the run that matters least is folded."""
    for fit in _FITS if len(items) * LABEL.size < height else _FITS[-1:]:
        heights = [item.draw(Sketch(width), 0, fit) + _GAP for item in items]
        if sum(heights) <= height + _GAP and (fit is not _FITS[0] or len(items) < 3):
            break
    else:
        items = _folded(items, max(0, int((height + _GAP) / max(heights)) - 1), unit)
        heights = [height]
    sketch, y = Sketch(width, height), min(12.0, max(0, height - sum(heights)))
    for item in items:
        y += item.draw(sketch, y, fit) + _GAP
    return sketch


def _folded(items: Sequence[Item], kept: int, unit: str) -> list[Item]:
    run = len(items) - kept

    def loss(start: int) -> tuple[bool, int, int]:
        hidden = sum(item.matters for item in items[start : start + run])
        return start == kept, hidden, abs(start - kept // 3)  # the newest row stays

    start = min(range(kept + 1), key=loss)
    text = plural(sum(item.size for item in items[start : start + run]), f"more {unit}")
    return [*items[:start], Item(partial(_aside, text)), *items[start + run :]]


def _aside(text: str, sketch: Sketch, y: float, fit: Fit) -> float:
    words = fitted(f"⋯ {text}", LABEL, sketch.width, 1)
    sketch.write((sketch.width - words.width) / 2, y + fit.pad / 2, words, theme.current().muted)
    return words.height + fit.pad


def _cut(text: str, sketch: Sketch, y: float, fit: Fit) -> float:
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

    def __call__(self, sketch: Sketch, y: float, fit: Fit) -> float:
        colours = theme.current()
        words = fitted(self.text, fit.face, sketch.width * 0.8, fit.lines, self.fact)
        size = words.width + 44
        rect = QRectF((sketch.width - size) * self.mine, y, size, words.height + 2 * fit.pad)
        fill = colours.wash(self.colour, 0.05 if self.faded else 0.14)
        sketch.box(rect, fill * (not self.unsent), self.colour * self.unsent, 18, 2)
        if self.unsent:
            middle = rect.center().y() - 12
            sketch.text(rect.x() - 14, middle, "about to be sent", LABEL, colours.muted, "right")
        sketch.write(
            rect.x() + 22, y + fit.pad, words, colours.muted if self.faded else colours.ink
        )
        return rect.height()


@dataclass(frozen=True)
class _Card:
    role: str
    text: str
    end: str  # its number of tokens, or its fate
    colour: str
    fact: str
    hatched: bool = False
    open: bool = False  # the model writes here

    def __call__(self, sketch: Sketch, y: float, fit: Fit) -> float:
        colours, bold = theme.current(), Face(min(24, fit.face.size), bold=True)
        room = sketch.width - _ROLE_WIDTH - max(70, width_of(self.end, LABEL) + 40)
        words = fitted(self.text, fit.face, room, fit.lines, self.fact)
        rect = QRectF(0, y, sketch.width, words.height + 2 * fit.pad)
        fill = "" if self.hatched or self.open else colours.wash(self.colour, 0.11)
        sketch.box(
            rect,
            fill,
            self.colour * self.open,
            10,
            2,
            colours.wash(colours.ink, 0.2) * self.hatched,
        )
        sketch.box(QRectF(0, y, 9, rect.height()), self.colour, radius=4)
        middle, ink = rect.center().y(), colours.muted if self.hatched else colours.ink
        role = fitted(self.role, bold, _ROLE_WIDTH - 30, 1)
        tone = colours.legible(colours.cut) if self.hatched else ink
        sketch.write(24, middle - role.height / 2, role, tone)
        sketch.write(_ROLE_WIDTH + words.start_in(room), y + fit.pad, words, ink)
        sketch.text(sketch.width - 18, middle - 12, self.end, LABEL, colours.muted, "right")
        return rect.height()


def chat(display: DisplayState, fact: str, answered: bool, width: float, height: float) -> Sketch:
    """With `answered`, the reply is left to the cards below."""
    display, colours, items = display.of_chat, theme.current(), []
    for row in chat_rows(display, unfolded=False):
        if row.kind == "block" and isinstance(row.source, int):
            block = display.history[row.source]
            if hidden := phrases.hidden_as(block):
                items.append(Item(partial(_aside, f"hidden by the app: {hidden}")))
                continue
            text, mine = without_reasoning(block).text, block.role == "user"
            message = _Message(text, colours.of(block), fact, mine, row.dropped)
            items.append(Item(message, matters=bool(mentions(text, fact))))
        elif row.kind == "fold":
            text = plural(row.size, "more turn") + ", not sent" * row.dropped
            items.append(Item(partial(_aside, text), len(row.folded)))
        elif row.kind == "cut":
            items.append(Item(partial(_cut, cut_words(display)), 0, True))
        elif row.kind == "answer" and not answered:
            text, waiting = reply_words(display, display.answer)
            items.append(Item(_Message(text, colours.assistant, fact, faded=waiting)))
    if display.state.draft:
        items.append(Item(_Message(display.state.draft, colours.user, fact, True, unsent=True)))
    return _column(items, "message", width, height)


def stack(display: DisplayState, fact: str, width: float, height: float) -> Sketch:
    rows = stack_rows(display, unfolded=False, simple=True)
    return _column([_block(display, row, fact) for row in rows], "block", width, height)


def _block(display: DisplayState, row: Row, fact: str) -> Item:
    colours = theme.current()
    if row.kind == "summary_due":
        return Item(partial(_aside, "a summary of the dropped turns goes here"))
    if row.kind == "fold":
        tokens = display.tokens_of(row.folded)
        if row.dropped:
            text, count = dropped_words(display, row, fact), f"{tokens:,}" * display.counted
            return Item(_Card("dropped", text, count, colours.marker, fact, True), row.size, True)
        text = plural(row.size, "more block") + f", {plural(tokens, 'token')}" * display.counted
        return Item(partial(_aside, text), row.size)
    if row.source == OPEN:
        text, count = "The model will write here.", f"{display.written:,}" * bool(display.steps)
        if display.turn is not None:
            whole = display.answer.block.text if display.answer else ""
            text = display.call.text_at(display.written) if display.call else whole
        text = text or phrases.activity(display)
        return Item(_Card("assistant", text, count, colours.assistant, fact, open=True))
    part = display.part(row.source)
    kind = "note" if part.block.kind == "memory" else part.block.role
    text = part.body or "(your next message)"
    count, role = f"{part.tokens:,}" * display.counted, "dropped" if row.dropped else kind
    card = _Card(role, text, count, colours.of(part.block), fact, row.dropped)
    return Item(card, matters=row.dropped or kind == "note" or bool(mentions(text, fact)))


def notes(display: DisplayState, fact: str, width: float, height: float) -> Sketch:
    fates, items = fates_of(display.of_chat.prompt), []
    for note in display.state.notes:
        end = f"by {phrases.author(note.author)} · {fates.get(note_block(note).text, 'not sent')}"
        items.append(Item(_Card("note", note.text, end, theme.current().system, fact)))
    empty = Item(_Card("", "The list is empty.", "", theme.current().marker, "", open=True))
    return _column(items or [empty], "note", width, height)
