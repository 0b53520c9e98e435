"""What an empty chat says to a newcomer."""

from willviz.ui import theme
from willviz.ui.sketch import BODY, Face, Sketch, paragraph


def welcome(width: float) -> Sketch:
    sketch, colours, y = Sketch(width), theme.current(), 14.0
    for text, face, colour in (
        ("Why does a chatbot forget?", Face(17, bold=True), colours.ink),
        (
            "A language model keeps nothing between calls. The app sends it the whole chat again"
            " every turn, and whatever doesn't fit the budget is left out.",
            BODY,
            colours.muted,
        ),
        (
            "Tell it your name, let the chat grow, and ask for your name back. Then drag the"
            " budget down, and watch it forget.",
            BODY,
            colours.muted,
        ),
    ):
        lines = paragraph(text, face, width)
        sketch.write(0, y, lines, colour)
        y += lines.height + 10
    sketch.height = y
    return sketch
