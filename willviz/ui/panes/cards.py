"""Draws a role block: its markers and text, or its tokens, or the reply tinted by probability."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF

from willviz.app.exploring import GoToStep, Select, ShowSummary
from willviz.app.moment import Moment
from willviz.app.outline import Row
from willviz.app.state import Spot
from willviz.core.calls import whole_characters
from willviz.core.prompt import OPEN, SUMMARY, Part
from willviz.core.reasoning import UNTHINK, has_reasoning
from willviz.core.units import percent, plural, visible
from willviz.ui import phrases, theme
from willviz.ui.panes.listing import Commands
from willviz.ui.sketch import CODE, SMALL_CODE, TINY, Face, Mark, Sketch, elide, paragraph, width_of
from willviz.ui.widgets import Dispatch

_LEFT, _RIGHT = 12, 8
_LONGEST = 12_000  # characters; more than a 2,048-token block holds
_LONGEST_FOLDED = 110
_MOST_CHIPS = 2048
_MOST_WITH_FIGURES = 24
_UNBROKEN = "\u2060"  # keeps a line from breaking inside a marker
_FIGURE = Face(10)


class Chip(NamedTuple):
    text: str
    figure: str
    fill: str
    ink: str
    outlined: bool
    click: Callable[[], object]
    tip: str
    breaks: bool = False
    underline: Literal["", "solid", "dashed"] = ""


class Cards:
    def __init__(
        self,
        moment: Moment,
        dispatch: Dispatch,
        commands: Callable[[int], Commands],
        as_tokens: bool,
        unfolded: bool,
    ) -> None:
        self._commands = commands
        self._moment, self._dispatch = moment, dispatch
        self._as_tokens, self._unfolded, self._colours = as_tokens, unfolded, theme.current()

    def block(self, row: Row, width: float) -> Sketch:
        moment, colours, sketch = self._moment, self._colours, Sketch(width)
        part = moment.part(row.source)
        notes = phrases.card_notes(moment, row.source, row.dropped)
        sketch.on(
            area := QRectF(0, 0, width, 0), self._selecting(Spot(row.source)), name=part.block.text
        )
        y = self._header(sketch, part, " · ".join(filter(None, notes)), row.dropped)
        if self._as_tokens and part.ids and not row.dropped:
            y = _flow(sketch, y + 2, self._token_chips(row.source, part), True)
        else:
            y = self._body(sketch, y, row, part)
        area.setHeight(self._links(sketch, y, row.source) + 5)
        role = colours.of(part.block)
        stripe = colours.wash(role, 0.35) if row.dropped else role
        sketch.box(QRectF(0, 0, 4, area.height()), stripe, radius=2, under=True)
        sketch.box(
            area,
            colours.wash(role, 0.02 if row.dropped else 0.08),
            colours.ink if moment.selected == row.source else "",
            weight=1.5,
            hatch=colours.wash(role, 0.14) if row.dropped else "",
            under=True,
        )
        sketch.height = area.height() + 5
        return sketch

    def _links(self, sketch: Sketch, y: float, source: int) -> float:
        """What can be done with a block, under its text."""
        moment, x = self._moment, float(_LEFT)
        links = self._commands(source) if moment.selected == source else []
        if source == SUMMARY and moment.call and moment.call.before:
            show = partial(self._dispatch, ShowSummary(0))
            links = [("See the call that wrote it", show)]
        for text, click in links:
            x = sketch.link(x, y + 2, text, click)
        return y + 19 * bool(links)

    def summary_due(self, width: float) -> Sketch:
        sketch, colours = Sketch(width, 33), self._colours
        sketch.box(QRectF(0, 0, width, 28), "", colours.system)
        text = "A summary of the dropped turns goes here. The model writes it first."
        sketch.text(_LEFT, 7, elide(text, TINY, width - 20), TINY, colours.muted)
        return sketch

    def open_block(self, width: float) -> Sketch:
        moment, colours, sketch = self._moment, self._colours, Sketch(width)
        part, answer = moment.part(OPEN), moment.answer
        note = "more amber, less sure" if moment.steps else "the model writes here"
        if answer and not answer.call:
            note = f"reply: {phrases.not_generated(answer.block)}"
        tokens = f" · {plural(part.tokens, 'marker token')}" if part.ids else ""
        y = self._header(sketch, part, note + tokens, False) + 2
        if self._as_tokens:
            y = _flow(sketch, y, self._token_chips(OPEN, part), True)
        if moment.steps:
            figures = self._as_tokens or len(moment.steps) <= _MOST_WITH_FIGURES
            y = _flow(sketch, y + 1, self._reply_chips(), figures)
            if legend := _legend(moment):
                lines = paragraph(legend, TINY, width - _LEFT - _RIGHT)
                sketch.write(_LEFT, y + 2, lines, colours.muted)
                y += lines.height + 1
        elif moment.turn is not None:
            words = answer.block.text if answer and not answer.call else phrases.activity(moment)
            lines = paragraph(phrases.shortened(words, 400), CODE, width - _LEFT - _RIGHT)
            sketch.write(_LEFT, y, lines, colours.muted)
            y += lines.height
        else:
            sketch.box(QRectF(_LEFT, y, 2, 15), colours.assistant, radius=0)
            y += 17
        selected = moment.state.cursor.spot == Spot(OPEN)
        rect = QRectF(0, 0, width, y + 6)
        sketch.box(rect, "", colours.ink if selected else colours.assistant, 8, 1.25, under=True)
        sketch.height = rect.height() + 1
        return sketch

    def _selecting(self, spot: Spot) -> Callable[[], None]:
        return partial(self._dispatch, Select(spot))

    def _header(self, sketch: Sketch, part: Part, note: str, faded: bool) -> float:
        """The opening marker, with the role's name picked out, and a note on the right."""
        colours, role = self._colours, part.block.role
        room = sketch.width - _LEFT - _RIGHT
        note = elide(note, TINY, room - 60, left=True)
        taken = sketch.text(sketch.width - _RIGHT, 5, note, TINY, colours.muted, "right").width()
        text = "" if self._as_tokens else part.opener.replace("\n", "↵")
        if role not in text:
            text = f"{role} {text}"
        at = text.index(role)
        ink = colours.muted if faded else colours.legible(colours.role(role))
        marks = (Mark(at, at + len(role), ink, bold=True),)
        beside = width_of(text, SMALL_CODE) + 12 < room - taken
        lines = paragraph(text, SMALL_CODE, room, marks)
        top = 5 if beside else 20
        sketch.write(_LEFT, top, lines, colours.muted)
        return top + lines.height + 2

    def _body(self, sketch: Sketch, y: float, row: Row, part: Part) -> float:
        moment, colours = self._moment, self._colours
        whole = (
            self._unfolded
            or row.source in (moment.selected, SUMMARY)
            or row.source >= moment.newest
        )
        most = _LONGEST if whole else _LONGEST_FOLDED * (1 if row.dropped else 2)
        body = phrases.shortened(part.body, most)
        text = body + _UNBROKEN.join(part.closer.replace("\n", "↵"))
        marks = [Mark(len(body), len(text), colours.muted)]
        spot = moment.state.cursor.spot
        if spot and spot.source == row.source and spot.offset is not None and body == part.body:
            ends = whole_characters(part.pieces[: spot.offset + 1])
            stop = len("".join(ends)) - len(part.opener)
            if stop > 0:
                start = max(0, stop - len(ends[-1]))
                marks.append(Mark(start, stop, colours.card, colours.ink))
        lines = paragraph(text, CODE, sketch.width - _LEFT - _RIGHT, tuple(marks))
        sketch.write(_LEFT, y, lines, colours.muted if row.dropped else colours.ink)
        return y + lines.height

    def _token_chips(self, source: int, part: Part) -> Iterable[Chip]:
        colours, spot = self._colours, self._moment.state.cursor.spot
        content = colours.wash(colours.of(part.block), 0.24)
        start = self._moment.prompt.starts[source]
        for offset in range(min(part.tokens, _MOST_CHIPS)):
            marker = not part.head <= offset < part.tokens - part.tail
            token, here = part.ids[offset], Spot(source, offset)
            yield Chip(
                visible(part.pieces[offset]),
                str(token),
                colours.wash(colours.marker, 0.35) if marker else content,
                colours.muted if marker else colours.ink,
                spot == here,
                self._selecting(here),
                f"Token {start + offset + 1:,}, id {token}{', a role marker' * marker}",
            )
        if part.tokens > _MOST_CHIPS:
            more = f"and {part.tokens - _MOST_CHIPS:,} more"
            yield Chip(more, "", "", colours.muted, False, self._selecting(Spot(source)), "")

    def _reply_chips(self) -> Iterable[Chip]:
        moment, colours = self._moment, self._colours
        focus, written = moment.focus, moment.written
        texts = whole_characters([step.chosen.piece for step in moment.steps])
        for index, (step, text) in enumerate(zip(moment.steps, texts, strict=True)):
            chosen, later = step.chosen, index >= written
            # The first bytes of a character are shown as a dot, and the character with its last.
            shown = (
                visible(text.encode()).replace("␣", " ") if text.strip() else visible(text.encode())
            )
            doubt = round(0.08 + 0.82 * (1 - chosen.p), 2)
            figure = "forced" if step.forced else percent(chosen.p)
            yield Chip(
                visible(chosen.piece) if self._as_tokens else shown or "·",
                str(chosen.id) if self._as_tokens else figure,
                ""
                if later
                else colours.faint
                if step.forced
                else colours.wash(colours.unsure, doubt),
                colours.marker if later else colours.ink,
                index == focus,
                partial(self._dispatch, GoToStep(index)),
                f"“{visible(chosen.piece)}”, id {chosen.id}: {percent(chosen.p)}"
                + ", forced" * step.forced
                + ", limited by the grammar" * step.constrained,
                breaks=text.endswith("\n"),
                underline="solid" if step.forced else "dashed" if step.constrained else "",
            )


def _legend(moment: Moment) -> str:
    steps, call, words = moment.steps, moment.call, []
    if call and has_reasoning(call.block.text):
        ends = range(1, len(steps) + 1)
        cost = min(
            len(steps), 1 + bisect_left(ends, True, key=lambda n: UNTHINK in call.text_at(n))
        )
        words.append(f"Scratchpad: {plural(cost, 'token')}, hidden from the chat.")
    if any(step.forced for step in steps):
        words.append("Underlined: forced on the model.")
    if any(step.constrained for step in steps):
        words.append("Dashed: limited by a grammar.")
    return " ".join(words)


def _flow(sketch: Sketch, y: float, chips: Iterable[Chip], figures: bool) -> float:
    """Lays chips out in lines, and returns where they end."""
    colours, right = theme.current(), sketch.width - _RIGHT
    pitch, padding, gap = (34, 8, 3) if figures else (21, 2, 1)
    x = float(_LEFT)
    for chip in chips:
        text = elide(chip.text, CODE, right - _LEFT - padding)
        width = max(
            width_of(text, CODE) + padding, width_of(chip.figure, _FIGURE) + 2 if figures else 0
        )
        if x + width > right and x > _LEFT:
            x, y = _LEFT, y + pitch
        rect = QRectF(x, y, width, 19)
        sketch.box(rect, chip.fill, colours.ink if chip.outlined else "", 4, 1.5)
        sketch.text(x + width / 2, y + 2.5, text, CODE, chip.ink, "centre")
        if chip.underline:
            ends = QPointF(x + 1, y + 18.5), QPointF(x + width - 1, y + 18.5)
            sketch.rule(*ends, colours.ink, dashed=chip.underline == "dashed")
        if figures:
            sketch.text(x + width / 2, y + 19, chip.figure, _FIGURE, colours.muted, "centre")
        sketch.on(QRectF(x, y, width + gap, pitch), chip.click, chip.tip, chip.text)
        x = right if chip.breaks else x + width + gap
    return y + pitch - 2 if x > _LEFT else y
