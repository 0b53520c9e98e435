"""What an empty chat says: to a newcomer, or at the start of a lesson."""

from willviz.core.language import tr, tr_as
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import MESSAGE, Face, Sketch, paragraph

_WIDE = 600


def usual_greeting() -> tuple[str, ...]:
    return (
        tr("Why does a chatbot forget?"),
        tr(
            "A language model keeps nothing between calls. The app sends it the whole chat again"
            " every turn, and whatever doesn't fit the budget is dropped."
        ),
        tr(
            "Tell it your name, let the chat grow, and ask for your name back. Then drag the"
            " budget down, and watch it forget."
        ),
    )


def welcome(width: float, greeting: tuple[str, ...]) -> Sketch:
    """The first of the paragraphs is a title. In a wide pane they stand large, in the middle."""
    sketch, colours, wide = Sketch(width), theme.current(), width >= _WIDE
    title, body = (Face(28, bold=True), Face(16)) if wide else (Face(19, bold=True), MESSAGE)
    sketch.name = tr_as("the row of an empty chat", "welcome")
    y = 70.0 if wide else 14.0
    for at, text in enumerate(greeting):
        lines = paragraph(text, body if at else title, min(width, _WIDE))
        x = (width - lines.width) / 2 if wide else 0
        sketch.write(x, y, lines, colours.muted if at else colours.ink)
        y += lines.height + 10
    sketch.height = y
    return sketch
