"""The stage's type sizes, and text that is shortened to fit its room."""

import re
from bisect import bisect_left
from functools import lru_cache

from willviz.app.panes import chat, phrases
from willviz.ui.drawing import highlights
from willviz.ui.drawing.sketch import Face, Paragraph, metrics, paragraph

SMALLEST = 20  # pixels, on a page of 1280 × 720
LABEL, STRONG_LABEL = Face(SMALLEST), Face(SMALLEST, bold=True)
SENTENCE, SPEECH = Face(24), Face(28)


def line_height(face: Face) -> int:
    return round(metrics(face).height() + 1)


def run_together(text: str) -> str:
    """Each run of blanks becomes one space. A no-break space stays, as in Spanish's "91 %"."""
    return re.sub(r"[^\S\u00a0\u202f]+", " ", text).strip()


def fitted(text: str, face: Face, width: float, lines: int, fact: str = "") -> Paragraph:
    """Lays text out on at most `lines` lines, shortened if need be, with the fact marked."""
    most = int(max(1, lines) * width / face.size * 4)  # more characters than could fit
    text = phrases.excerpt(run_together(text), most, fact)
    shown = _shortened(text, face, width, max(1, lines), fact)
    return paragraph(shown, face, width, highlights.watched(shown, fact))


@lru_cache(maxsize=512)
def _shortened(text: str, face: Face, width: float, lines: int, fact: str) -> str:
    def overflows(length: int) -> bool:
        part = phrases.excerpt(text, length, fact)
        laid = paragraph.__wrapped__(part, face, width, highlights.watched(part, fact))
        return laid.layout.lineCount() > lines

    whole = 2 * len(text)  # no character takes more room than two letters
    if not overflows(whole):
        return text
    length = bisect_left(range(whole), True, key=overflows) - 1
    if length < 1:  # not even the fact has room
        return _shortened(text, face, width, lines, "") if fact else "…"
    return phrases.excerpt(text, length, fact)


def translation(words: str, width: float, lines: int = 2) -> Paragraph:
    """What a lesson's message means, after its label. It takes no room if there are no words."""
    laid = fitted(chat.labelled(words), LABEL, width, lines)
    return laid if words else laid._replace(width=0, height=0)


def largest(
    text: str, faces: tuple[Face, ...], width: float, height: float, fact: str = ""
) -> Paragraph:
    """Uses the first face in which all the text fits, and otherwise shortens it in the last."""
    for face in faces:
        words = fitted(text, face, width, int(height / line_height(face)), fact)
        if words.text == run_together(text):
            break
    return words
