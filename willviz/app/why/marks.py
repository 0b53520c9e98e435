"""The words to mark in the chat and the stack: the watched fact, and what a reply rests on."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from willviz.app.view.display_state import DisplayState
from willviz.core.prompt.source import Source
from willviz.why.facts import mentions


class MarkedSpan(NamedTuple):
    """Characters of a text. Where two overlap, the later one is drawn over the earlier."""

    start: int
    stop: int
    kind: Literal["cause", "word"]  # the sentence that a reply rests on, or a word that matters


@dataclass(frozen=True)
class Marks:
    """Equal marks draw the same, so a pane can skip a redraw."""

    fact: str = ""
    cause: Source | None = None  # its block should stay unfolded
    sentence: str = ""  # of that block

    def spans(self, source: Source, text: str) -> tuple[MarkedSpan, ...]:
        """Returns what to mark in a block's text as it is shown. The reply in view is `OPEN`."""
        at = text.find(self.sentence) if self.sentence and source == self.cause else -1
        cause = [MarkedSpan(at, at + len(self.sentence), "cause")] if at >= 0 else []
        return (*cause, *(MarkedSpan(*span, "word") for span in mentions(text, self.fact)))


def marks_at(display: DisplayState) -> Marks:
    return Marks(display.state.why.fact)
