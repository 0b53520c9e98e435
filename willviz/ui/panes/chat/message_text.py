"""Lays out a message's text: a user's as it was typed, and a reply's from its Markdown."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF

from willviz.app.why.marks import Marks
from willviz.core.prompt.source import Source
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import (
    MESSAGE,
    Face,
    Paragraph,
    Sketch,
    is_right_to_left,
    paragraph,
    width_of,
)
from willviz.ui.panes.chat.markdown import Passage

_CODE = Face(13, mono=True)
_INDENT, _CODE_MARGIN, _GAP, _BULLET_GAP = 24, 6, 4, 5


class _Laid(NamedTuple):
    passage: Passage
    text: Paragraph
    indent: float
    top: float


class MessageText:
    def __init__(
        self, found: Sequence[Passage], width: float, marks: Marks, source: Source
    ) -> None:
        self._laid: list[_Laid] = []
        self.width = self.height = 0.0
        numbers = max(width_of(each.bullet, MESSAGE) for each in found)
        overhang = max(0, round(numbers) + _BULLET_GAP - _INDENT)  # such as that of “100.”
        for each in found:
            if self._laid and not (each.code and self._laid[-1].passage.code):
                self.height += _GAP
            margin = _CODE_MARGIN if each.code else 0
            indent = margin + (min(width / 2, _INDENT * each.depth + overhang) if each.depth else 0)
            spans = (*each.styles, *highlights.marked(marks, source, each.text))
            room = width - indent - margin
            lines = paragraph(each.text, _CODE if each.code else MESSAGE, room, spans)
            self._laid.append(_Laid(each, lines, indent, self.height))
            self.width = max(self.width, width - room + lines.width)
            self.height += lines.height

    def draw(self, sketch: Sketch, x: float, y: float, ink: str, width: float) -> None:
        """Right-to-left text starts from the right of `width`."""
        for passage, lines, indent, top in self._laid:
            backwards = is_right_to_left(passage.text) and not passage.code
            if passage.code:
                band = QRectF(x, y + top, width, lines.height)
                sketch.box(band, theme.current().card, radius=0)
            if passage.bullet:
                # The mark makes its full stop follow the digits.
                number = f"\u200f{passage.bullet}" if backwards else passage.bullet
                bullet = paragraph(number, MESSAGE, 99)
                at = indent - _BULLET_GAP - bullet.width
                at = width - indent + _BULLET_GAP if backwards else at
                sketch.write(x + at, y + top, bullet, ink)
            at = width - indent - lines.width if backwards else indent
            sketch.write(x + at, y + top, lines, ink)
