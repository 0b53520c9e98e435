"""Draws tokens one by one: a block's with their ids, and a reply's tinted by probability."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF

from willviz.app.exploring import GoToStep, Select
from willviz.app.moment import Moment
from willviz.app.state import Spot
from willviz.core.calls import whole_characters
from willviz.core.prompt import Part
from willviz.core.reasoning import UNTHINK, has_reasoning
from willviz.core.units import percent, plural, visible
from willviz.ui import theme
from willviz.ui.sketch import CODE, Face, Sketch, elide, width_of
from willviz.ui.widgets import Dispatch

LEFT, RIGHT = 12, 8  # a card's margins
_MOST_CHIPS = 2048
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


def token_chips(moment: Moment, dispatch: Dispatch, source: int, part: Part) -> Iterable[Chip]:
    colours, spot = theme.current(), moment.state.cursor.spot
    content = colours.wash(colours.of(part.block), 0.24)
    start = moment.prompt.starts[source]
    for offset in range(min(part.tokens, _MOST_CHIPS)):
        marker = not part.head <= offset < part.tokens - part.tail
        token, here = part.ids[offset], Spot(source, offset)
        yield Chip(
            visible(part.pieces[offset]),
            str(token),
            colours.wash(colours.marker, 0.35) if marker else content,
            colours.muted if marker else colours.ink,
            spot == here,
            partial(dispatch, Select(here)),
            f"Token {start + offset + 1:,}, id {token}{', a role marker' * marker}",
        )
    if part.tokens > _MOST_CHIPS:
        more = f"and {part.tokens - _MOST_CHIPS:,} more"
        yield Chip(more, "", "", colours.muted, False, partial(dispatch, Select(Spot(source))), "")


def reply_chips(moment: Moment, dispatch: Dispatch, as_tokens: bool) -> Iterable[Chip]:
    colours = theme.current()
    focus, written = moment.focus, moment.written
    texts = whole_characters([step.chosen.piece for step in moment.steps])
    for index, (step, text) in enumerate(zip(moment.steps, texts, strict=True)):
        chosen, later = step.chosen, index >= written
        # The first bytes of a character are shown as a dot, and the character with its last.
        shown = visible(text.encode()).replace("␣", " ") if text.strip() else visible(text.encode())
        doubt = round(0.08 + 0.82 * (1 - chosen.p), 2)
        figure = "forced" if step.forced else percent(chosen.p)
        yield Chip(
            visible(chosen.piece) if as_tokens else shown or "·",
            str(chosen.id) if as_tokens else figure,
            "" if later else colours.faint if step.forced else colours.wash(colours.unsure, doubt),
            colours.marker if later else colours.ink,
            index == focus,
            partial(dispatch, GoToStep(index)),
            f"“{visible(chosen.piece)}”, id {chosen.id}: {percent(chosen.p)}"
            + ", forced" * step.forced
            + ", limited by the grammar" * step.constrained,
            breaks=text.endswith("\n"),
            underline="solid" if step.forced else "dashed" if step.constrained else "",
        )


def legend(moment: Moment) -> str:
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


def flow(sketch: Sketch, y: float, chips: Iterable[Chip], figures: bool) -> float:
    """Lays chips out in lines, and returns where they end."""
    colours, right = theme.current(), sketch.width - RIGHT
    pitch, padding, gap = (34, 8, 3) if figures else (21, 2, 1)
    x = float(LEFT)
    for chip in chips:
        text = elide(chip.text, CODE, right - LEFT - padding)
        width = max(
            width_of(text, CODE) + padding, width_of(chip.figure, _FIGURE) + 2 if figures else 0
        )
        if x + width > right and x > LEFT:
            x, y = LEFT, y + pitch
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
    return y + pitch - 2 if x > LEFT else y
