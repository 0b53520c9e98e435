"""The figures of a slide that are drawn for it alone, and the line that names each figure."""

from PySide6.QtCore import QRectF

from willviz.app.panes import attention, budget, chat, phrases, plot, stack
from willviz.app.view.cache_cells import cells_at
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.report import report_at
from willviz.core import language
from willviz.core.calls import spoken
from willviz.core.language import Later, clauses, sentences, tr, tr_as, tr_count
from willviz.core.units import duration, mebibytes, odds, percent
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.sketch import Face, Sketch, elide, width_of
from willviz.ui.stage.lettering import (
    LABEL,
    SENTENCE,
    SPEECH,
    STRONG_LABEL,
    fitted,
    largest,
    translation,
)

TITLES = {
    "chat": Later("What you see"),
    "stack": Later("What the model gets"),
    "next_token": Later("Next token"),
    "cache": Later("KV cache"),
    "budget": Later("Budget"),
    "memory": Later("Memory"),
    "why": Later("Why?"),
}


def heading(figure: str, display: DisplayState, width: float) -> Sketch:
    sketch, colours = Sketch(width, 30), theme.current()
    x = sketch.text(0, 0, TITLES[figure](), STRONG_LABEL, colours.ink).right() + 14
    words = fitted(subject(figure, display), LABEL, width - x, 1, display.state.why.fact)
    sketch.write(x, 0, words, colours.muted)
    return sketch


def subject(figure: str, display: DisplayState) -> str:
    match figure:
        case "stack" if heat_map_at(display).shares:
            # Translators: the moment is such as "before writing “London”".
            return tr("Attention {moment}", moment=attention.moment(display))
        case "stack":
            return stack.size(display)
        case "budget" if curve := curve_at(display):
            return "".join(plot.heading(curve))
        case "budget" if display.counted:
            return str(budget.in_brief(display))
        case "next_token" if display.focus:
            before = " ".join(spoken(display.steps[: display.focus]).split())
            before = f"…{before[-60:]}" if len(before) > 60 else before
            return tr("Probabilities after “{words}”", words=before)
        case "next_token" if display.steps:
            return tr("Probabilities for the first token of the reply")
        case "cache":
            return tr("One cell for each token")
        case "memory":
            return tr_count(
                "{count:,} note, kept outside the model",
                "{count:,} notes, kept outside the model",
                len(display.state.notes),
            )
    return ""


def title_card(lines: tuple[str, ...], width: float, height: float) -> Sketch:
    sketch, colours = Sketch(width, height), theme.current()
    title = largest(lines[0], (Face(76, True), Face(52, True), Face(32, True)), width, height / 3)
    summary = largest(lines[1], (Face(32), SENTENCE), width, height / 3)
    y = (height - title.height - summary.height) * 0.4
    for words, ink in ((title, colours.user), (summary, colours.muted)):
        sketch.write((width - words.width) / 2, y, words, ink)
        y += words.height + 10
    return sketch


def cache_counts(display: DisplayState, width: float) -> Sketch:
    """The cache's figures, large, each above the words that say what it counts."""
    sketch, colours, cells = Sketch(width, 78), theme.current(), cells_at(display)
    use, call, shape = cells.use, cells.call, cells.model.shape if cells.model else None
    size = mebibytes(cells.held * shape.bytes_per_token) if shape and cells.held else ""
    counts = [
        (
            language.figure(cells.held),
            clauses(filter(None, [tr_as("under a count of cells", "cells"), size])),
        )
    ]
    if cells.held and cells.reusable is not None:
        counts.append(
            (language.figure(cells.reusable), tr_as("under a count of cells", "can be reused"))
        )
    elif call and cells.held:
        counts += [
            (language.figure(use.reused), tr_as("under a count of cells", "reused (faded)")),
            (language.figure(use.computed), tr_as("under a count of cells", "read (solid)")),
        ]
        counts.append(
            (language.figure(use.generated), tr_as("under a count of cells", "written (ringed)"))
        )
        counts += (
            [(duration(call.read_seconds), tr_as("under a time", "to read"))]
            if call.read_seconds
            else []
        )
    for at, (figure, words) in enumerate(counts):
        sketch.text(at * width / 5, 0, figure, Face(42, bold=True), colours.ink)
        lines = fitted(words, LABEL, width / 5 - 8, 2)
        sketch.write(at * width / 5, 50, lines, colours.muted)
        sketch.height = max(sketch.height, 50 + lines.height)
    return sketch


def looks(display: DisplayState, width: float, height: float) -> Sketch:
    """The tokens that get most attention, as bars out of 100%."""
    sketch, colours = Sketch(width, height), theme.current()
    sketch.text(0, 0, attention.lead(display), LABEL, colours.muted)
    rows, label = attention.looks(display, min(6, int((height - 34) / 36))), width / 5
    places = max([150.0, *(width_of(look.place, LABEL) for look in rows)])
    left, track = label + 14, width - label - places - 110
    for index, look in enumerate(rows):
        y = 34 + index * min(52, (height - 34) / len(rows))
        face = Face(SENTENCE.size, bold=look.watched)
        ink = colours.legible(colours.watch) if look.watched else colours.ink
        sketch.text(label, y, elide(look.piece, face, label), face, ink, "right")
        sketch.box(QRectF(left, y, track, 30), colours.faint, radius=4)
        sketch.box(QRectF(left, y, max(4, track * look.share), 30), highlights.AMBER, radius=4)
        sketch.text(left + track + 12, y, percent(look.share), face, colours.ink)
        sketch.text(width, y + 2, look.place, LABEL, colours.muted, "right")
    return sketch


def verdict(display: DisplayState, width: float, height: float) -> Sketch:
    """What the “Why?” pane says, beside the probabilities that prove it."""
    sketch, colours, report = Sketch(width, height), theme.current(), report_at(display)
    fact, half = report.words or display.state.why.fact, (width - 60) / 2 if report.bars else width
    title = largest(report.title, (Face(40, bold=True), Face(28, bold=True)), half, 70)
    sketch.write(0, 8, title, colours.ink)
    said = [report.whose, report.sentence, report.doing]
    if report.other:
        reply = phrases.shortened(report.other[1].strip(), 110)
        said.append(tr("{label}: “{reply}”", label=report.other[0], reply=reply))
    y = title.height + 18
    words = largest(sentences(*said), (SPEECH, SENTENCE, LABEL), half, height - y, fact)
    sketch.write(0, y, words, colours.ink)
    if report.other and (meaning := chat.translated_quote(display, report.other[1])):
        below = translation(meaning, half)
        if y + words.height + below.height <= height:
            sketch.write(0, y + words.height, below, colours.muted)
    if not report.bars:
        return sketch
    x, measured = width - half, fitted(report.measured, LABEL, half, 2, fact)
    sketch.write(x, 16, measured, colours.muted)
    y, bold = measured.height + 30, Face(28, bold=True)
    legend = fitted(report.legend, LABEL, half, 2)
    pitch = min(70, (height - y - (legend.height if report.legend else 0)) / len(report.bars))
    left = x + max(width_of(bar.label, SENTENCE) for bar in report.bars) + 14
    track = width - left - max(width_of(odds(bar.p), bold) for bar in report.bars) - 14
    for name, p in report.bars:
        bar = QRectF(left, y, max(4, track * p), 34)
        sketch.text(left - 14, y + 2, name, SENTENCE, colours.ink, "right")
        sketch.box(QRectF(left, y, track, 34), colours.faint, radius=4)
        sketch.box(bar, colours.watch, radius=4)
        sketch.text(left + track + 12, y, odds(p), bold, colours.ink)
        y += pitch
    if report.legend:
        sketch.write(x, y, legend, colours.muted)
    return sketch
