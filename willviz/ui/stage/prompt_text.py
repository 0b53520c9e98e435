"""The prompt in large type, as tokens or as its one raw text. A long one shows its end."""

import re

from PySide6.QtCore import QRectF

from willviz.app.view.display_state import DisplayState
from willviz.core.language import tr
from willviz.core.units import visible
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import Face, Highlight, Sketch, elide, paragraph, width_of
from willviz.ui.stage.lettering import SMALLEST, line_height

_MOST_TOKENS, _MOST_CHARACTERS = 200, 1200  # more than a slide holds


def tokens(display: DisplayState, width: float, height: float) -> Sketch:
    """Each block starts a line, and its role markers are grey."""
    colours = theme.current()
    chips = [
        (visible(piece), colours.of(part.block) if is_content else colours.marker, at == 0)
        for _, part in display.prompt.stack[-_MOST_TOKENS:]
        for at, piece in enumerate(part.pieces)
        for is_content in [part.head <= at < part.tokens - part.tail]
    ][-_MOST_TOKENS:]
    for size in (36, 28, 24, SMALLEST):
        face, x, line, placed = Face(size), 0.0, -1, []
        for text, colour, opens in chips:
            text = elide(text, face, width - 16)
            across = width_of(text, face) + 16
            if opens or line < 0 or x + across > width:
                x, line = 0, line + 1
            placed.append((x, line, across, text, colour))
            x += across + 4
        pitch = line_height(face) + 20
        if (hidden := line + 1 - int(height / pitch)) <= 0:
            break
    sketch, hidden = Sketch(width, height), hidden + 1 if hidden > 0 else 0
    if hidden:
        sketch.text(0, 0, f"⋯ {tr('earlier tokens')}", face, colours.muted)
    for x, line, across, text, colour in placed:
        if line >= hidden:
            y = (line - hidden + bool(hidden)) * pitch
            sketch.box(QRectF(x, y, across, pitch - 8), colours.wash(colour, 0.2))
            ink = colours.muted if colour == colours.marker else colours.ink
            sketch.text(x + 8, y + 6, text, face, ink)
    return sketch


def raw(display: DisplayState, fact: str, width: float, height: float) -> Sketch:
    sketch, colours, prompt = Sketch(width, height), theme.current(), display.prompt
    markers = {edge.strip() for _, part in prompt.stack for edge in (part.opener, part.closer)}
    pattern = "|".join(map(re.escape, sorted(markers - {""}, key=len, reverse=True)))
    whole, fill = prompt.text.rstrip(), colours.wash(colours.unsure, 0.3)
    size, length = 32, _MOST_CHARACTERS
    while length:
        text = f"…{whole[-length:]}" if len(whole) > length else whole
        marks = [Highlight(*found.span(), "", fill) for found in re.finditer(pattern, text)]
        marks += highlights.watched(text, fact)
        words = paragraph(text, Face(size, mono=True), width, tuple(marks))
        if words.height <= height:
            sketch.write(0, 0, words, colours.ink)
            break
        size, length = max(SMALLEST, size - 2), length if size > SMALLEST else int(length * 0.85)
    return sketch
