"""The pieces that several panes are made of."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from willviz.app.panes.chat import TRANSLATED
from willviz.app.why.marks import Marks
from willviz.core.prompt.source import Source
from willviz.exports.web.markup import Html, join, placed, tag


def head(title: str, summary: str = "") -> Html:
    return tag("header", tag("h3", title), " ", tag("span", summary))


def caption(text: str, tone: str = "") -> Html:
    return tag(f"p.caption.{'warns' if tone == 'cut' else ''}", text) if text else Html()


def marked(marks: Marks, source: Source, text: str) -> Html:
    """The text, with the words that matter and the sentence that a reply rests on."""
    spans, runs = marks.spans(source, text), []
    edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    for start, stop in pairwise(edges):
        kinds = {span.kind for span in spans if span.start <= start < span.stop}
        run = tag("b.fact", text[start:stop]) if "word" in kinds else text[start:stop]
        runs.append(tag("mark", run) if "cause" in kinds else run)
    return join(*runs)


def in_language(lang: str | None, words: str) -> str:
    return words if lang is None else tag("span", words, lang=lang)


def meaning(translation: str, style: str = "") -> Html:
    """Stands under a text of the chat. The model never read it, so it is marked as the app's."""
    if not translation:
        return Html()
    return tag(f"span.meaning.{style}", tag("small", TRANSLATED()), " ", translation)


def fold(summary: Html, inside: Sequence[Html]) -> Html:
    """A run of blocks, which opens if there is anything to show."""
    if not inside:
        return tag("div.run", tag("div", summary))
    return tag("details.run", tag("summary", summary), *inside)


def bar(label: str, p: float, figure: str, style: str = "", lang: str | None = None) -> Html:
    return tag(f"li{placed(w=p)}.{style}", tag("b", label, lang=lang), " ", figure)


def bars(rows: Iterable[Html], style: str = "") -> Html:
    return tag(f"ol.bars.{style}", *rows)


def listed(rows: Sequence[Html], name: str) -> Html:
    """Rows that scroll where there is no room for them, with the newest in view."""
    return tag("div.rows", tag("div", *rows), tabindex=0, role="group", aria_label=name)
