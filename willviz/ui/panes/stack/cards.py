"""Draws a role block of the stack, and the open block where the model writes."""

from collections.abc import Callable
from functools import partial
from os.path import commonprefix

from PySide6.QtCore import QRectF

from willviz.app.actions.navigation import Select, ShowSummary
from willviz.app.state import Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.core.calls import whole_characters
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, SUMMARY, Source
from willviz.core.units import plural
from willviz.ui.drawing import highlights, phrases, theme
from willviz.ui.drawing.rows import Row
from willviz.ui.drawing.sketch import (
    CODE,
    SMALL_CODE,
    TINY,
    Highlight,
    Sketch,
    elide,
    paragraph,
    width_of,
)
from willviz.ui.panes.blocks.block_list import Commands
from willviz.ui.panes.stack.chips import LEFT, RIGHT, flow, legend, reply_chips, token_chips
from willviz.ui.widgets.controls import Dispatch

_LONGEST = 12_000  # characters; more than a 2,048-token block holds
_LONGEST_FOLDED = 110
_MOST_WITH_FIGURES = 24
_UNBROKEN = "\u2060"  # keeps a line from breaking inside a marker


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
        self._fact, self._heat_map = display.state.why.fact, heat_map_at(display)

    def block(self, row: Row, width: float) -> Sketch:
        display, colours, sketch = self._display, self._colours, Sketch(width)
        part = display.part(row.source)
        labels = phrases.card_labels(display, row.source, row.dropped)
        if row.source in self._heat_map.notes:
            labels = [labels[0], self._heat_map.notes[row.source]]
        area, select = QRectF(0, 0, width, 0), partial(self._dispatch, Select(Spot(row.source)))
        sketch.on(area, select, name=part.block.text)
        y = self._header(sketch, row.source, " · ".join(filter(None, labels)), row.dropped)
        if self._as_tokens and part.ids and not row.dropped:
            y = flow(sketch, y + 2, token_chips(display, self._dispatch, row.source, part), True)
        else:
            y = self._body(sketch, y, row, part)
        area.setHeight(self._links(sketch, y, row.source) + 5)
        role = colours.of(part.block)
        stripe = colours.wash(role, 0.35) if row.dropped else role
        sketch.box(QRectF(0, 0, 4, area.height()), stripe, radius=2, under=True)
        heat = self._heat_map.blocks.get(row.source, 0)
        plain = colours.wash(role, 0.02 if row.dropped or heat else 0.08)
        fill = highlights.block_heat(self._heat_map, heat, plain)
        border = colours.ink if display.selected == row.source else ""
        hatch = colours.wash(role, 0.14) if row.dropped else ""
        sketch.box(area, fill, border, weight=1.5, hatch=hatch, under=True)
        sketch.height = area.height() + 5
        return sketch

    def _links(self, sketch: Sketch, y: float, source: Source) -> float:
        """What can be done with a block, under its text."""
        display, x = self._display, float(LEFT)
        links = self._commands(source) if display.selected == source else []
        if source == SUMMARY and display.call and display.call.before:
            show = partial(self._dispatch, ShowSummary(0))
            links = [("See the call that wrote it", show)]
        for text, click in links:
            x = sketch.link(x, y + 2, text, click)
        return y + 19 * bool(links)

    def summary_due(self, width: float) -> Sketch:
        sketch, colours = Sketch(width, 33), self._colours
        sketch.box(QRectF(0, 0, width, 28), "", colours.system)
        text = "A summary of the dropped turns goes here. The model writes it first."
        sketch.text(LEFT, 7, elide(text, TINY, width - 20), TINY, colours.muted)
        return sketch

    def open_block(self, width: float) -> Sketch:
        display, colours, sketch = self._display, self._colours, Sketch(width)
        part, answer = display.part(OPEN), display.answer
        label = "more amber, less sure" if display.steps else "the model writes here"
        label = self._heat_map.notes.get(OPEN, label)
        if answer and not answer.call:
            label = f"reply: {phrases.not_generated(answer.block)}"
        tokens = f" · {plural(part.tokens, 'marker token')}" if part.ids else ""
        y = self._header(sketch, OPEN, label + tokens, False) + 2
        if self._as_tokens:
            y = flow(sketch, y, token_chips(display, self._dispatch, OPEN, part), True)
        if display.steps:
            figures = self._as_tokens or len(display.steps) <= _MOST_WITH_FIGURES
            y = flow(sketch, y + 1, reply_chips(display, self._dispatch, self._as_tokens), figures)
            if key := legend(display):
                lines = paragraph(key, TINY, width - LEFT - RIGHT)
                sketch.write(LEFT, y + 2, lines, colours.muted)
                y += lines.height + 1
        elif display.turn is not None:
            words = answer.block.text if answer and not answer.call else phrases.activity(display)
            lines = paragraph(phrases.shortened(words, 400), CODE, width - LEFT - RIGHT)
            sketch.write(LEFT, y, lines, colours.muted)
            y += lines.height
        else:
            sketch.box(QRectF(LEFT, y, 2, 15), colours.assistant, radius=0)
            y += 17
        selected = display.state.cursor.spot == Spot(OPEN)
        rect = QRectF(0, 0, width, y + 6)
        sketch.box(rect, "", colours.ink if selected else colours.assistant, 8, 1.25, under=True)
        sketch.height = rect.height() + 1
        return sketch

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
            or row.source in (display.selected, SUMMARY, *self._heat_map.darkest)
            or row.source >= display.newest
        )
        most = _LONGEST if whole else _LONGEST_FOLDED * (1 if row.dropped else 2)
        body = highlights.excerpt(part.body, most, self._fact)
        text = body + _UNBROKEN.join(part.closer.replace("\n", "↵"))
        spans = [Highlight(len(body), len(text), colours.muted)]
        watched = highlights.watched(body, self._fact, row.dropped)
        if self._heat_map.tokens and not row.dropped:
            spans += self._heat_of_body(row.source, body, len(text))
            ink = colours.legible(colours.watch)  # its background has to show its attention
            watched = tuple(span._replace(colour=ink, background="") for span in watched)
        spans += watched
        spot = display.state.cursor.spot
        if spot and spot.source == row.source and spot.offset is not None and body == part.body:
            ends = whole_characters(part.pieces[: spot.offset + 1])
            stop = len("".join(ends)) - len(part.opener)
            if stop > 0:
                start = max(0, stop - len(ends[-1]))
                spans.append(Highlight(start, stop, colours.card, colours.ink))
        lines = paragraph(text, CODE, sketch.width - LEFT - RIGHT, tuple(spans))
        sketch.write(LEFT, y, lines, colours.muted if row.dropped else colours.ink)
        return y + lines.height

    def _heat_of_body(self, source: Source, body: str, end: int) -> list[Highlight]:
        """The closing marker is shaded as one, since joiners are drawn between its letters."""
        part, heat = self._display.part(source), self._heat(source)
        start, stop = len(part.opener), len(part.opener) + len(part.body)
        shown = len(commonprefix([body, part.body]))
        closer = highlights.within(heat, stop, stop + 1)
        spans = highlights.within(heat, start, start + shown)
        return spans + [span._replace(start=len(body), stop=end) for span in closer]
