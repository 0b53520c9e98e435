"""Draws tokens one by one: a block's with their ids, and a reply's tinted by probability."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF

from willviz.app.actions.navigation import GoToStep, Select
from willviz.app.panes import stack
from willviz.app.state import Spot
from willviz.app.view.display_state import DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import marks_at
from willviz.core.calls import Step, whole_characters
from willviz.core.language import Later, clauses, tr, tr_as
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import Source
from willviz.core.units import percent, visible
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import (
    CODE,
    Face,
    Sketch,
    elide,
    is_right_to_left,
    metrics,
    paragraph,
    width_of,
)
from willviz.ui.widgets.controls import Dispatch
from willviz.why.facts import token_mentions

LEFT, RIGHT = 12, 8  # a card's margins
_MOST_CHIPS = 2048
_FIGURE = Face(10)
_TOKEN = Later("Token {number:,}, id {id}")
_MARKER = Later("Token {number:,}, id {id}, a role marker")
_FORCED = Later("forced", "of a token")


class Chip(NamedTuple):
    text: str
    figure: str
    fill: str
    ink: str
    outlined: bool
    action: Select | GoToStep
    tip: str
    breaks: bool = False
    underline: Literal["", "solid", "dashed"] = ""
    watched: bool = False
    letter: str = ""  # the character that decides which way it runs; a marker has none


def token_chips(display: DisplayState, source: Source, part: Part) -> Iterable[Chip]:
    colours, spot = theme.current(), display.state.cursor.spot
    content = colours.wash(colours.of(part.block), 0.24)
    start, heat_map = display.prompt.starts[source], heat_map_at(display)
    watched = token_mentions(
        part.pieces[: part.tokens - part.tail], marks_at(display).fact, part.head
    )
    letters = _letters(whole_characters(part.pieces[:_MOST_CHIPS]))
    for offset in range(min(part.tokens, _MOST_CHIPS)):
        marker = not part.head <= offset < part.tokens - part.tail
        token, here = part.ids[offset], Spot(source, offset)
        fill = colours.wash(colours.marker, 0.35) if marker else content
        if heat_map.tokens:
            fill = highlights.heat(heat_map.of_token(start + offset), colours.faint)
        yield Chip(
            visible(part.pieces[offset]),
            heat_map.figure(start + offset) or str(token),
            fill,
            colours.ink,
            spot == here,
            Select(here),
            (_MARKER if marker else _TOKEN)(number=start + offset + 1, id=token),
            watched=offset in watched,
            letter="" if marker else letters[offset],
        )
    if part.tokens > _MOST_CHIPS:
        more = tr("and {tokens:,} more", tokens=part.tokens - _MOST_CHIPS)
        yield Chip(more, "", "", colours.muted, False, Select(Spot(source)), "")


def reply_chips(display: DisplayState, as_tokens: bool) -> Iterable[Chip]:
    colours = theme.current()
    focus, written = display.focus, display.written
    pieces, heat_map = [step.chosen.piece for step in display.steps], heat_map_at(display)
    texts, marks = whole_characters(pieces), marks_at(display)
    watched = {*token_mentions(pieces, marks.fact), *marks.steps}
    fragments, letters = stack.fragments(pieces), _letters(texts)
    detailed = as_tokens or display.state.details
    for index, (step, text) in enumerate(zip(display.steps, texts, strict=True)):
        chosen, later = step.chosen, index >= written
        shown, doubt = stack.chip_text(step, text, detailed), stack.doubt(step)
        figure = _FORCED() if step.forced else percent(chosen.p)
        figure = str(chosen.id) if as_tokens else figure
        tint = colours.faint if step.forced else colours.wash(colours.unsure, doubt)
        fill = "" if later else tint
        if heat_map.tokens:
            position = display.prompt.tokens + index
            fill, figure = highlights.heat(heat_map.of_token(position)), heat_map.figure(position)
        yield Chip(
            visible(chosen.piece) if as_tokens else fragments.get(index) or shown,
            figure,
            fill,
            colours.muted if later else colours.ink,
            index == focus,
            GoToStep(index),
            _tip(step),
            breaks=text.endswith("\n"),
            underline="solid" if step.forced else "dashed" if step.constrained else "",
            watched=index in watched and not later,
            letter="" if step.ends else letters[index],
        )


def _tip(step: Step) -> str:
    chosen = step.chosen
    facts = [
        tr(
            "“{token}”, id {id}: {percent}",
            token=visible(chosen.piece),
            id=chosen.id,
            percent=percent(chosen.p),
        )
    ]
    if step.forced:
        facts.append(_FORCED())
    if step.constrained:
        facts.append(tr_as("of a token", "limited by the grammar"))
    return clauses(facts)


def _letters(texts: list[str]) -> list[str]:
    """Each token's first letter, or else its first character. A fragment has its character's."""
    letters, letter = [], " "
    for text in reversed(texts):
        letter = next((c for c in text if c.isalpha()), text.strip()[:1] or " ") if text else letter
        letters.append(
            letter if letter.isprintable() and not unicodedata.combining(letter) else " "
        )
    return letters[::-1]


class ChipLines:
    """One pane's lines of chips. While a reply is written, only its last line is drawn anew."""

    def __init__(self, dispatch: Dispatch) -> None:
        self._line = lru_cache(maxsize=64)(partial(_line, dispatch))

    def flow(
        self,
        sketch: Sketch,
        area: QRectF,
        chips: Iterable[Chip],
        figures: bool,
        face: Face = CODE,
    ) -> float:
        """Lays chips out in lines from the top of an area, and returns where they end."""
        height = round(metrics(face).height()) + 5
        pitch, padding, gap = (height + 15, 8, 3) if figures else (height + 3, 4, 2)
        lines: list[list[tuple[Chip, float]]] = []
        used = room = area.width()
        faces = face, face._replace(bold=True)
        for chip in chips:
            text = elide(chip.text, face, room - padding)
            width = width_of(text, faces[chip.watched]) + padding
            width = max(width, width_of(chip.figure, _FIGURE) + 2) if figures else width
            if used + width > room:
                lines.append([])
                used = 0
            lines[-1].append((chip if text == chip.text else chip._replace(text=text), width))
            used = room if chip.breaks else used + width + gap
        backwards = is_right_to_left("".join(chip.letter for line in lines for chip, _ in line))
        y, style = area.top(), _Style(theme.current(), face, figures, backwards, height, pitch, gap)
        for line in lines:
            x = (
                area.right() + gap - sum(width + gap for _, width in line)
                if backwards
                else area.left()
            )
            sketch.include(self._line(x, y, style, *line))
            y += pitch
        return y - 2 if lines else y


class _Style(NamedTuple):
    colours: theme.Theme
    face: Face
    figures: bool
    backwards: bool
    height: int
    pitch: int
    gap: int


def _line(
    dispatch: Dispatch, x: float, y: float, style: _Style, *line: tuple[Chip, float]
) -> Sketch:
    sketch = Sketch(0)
    for index in _left_to_right([chip.letter for chip, _ in line], style.backwards):
        chip, width = line[index]
        _draw(sketch, chip, QRectF(x, y, width, style.height), style)
        area = QRectF(x, y, width + style.gap, style.pitch)
        sketch.on(area, partial(dispatch, chip.action), chip.tip, chip.text)
        x += width + style.gap
    return sketch


def _left_to_right(letters: list[str], backwards: bool) -> Iterable[int]:
    """Orders a line's chips as Qt orders a text that has one letter for each of them."""
    if not (backwards or any(map(is_right_to_left, letters))):
        return range(len(letters))
    base = "א" if backwards else "a"
    stand_ins = {"R": "א", "AL": "א", "L": "a", "EN": "1", "AN": "1"}
    kinds = (unicodedata.bidirectional(letter or base) for letter in letters)
    text = paragraph(base + "".join(stand_ins.get(kind, "!") for kind in kinds), CODE, 1e6)
    line = text.layout.lineAt(0)
    return sorted(range(len(letters)), key=lambda n: line.glyphRuns(n + 1, 1)[0].positions()[0].x())


def _draw(sketch: Sketch, chip: Chip, rect: QRectF, style: _Style) -> None:
    colours, face, middle = style.colours, style.face, rect.center().x()
    border = colours.ink if chip.outlined else colours.watch if chip.watched else ""
    sketch.box(rect, chip.fill, border, 4, 1.5)
    ink = colours.legible(colours.watch, chip.fill) if chip.watched else chip.ink
    sketch.text(middle, rect.y() + 2.5, chip.text, face._replace(bold=chip.watched), ink, "centre")
    if chip.underline:
        ends = rect.bottomLeft() + QPointF(1, -0.5), rect.bottomRight() + QPointF(-1, -0.5)
        sketch.rule(*ends, colours.ink, dashed=chip.underline == "dashed")
    if style.figures:
        sketch.text(middle, rect.bottom(), chip.figure, _FIGURE, colours.muted, "centre")
