"""Draws a role block of the stack, and the open block where the model writes."""

from collections.abc import Callable
from functools import partial
from os.path import commonprefix

from PySide6.QtCore import QRectF

from willviz.app.actions.navigation import Select, ShowSummary
from willviz.app.panes import phrases, stack
from willviz.app.panes.rows import Row
from willviz.app.state import Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import PLAIN, heat_map_at
from willviz.app.why.marks import marks_at
from willviz.core.calls import whole_characters
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, SUMMARY, Source
from willviz.core.units import plural
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import (
    BODY,
    CODE,
    MESSAGE,
    SMALL,
    SMALL_CODE,
    TINY,
    Highlight,
    Sketch,
    elide,
    is_right_to_left,
    paragraph,
    width_of,
)
from willviz.ui.panes.blocks.block_list import Commands
from willviz.ui.panes.blocks.text_selection import END_ISOLATE, ISOLATE, JOINER
from willviz.ui.panes.stack import line
from willviz.ui.panes.stack.chips import LEFT, RIGHT, flow, reply_chips, token_chips
from willviz.ui.widgets.controls import Dispatch

_LONGEST = 12_000  # characters; more than a 2,048-token block holds
_LONGEST_FOLDED = 110
_MOST_WITH_FIGURES = 24
_LETTER_WIDTH = 7  # pixels, roughly


class Cards:
    def __init__(
        self,
        display: DisplayState,
        dispatch: Dispatch,
        commands: Callable[[Source], Commands],
        as_tokens: bool,
        unfolded: bool,
    ) -> None:
        self._commands = commands
        self._display, self._dispatch = display, dispatch
        self._as_tokens, self._unfolded, self._colours = as_tokens, unfolded, theme.current()
        self._marks, self._heat_map = marks_at(display), heat_map_at(display)
        self._fact = self._marks.fact
        # Attention falls on the markers too, so they are shown with it.
        self.simple = not (display.state.details or as_tokens or self._heat_map.tokens)

    def basis(self, row: Row) -> object:
        """All that `block` reads, for a plain block. Any other is drawn afresh each time."""
        display, source = self._display, row.source
        special = self._as_tokens or self._heat_map is not PLAIN or display.main
        if special or source == display.selected or source in display.prompt.extra:
            return None
        view = (self._colours, self._unfolded, self.simple, self._marks)
        place = (display.chat, display.turn is None, self.simple or source >= display.newest)
        return display.part(source), view, place, display.prompt.mark.get(source)

    def block(self, row: Row, width: float) -> Sketch:
        display, colours, sketch = self._display, self._colours, Sketch(width)
        part = display.part(row.source)
        labels = phrases.card_labels(display, row.source, row.dropped)
        sketch.name = ", ".join(filter(None, [part.block.role, *labels]))
        sketch.value = part.body
        noted = self._heat_map.notes.get(row.source)
        labels = [labels[0], noted] if noted else labels[:-1] if self.simple else labels
        area, select = QRectF(0, 0, width, 0), partial(self._dispatch, Select(Spot(row.source)))
        sketch.on(area, select, name=part.block.text)
        if self.simple:
            y = self._line(
                sketch, row, " · ".join(x for x in labels if x and x not in stack.UNSAID)
            )
        else:
            y = self._header(sketch, row.source, " · ".join(filter(None, labels)), row.dropped)
            if self._as_tokens and part.ids and not row.dropped:
                chips = token_chips(display, row.source, part)
                y = flow(sketch, self._dispatch, _inside(width, y + 2), chips, True)
            else:
                y = self._body(sketch, y, row, part)
        area.setHeight(self._links(sketch, y, row.source) + 5)
        role, heat = colours.of(part.block), self._heat_map.blocks.get(row.source, 0)
        plain = colours.wash(role, 0.02 if row.dropped or heat else 0.1)
        fill = highlights.block_heat(self._heat_map, heat, plain)
        border = colours.ink if display.selected == row.source else ""
        line.backdrop(sketch, area.height(), role, fill, border, row.dropped)
        return sketch

    def _line(self, sketch: Sketch, row: Row, label: str) -> float:
        """One line, unless a block is singled out, or is one whose words the chat doesn't show."""
        part, colours = self._display.part(row.source), self._colours
        line.ends(sketch, part.block.role, part.tokens, row.dropped)
        area = line.text_area(sketch.width)
        left, y, room = area.left(), area.top(), area.width()
        singled_out = (self._display.selected, self._marks.cause, SUMMARY)
        hidden = part.block.kind in ("memory", "tool_call") and not row.dropped
        if row.source in singled_out or hidden:
            most = _LONGEST if row.source in singled_out else 2 * _LONGEST_FOLDED
            text = phrases.shortened(part.body, most)
            if label:
                sketch.text(left, y + 2, elide(label, SMALL, room), SMALL, colours.muted)
                y += 20
        else:
            if label := elide(label, SMALL, room * 0.55):
                x = area.right()
                room -= sketch.text(x, y + 2, label, SMALL, colours.muted, "right").width() + 8
            most = int(room / _LETTER_WIDTH)
            text = " ".join(phrases.excerpt(part.body, most, self._fact).split())
            bolder = sum(stop - start for start, stop, _ in self._marks.spans(OPEN, text)) * 1.5
            text = elide(text, MESSAGE, room - bolder - 1)
        words = paragraph(text, MESSAGE, room, highlights.marked(self._marks, row.source, text))
        ink = colours.muted if row.dropped else colours.ink
        sketch.write(left + words.start_in(room), y, words, ink)
        return max(line.HEIGHT - 5, y + words.height)

    def dropped(self, row: Row, width: float) -> Sketch:
        """One hatched line for a run of blocks that aren't sent."""
        display, colours, sketch = self._display, self._colours, Sketch(width)
        fact = stack.fact_at_stake(display)
        sketch.name, sketch.value = "dropped", stack.dropped_words(display, row, fact)
        line.ends(sketch, "dropped", display.tokens_of(row.folded) * display.counted, True)
        area = line.text_area(width)
        text = elide(sketch.value, MESSAGE, area.width())
        words = paragraph(text, MESSAGE, width, highlights.watched(text, fact))
        sketch.write(area.left(), area.top(), words, colours.muted)
        fill = highlights.block_heat(self._heat_map, self._heat_map.of_run(row.folded))
        line.backdrop(
            sketch, line.HEIGHT + area.top() - line.TEXT_TOP, colours.marker, fill, hatched=True
        )
        return sketch

    def _links(self, sketch: Sketch, y: float, source: Source) -> float:
        """What can be done with a block, under its text."""
        display, x = self._display, line.text_area(sketch.width).left() if self.simple else LEFT
        links = self._commands(source) if display.selected == source else []
        if source == SUMMARY and display.call and display.call.before:
            show = partial(self._dispatch, ShowSummary(0))
            links = [("See the call that wrote it", show)]
        for text, click in links:
            x = sketch.link(x, y + 2, text, click)
        return y + 19 * bool(links)

    def summary_due(self, width: float) -> Sketch:
        sketch, colours = Sketch(width), self._colours
        words = paragraph(stack.SUMMARY_DUE, SMALL, width - LEFT - RIGHT)
        sketch.box(QRectF(0, 0, width, words.height + 14), "", colours.system)
        sketch.write(LEFT, 7, words, colours.muted)
        sketch.name, sketch.height = "summary", words.height + 14 + line.GAP
        return sketch

    def open_block(self, width: float) -> Sketch:
        display, colours, sketch = self._display, self._colours, Sketch(width)
        answer, steps, face = display.answer, display.steps, MESSAGE if self.simple else CODE
        if self.simple:
            line.ends(sketch, "assistant", len(steps))
            area = line.text_area(width).adjusted(0, -2, 8, -2)
        else:
            area = _inside(width, self._open_header(sketch))
        sketch.name = f"assistant, the reply, {plural(len(steps), 'token')}"
        if steps and display.call:
            sketch.value = display.call.text_at(len(steps))
            figures = self._as_tokens or not (self.simple or len(steps) > _MOST_WITH_FIGURES)
            chips = reply_chips(display, self._as_tokens)
            y = flow(sketch, self._dispatch, area, chips, figures, face)
            note, face = stack.legend(display), SMALL
        else:
            y, note = area.top(), phrases.activity(display)
            if display.turn is None:
                note = stack.UNWRITTEN
            elif answer and not answer.call:
                sketch.value, note = answer.block.text, phrases.shortened(answer.block.text, 400)
        if note:
            words = paragraph(note, face, area.width())
            sketch.write(area.left() + words.start_in(area.width()), y + 2, words, colours.muted)
            y += words.height + 2
        selected = display.state.cursor.spot == Spot(OPEN)
        border = colours.ink if selected else colours.assistant
        line.backdrop(sketch, max(line.HEIGHT, y + 4), colours.assistant, "", border)
        return sketch

    def _open_header(self, sketch: Sketch) -> float:
        display, part, answer = self._display, self._display.part(OPEN), self._display.answer
        label = self._heat_map.notes.get(OPEN, "")
        if answer and not answer.call:
            label = f"reply: {phrases.not_generated(answer.block)}"
        labels = filter(None, [label, plural(part.tokens, "marker token") * bool(part.ids)])
        y = self._header(sketch, OPEN, " · ".join(labels), False) + 2
        if self._as_tokens:
            chips = token_chips(display, OPEN, part)
            y = flow(sketch, self._dispatch, _inside(sketch.width, y), chips, True)
        return y

    def _heat(self, source: Source) -> list[Highlight]:
        if (start := self._display.prompt.starts.get(source)) is None:
            return []
        return highlights.heated(self._display.part(source), start, self._heat_map)

    def _header(self, sketch: Sketch, source: Source, label: str, faded: bool) -> float:
        """The opening marker, with the role's name picked out, and a label on the right."""
        part = self._display.part(source)
        colours, role = self._colours, part.block.role
        room = sketch.width - LEFT - RIGHT
        label = elide(label, TINY, room - 60, left=True)
        taken = sketch.text(sketch.width - RIGHT, 5, label, TINY, colours.muted, "right").width()
        text = "" if self._as_tokens else part.opener.replace("\n", "↵")
        heat = highlights.within(self._heat(source), 0, len(text))
        if role not in text:
            text, heat = f"{role} {text}", highlights.within(heat, -len(role) - 1, len(text))
        at = text.index(role)
        ink = colours.muted if faded else colours.legible(colours.role(role))
        spans = (*heat, Highlight(at, at + len(role), ink, bold=True))
        beside = width_of(text, SMALL_CODE) + 12 < room - taken
        lines = paragraph(text, SMALL_CODE, room, spans)
        top = 5 if beside else 20
        sketch.write(LEFT, top, lines, colours.muted)
        return top + lines.height + 2

    def _body(self, sketch: Sketch, y: float, row: Row, part: Part) -> float:
        display, colours = self._display, self._colours
        whole = (
            self._unfolded
            or row.source in (display.selected, self._marks.cause, SUMMARY, *self._heat_map.darkest)
            or row.source >= display.newest
        )
        most = _LONGEST if whole else _LONGEST_FOLDED * (1 if row.dropped else 2)
        body = phrases.excerpt(part.body, most, self._fact)
        closer = JOINER.join(part.closer.replace("\n", "↵"))  # a line doesn't break inside it
        backwards = is_right_to_left(body)
        text = body + (ISOLATE + closer + END_ISOLATE if backwards else closer)
        spans = [Highlight(len(body), len(text), colours.muted)]
        if self._heat_map.tokens and not row.dropped:
            spans += self._heat_of_body(row.source, body, len(text))
        spans += highlights.marked(self._marks, row.source, body)
        spot = display.state.cursor.spot
        if spot and spot.source == row.source and spot.offset is not None and body == part.body:
            ends = whole_characters(part.pieces[: spot.offset + 1])
            stop = len("".join(ends)) - len(part.opener)
            if stop > 0:
                start = max(0, stop - len(ends[-1]))
                spans.append(Highlight(start, stop, colours.card, colours.ink))
        room = sketch.width - LEFT - RIGHT
        lines = paragraph(text, BODY if backwards else CODE, room, tuple(spans))
        ink = colours.muted if row.dropped else colours.ink
        sketch.write(LEFT + lines.start_in(room), y, lines, ink)
        return y + lines.height

    def _heat_of_body(self, source: Source, body: str, end: int) -> list[Highlight]:
        """The closing marker is shaded as one, since joiners are drawn between its letters."""
        part, heat = self._display.part(source), self._heat(source)
        start, stop = len(part.opener), len(part.opener) + len(part.body)
        shown = len(commonprefix([body, part.body]))
        closer = highlights.within(heat, stop, stop + 1)
        spans = highlights.within(heat, start, start + shown)
        return spans + [span._replace(start=len(body), stop=end) for span in closer]


def _inside(width: float, top: float) -> QRectF:
    return QRectF(LEFT, top, width - LEFT - RIGHT, 0)
