"""Places the stack's rows in the window: a line for each, or with Details a card."""

from collections.abc import Callable
from functools import partial
from os.path import commonprefix

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.navigation import Select, ShowSummary
from willviz.app.panes import chat, phrases, stack
from willviz.app.panes.rows import Row
from willviz.app.panes.stack_rows import StackRow, StackRows
from willviz.app.state import Spot
from willviz.app.why.heat_map import PLAIN
from willviz.core.calls import whole_characters
from willviz.core.language import tr
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import OPEN, SUMMARY, Source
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
from willviz.ui.panes.blocks.block_list import Commands, cut_row
from willviz.ui.panes.blocks.text_selection import END_ISOLATE, ISOLATE, JOINER
from willviz.ui.panes.blocks.translation import draw_translation
from willviz.ui.panes.stack import line
from willviz.ui.panes.stack.chips import LEFT, RIGHT, ChipLines, reply_chips, token_chips
from willviz.ui.widgets.controls import Dispatch

_MOST_WITH_FIGURES = 24
_LONGEST_MEANING = 90  # characters, until its block is selected
_THIN = 18  # pixels, the height of a row that is no block
_LABEL_SHARE = 0.6  # of a line, which its label may take from a text that needs more
_LETTER_WIDTH = 7  # pixels, roughly


class Cards:
    def __init__(
        self,
        rows: StackRows,
        dispatch: Dispatch,
        commands: Callable[[Source], Commands],
        chip_lines: ChipLines,
        as_tokens: bool,
    ) -> None:
        self._rows, self._display, self._simple = rows, rows.display, not rows.detailed
        self._marks, self._heat_map = rows.marks, rows.heat_map
        self._dispatch, self._commands, self._flow = dispatch, commands, chip_lines.flow
        self._as_tokens, self._colours = as_tokens, theme.current()

    def basis(self, place: Row) -> object:
        """All that `draw` reads, for a plain block. Any other is drawn afresh each time."""
        display = self._display
        if self._as_tokens or self._heat_map is not PLAIN or place.source == display.selected:
            return None
        if place.source == SUMMARY:  # its link depends on the call
            return None
        row = self._rows.row(place)
        return row, self._meaning(row), self._colours, self._simple, self._marks

    def _meaning(self, row: StackRow) -> str:
        """The translation of a lesson's block, unless the chat shows that block and so has it."""
        if not (row.part and phrases.hidden_as(row.part.block)):
            return ""
        words = chat.under_excerpt(row.text, chat.translated(self._display, row.part.block))
        is_selected = self._display.selected == row.place.source
        return words if is_selected else phrases.shortened(words, _LONGEST_MEANING)

    def draw(self, place: Row, width: float) -> Sketch:
        row, sketch = self._rows.row(place), Sketch(width)
        if place.kind == "cut":
            return cut_row(width, row.text)
        sketch.name, sketch.value = row.name, row.text
        match place.kind:
            case "fold" if place.dropped:
                self._dropped_run(sketch, row)
            case "fold":
                self._sent_run(sketch, row)
            case "summary_due":
                self._summary_due(sketch, row)
            case "total":
                self._total(sketch, row)
            case "answer":
                self._reply(sketch, row)
            case _:
                self._block(sketch, row)
        return sketch

    def _block(self, sketch: Sketch, row: StackRow) -> None:
        display, colours, part = self._display, self._colours, row.part
        source, dropped, opens = row.place.source, row.place.dropped, row.place.kind == "opening"
        assert part is not None
        area = QRectF(0, 0, sketch.width, 0)
        sketch.on(area, partial(self._dispatch, Select(Spot(source))), name=part.block.text)
        y = self._line(sketch, row) if self._simple else self._header(sketch, row)
        if self._as_tokens and part.ids and not dropped:
            chips = token_chips(display, source, part)
            y = self._flow(sketch, _inside(sketch.width, y + 2), chips, True)
        elif not (self._simple or opens):
            y = self._body(sketch, y, row, part)
        if meaning := self._meaning(row):
            left = self._text_left(sketch)
            y += draw_translation(
                sketch, meaning, QRectF(left, y, sketch.width - left - line.COUNT_ROOM, 0)
            )
        if not opens:
            sketch.value, y = part.body, self._links(sketch, y, source)
        area.setHeight(y + line.TEXT_TOP)
        role, heat = colours.role(row.colour), self._heat_map.blocks.get(source, 0)
        plain = colours.wash(role, 0.02 if dropped or heat else 0.1)
        fill = highlights.block_heat(self._heat_map, heat, plain)
        border = colours.ink if display.selected == source and not opens else ""
        line.backdrop(sketch, area.height(), role, fill, border, dropped)

    def _line(self, sketch: Sketch, row: StackRow) -> float:
        colours, area, text = self._colours, line.text_area(sketch.width), row.text
        left, y, room, label = area.left(), area.top(), area.width(), _small_print(row)
        line.ends(sketch, row)
        share = max(room * _LABEL_SHARE, room - width_of(text[:80], MESSAGE) - 12)
        if label and (row.wraps or width_of(label, SMALL) > share):
            above = paragraph(label, SMALL, room)
            sketch.write(left, y + 2, above, colours.muted)
            sketch.prose.pop()  # it isn't the block's text, to be selected
            y += above.height + 5
            if not text:
                return y
        elif label:
            taken = sketch.text(area.right(), y + 2, label, SMALL, colours.muted, "right")
            room -= taken.width() + 8
        if not (row.wraps or row.place.kind == "opening"):
            most = int(room / _LETTER_WIDTH)
            text = " ".join(phrases.excerpt(text, most, self._marks.fact).split())
            bolder = sum(stop - start for start, stop, _ in self._marks.spans(OPEN, text)) * 1.5
            text = elide(text, MESSAGE, room - bolder - 1)
        if row.place.kind == "opening":
            words, ink = paragraph(text, MESSAGE, room), colours.muted
        else:
            marked = highlights.marked(self._marks, row.place.source, text)
            words = paragraph(text, MESSAGE, room, marked)
            ink = colours.muted if row.place.dropped else colours.ink
        sketch.write(left + words.start_in(room), y, words, ink)
        return max(line.HEIGHT - line.TEXT_TOP, y + words.height)

    def _dropped_run(self, sketch: Sketch, row: StackRow) -> None:
        colours, area, label = self._colours, line.text_area(sketch.width), _small_print(row)
        line.ends(sketch, row)
        watched = highlights.watched(row.text, self._rows.fact)
        words = paragraph(row.text, MESSAGE, area.width(), watched)
        sketch.write(area.left(), area.top(), words, colours.muted)
        y = area.top() + words.layout.lineAt(words.layout.lineCount() - 1).y()
        if label:
            if words.width + 8 + width_of(label, SMALL) > area.width():
                y += 18
            sketch.text(area.right(), y + 2, label, SMALL, colours.muted, "right")
        fill = highlights.block_heat(self._heat_map, self._heat_map.of_run(row.place.folded))
        line.backdrop(sketch, line.HEIGHT + y - line.TEXT_TOP, colours.marker, fill, hatched=True)

    def _sent_run(self, sketch: Sketch, row: StackRow) -> None:
        if strength := self._heat_map.of_run(row.place.folded):
            fill = highlights.block_heat(self._heat_map, strength)
            sketch.box(QRectF(0, 0, sketch.width, _THIN), fill)
        room = sketch.width - line.figure(sketch, row, 1).width() - 32
        sketch.text(14, 1, elide(f"▸ {row.text}", BODY, room), BODY, self._colours.muted)
        sketch.height = _THIN + line.GAP

    def _total(self, sketch: Sketch, row: StackRow) -> None:
        left, colours = line.figure(sketch, row, 2).left(), self._colours
        word = sketch.text(left - 10, 2, row.role, BODY, colours.muted, "right")
        sketch.rule(QPointF(word.left(), 1), QPointF(sketch.width, 1), colours.ink)
        sketch.value, sketch.height = row.figure, _THIN + line.GAP

    def _text_left(self, sketch: Sketch) -> float:
        return line.text_area(sketch.width).left() if self._simple else LEFT

    def _links(self, sketch: Sketch, y: float, source: Source) -> float:
        """What can be done with a block, under its text."""
        display, x = self._display, self._text_left(sketch)
        links = self._commands(source) if display.selected == source else []
        if source == SUMMARY and display.call and display.call.before:
            show = partial(self._dispatch, ShowSummary(0))
            links = [(tr("See the call that wrote it"), show)]
        for text, click in links:
            x = sketch.link(x, y + 2, text, click)
        return y + 19 if links else y

    def _summary_due(self, sketch: Sketch, row: StackRow) -> None:
        words = paragraph(row.text, SMALL, sketch.width - LEFT - RIGHT)
        sketch.box(
            QRectF(0, 0, sketch.width, words.height + 14), "", self._colours.role(row.colour)
        )
        sketch.write(LEFT, 7, words, self._colours.muted)
        sketch.height = words.height + 14 + line.GAP

    def _reply(self, sketch: Sketch, row: StackRow) -> None:
        display, colours, face = self._display, self._colours, MESSAGE if self._simple else CODE
        if self._simple:
            line.ends(sketch, row)
            area = line.text_area(sketch.width).adjusted(0, -2, 8, -2)
        else:
            area = _inside(sketch.width, self._header(sketch, row) + 2)
        y, note = area.top(), row.text
        if display.answer:
            sketch.value = display.answer.block.text or row.text
        if steps := display.steps:
            figures = self._as_tokens or not (self._simple or len(steps) > _MOST_WITH_FIGURES)
            y = self._flow(sketch, area, reply_chips(display, self._as_tokens), figures, face)
            note, face = stack.legend(display), SMALL
        if note:
            words = paragraph(note, face, area.width())
            sketch.write(area.left() + words.start_in(area.width()), y + 2, words, colours.muted)
            y += words.height + 2
        working = " ".join(chat.translated_working(display).split())
        y += draw_translation(sketch, working, QRectF(area.left(), y, area.width(), 0))
        selected = display.state.cursor.spot == Spot(OPEN)
        border = colours.ink if selected else colours.assistant
        line.backdrop(sketch, max(line.HEIGHT, y + 3), colours.assistant, "", border)

    def _heat(self, source: Source) -> list[Highlight]:
        if (start := self._display.prompt.starts.get(source)) is None:
            return []
        return highlights.heated(self._display.part(source), start, self._heat_map)

    def _header(self, sketch: Sketch, row: StackRow) -> float:
        """The opening marker with the role's name picked out, a label, and the figure."""
        colours, role, label = self._colours, row.role, _small_print(row)
        if row.place.kind == "opening":
            label = label or row.text
        right = sketch.width - max(line.COUNT_ROOM, line.figure(sketch, row, 3).width() + 16)
        room = right - LEFT
        label = elide(label, TINY, room - 40, left=True)
        taken = sketch.text(right, 5, label, TINY, colours.muted, "right").width()
        text = row.part.opener.replace("\n", "↵") if row.part and not self._as_tokens else ""
        heat = highlights.within(self._heat(row.place.source), 0, len(text)) if text else []
        if row.part and row.part.block.role in text:
            role = row.part.block.role  # as the template spells it
        else:
            text, heat = f"{role} {text}", highlights.within(heat, -len(role) - 1, len(text))
        at = text.index(role)
        ink = colours.muted if row.place.dropped else colours.legible(colours.role(row.colour))
        spans = (*heat, Highlight(at, at + len(role), ink, bold=True))
        beside = width_of(text, SMALL_CODE) + 12 < room - taken
        lines = paragraph(text, SMALL_CODE, room, spans)
        top = 5 if beside else 20
        sketch.write(LEFT, top, lines, colours.muted)
        return top + lines.height + 2

    def _body(self, sketch: Sketch, y: float, row: StackRow, part: Part) -> float:
        display, colours, body = self._display, self._colours, row.text
        source, dropped = row.place.source, row.place.dropped
        closer = JOINER.join(part.closer.replace("\n", "↵"))  # a line doesn't break inside it
        backwards = is_right_to_left(body)
        text = body + (ISOLATE + closer + END_ISOLATE if backwards else closer)
        spans = [Highlight(len(body), len(text), colours.muted)]
        if self._heat_map.tokens and not dropped:
            spans += self._heat_of_body(source, body, len(text))
        spans += highlights.marked(self._marks, source, body)
        spot = display.state.cursor.spot
        if spot and spot.source == source and spot.offset is not None and body == part.body:
            ends = whole_characters(part.pieces[: spot.offset + 1])
            stop = len("".join(ends)) - len(part.opener)
            if stop > 0:
                start = max(0, stop - len(ends[-1]))
                spans.append(Highlight(start, stop, colours.card, colours.ink))
        room = sketch.width - LEFT - (line.COUNT_ROOM if dropped else RIGHT)
        lines = paragraph(text, BODY if backwards else CODE, room, tuple(spans))
        ink = colours.muted if dropped else colours.ink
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


def _small_print(row: StackRow) -> str:
    return " · ".join(filter(None, [row.label, row.aside]))


def _inside(width: float, top: float) -> QRectF:
    return QRectF(LEFT, top, width - LEFT - RIGHT, 0)
