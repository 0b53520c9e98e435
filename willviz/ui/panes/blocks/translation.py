"""The translation under a lesson's message. It stands outside the text that the model reads."""

from PySide6.QtCore import QRectF

from willviz.app.panes import chat
from willviz.core.language import tr
from willviz.ui.drawing import theme
from willviz.ui.drawing.sketch import SMALL, Highlight, Sketch, paragraph


def draw_translation(
    sketch: Sketch, words: str, area: QRectF, right: bool = False, brief: bool = False
) -> float:
    """Draws from the top of an area, and returns the height that it took.

    The label says that it isn't sent, unless it is `brief`, for where no tokens are counted.
    """
    if not words:
        return 0
    unsent = tr("app's translation, not sent: {translation}", translation=words)
    colours, text = theme.current(), chat.labelled(words) if brief else unsent
    start = text.rfind(words)
    lines = paragraph(
        text, SMALL, area.width(), (Highlight(start, start + len(words), colours.ink),)
    )
    x = area.right() - lines.width if right else area.left()
    sketch.write(x, area.top() + 2, lines, colours.muted)
    sketch.prose.pop()  # so that it isn't copied with a message, or named as the fact
    tip = tr("willviz added this translation. The model never sees it, and it takes no tokens.")
    sketch.on(QRectF(x, area.top() + 2, lines.width, lines.height), None, tip)
    return lines.height + 2
