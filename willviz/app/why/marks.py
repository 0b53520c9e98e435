"""The words to mark in the chat and the stack: the watched fact, and what a reply rests on."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from willviz.app.view.display_state import DisplayState
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call, whole_characters
from willviz.core.prompt.source import OPEN, Source
from willviz.why.facts import mentions
from willviz.why.forms import forms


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
    steps: tuple[int, ...] = ()  # the reply's tokens that depend on the cause
    phrases: tuple[tuple[str, str], ...] = ()  # their words, each after a few of those before it
    any_form: bool = False  # of the fact
    rivals: bool = False  # those words stand in the fact's place, and must not pass for it

    def spans(self, source: Source, text: str) -> tuple[MarkedSpan, ...]:
        """Returns what to mark in a block's text as it is shown. The reply in view is `OPEN`."""
        at = text.find(self.sentence) if self.sentence and source == self.cause else -1
        cause = [MarkedSpan(at, at + len(self.sentence), "cause")] if at >= 0 else []
        words = set((forms if self.any_form else mentions)(text, self.fact))
        for lead, phrase in self.phrases if source == OPEN else ():
            if (at := text.find(lead + phrase)) >= 0:
                span = at + len(lead), at + len(lead + phrase)
                if self.rivals:
                    cause.append(MarkedSpan(*span, "cause"))
                else:
                    words.add(span)
        return (*cause, *(MarkedSpan(*span, "word") for span in sorted(words)))


def marks_at(display: DisplayState) -> Marks:
    why, found = display.state.why, display.verdict
    if not (found and found.causes and display.call):
        return Marks(why.fact, any_form=not why.literal)
    quote, phrases = found.quote, _phrases(display.call, found.dependent)
    cause, sentence = (quote.source, quote.text.strip()) if quote else (found.because[0], "")
    rivals = bool(why.fact) and not forms(display.call.reply, why.fact)
    steps = () if rivals else found.dependent
    return Marks(why.fact, cause, sentence, steps, phrases, not why.literal, rivals)


@cached_on_first
def _phrases(call: Call, steps: tuple[int, ...]) -> tuple[tuple[str, str], ...]:
    texts = whole_characters([step.chosen.piece for step in call.steps])
    reply, before, phrases = call.reply, "", []
    for depends, run in groupby(range(len(texts)), steps.__contains__):
        text = "".join(texts[step] for step in run)
        if depends and (phrase := text.strip()):
            lead = (before + text[: text.index(phrase)])[-12:].lstrip()
            phrases.append((lead if lead + phrase in reply else "", phrase))
        before += text
    return tuple(phrases)
