"""The bands of a slide: its words above the figure, and the answers and the footer below it."""

from dataclasses import replace

from PySide6.QtCore import QRectF

from willviz.app.panes import phrases
from willviz.app.panes.chat import (
    reply_words,
    side_by_side,
    translated,
    translated_reply,
    under_excerpt,
)
from willviz.app.panes.comparison import label
from willviz.app.view.answer_check import Check, check
from willviz.app.view.display_state import Answer, DisplayState
from willviz.core.language import Later, tr
from willviz.core.reasoning import answer_in
from willviz.core.settings import Settings
from willviz.lessons.slideshow.chat_show import Slide
from willviz.ui.drawing import theme
from willviz.ui.drawing.highlights import check_colour
from willviz.ui.drawing.sketch import Face, Sketch, elide, width_of
from willviz.ui.stage.lettering import (
    LABEL,
    SENTENCE,
    SPEECH,
    STRONG_LABEL,
    fitted,
    largest,
    line_height,
    translation,
)
from willviz.ui.widgets.model_badge import source_of, status_words
from willviz.why.forms import forms

_HEADLINE = (Face(42, bold=True), Face(34, bold=True), Face(28, bold=True))
_PAD, _GAP = 20, 16
FOOTER_HEIGHT = 32
_MEMORY = {
    "off": Later("Memory: off"),
    "all": Later("Memory: all"),
    "recall": Later("Memory: recall"),
}


def caption(slide: Slide, fact: str, most: float, width: float) -> Sketch:
    """The headline, the step's words and any warning, in no more than `most` pixels."""
    sketch, colours = Sketch(width), theme.current()
    headline = largest(slide.title, _HEADLINE, width, 54)
    if headline.text.endswith("…"):
        headline = fitted(slide.title, _HEADLINE[-1], width, 2)
    sketch.write(headline.start_in(width), 0, headline, colours.ink)
    y = headline.height + 4
    warning = fitted(slide.warning, STRONG_LABEL, width, 2)
    if slide.text:
        faces: tuple[Face, ...] = (SENTENCE, Face(22), LABEL)
        room = most - y - (warning.height + 4 if slide.warning else 0)
        if not slide.figure:  # the words are all that there is to look at
            faces = (Face(44), Face(32), *faces)
        words = largest(slide.text, faces, width, room, fact)
        y += 0 if slide.figure else round((room - words.height) * 0.35)
        ink = colours.muted if slide.figure else colours.ink
        sketch.write(words.start_in(width), y, words, ink)
        y += words.height
    if slide.warning:
        sketch.write(0, y + 4, warning, colours.legible(colours.cut))
        y += warning.height + 4
    sketch.height = y
    return sketch


def prediction(slide: Slide, width: float) -> Sketch:
    """The question for the room, with a lettered card for each choice."""
    sketch, colours = Sketch(width), theme.current()
    question = largest(slide.question, (Face(28, bold=True), STRONG_LABEL), width, 56)
    sketch.write(question.start_in(width), 0, question, colours.ink)
    pitch, top = (width + _GAP) / len(slide.choices), question.height + 8
    room = pitch - _GAP - 74
    choices = [largest(choice, (SENTENCE, LABEL), room, 80) for choice in slide.choices]
    height = max(choice.height for choice in choices) + 28
    for at, choice in enumerate(choices):
        card = QRectF(at * pitch, top, pitch - _GAP, height)
        sketch.box(card, colours.wash(colours.user), radius=14)
        disc = QRectF(card.x() + 14, card.center().y() - 18, 36, 36)
        sketch.box(disc, colours.user, radius=18)
        sketch.text(
            disc.center().x(), disc.y() + 6, "ABCD"[at], STRONG_LABEL, colours.card, "centre"
        )
        sketch.write(card.x() + 62, card.center().y() - choice.height / 2, choice, colours.ink)
    sketch.height = top + height
    return sketch


def next_message(text: str, meaning: str, fact: str, width: float) -> Sketch:
    sketch, colours = Sketch(width), theme.current()
    words = largest(text, (SPEECH, SENTENCE), width - 2 * _PAD, 62, fact)
    meaning = under_excerpt(words.text, meaning)
    below = translation(meaning, width - 2 * _PAD)
    sketch.height = 50 + words.height + below.height
    if meaning:
        sketch.write(_PAD, 38 + words.height, below, colours.muted)
    sketch.box(QRectF(0, 0, width, sketch.height), "", colours.user, 14, 2)
    sketch.text(_PAD, 11, tr("About to be sent"), LABEL, colours.muted)
    sketch.write(_PAD + words.start_in(width - 2 * _PAD), 38, words, colours.ink)
    return sketch


def checked(display: DisplayState, answer: Answer | None, fact: str) -> Check | None:
    """Whether an answer has the fact. A step's own `fact` comes before what the chat suggests."""
    if fact and answer and answer.call and answer.call.stop:
        return Check(fact, bool(forms(answer_in(answer.block.text), fact)))
    return check(display, answer)


def _mark(found: Check | None) -> str:
    if not found:
        return ""
    words = phrases.shortened(found.fact, 16)
    # Translators: the reply has these words, or lacks them.
    return tr("✓ has {fact}", fact=words) if found.found else tr("✕ lacks {fact}", fact=words)


def answers(display: DisplayState, fact: str, asked: bool, width: float) -> Sketch:
    """A card for the answer, or for each of two. With `asked`, a single one has its question."""
    sketch, colours = Sketch(width), theme.current()
    beside = display.beside
    pair = side_by_side(display.answer, beside) if beside else [display.answer]
    pitch = (width + _GAP) / len(pair)
    room = pitch - _GAP - 2 * _PAD
    checks = [checked(display, answer, fact) for answer in pair]
    # With a token selected the window shows the reply only that far, and a card shows it whole.
    whole = replace(display, answer=None) if display.call and display.call.stop else display
    said = [reply_words(whole, answer) for answer in pair]
    marked = next((found.fact for found in checks if found), display.state.why.fact)
    texts = [largest(text, (SPEECH, SENTENCE), room, 62, marked) for text, _ in said]
    question = display.history[display.newest] if asked and not beside else None
    before = translated(display, question) if question else ""
    replies = (
        under_excerpt(text.text, translated_reply(whole, answer))
        for text, answer in zip(texts, pair, strict=True)
    )
    below = [translation(" → ".join(filter(None, [before, each])), room) for each in replies]
    marks, titles = [_mark(found) for found in checks], []
    for at, mark in enumerate(marks):
        title = question.text if question else tr("The reply")
        if beside:
            title = " · ".join(filter(None, label(display, pair[at], pair[1 - at])))
        taken = width_of(mark, STRONG_LABEL) + _GAP if mark else 0
        titles.append(fitted(title, LABEL, room - taken, 2 if beside else 1))
    top = 38 + line_height(LABEL) * (max(title.layout.lineCount() for title in titles) - 1)
    sketch.height = top + 12 + max(a.height + b.height for a, b in zip(texts, below, strict=True))
    for at, found in enumerate(checks):
        tone = check_colour(found)
        card, x = QRectF(at * pitch, 0, pitch - _GAP, sketch.height), at * pitch + _PAD
        sketch.box(card, colours.wash(tone, 0.13), radius=14)
        if found:
            sketch.text(x + room, 11, marks[at], STRONG_LABEL, colours.legible(tone), "right")
        sketch.write(x, 11, titles[at], colours.muted)
        ink = colours.muted if said[at][1] else colours.ink
        sketch.write(x + texts[at].start_in(room), top, texts[at], ink)
        if below[at].height:
            sketch.write(x, top + texts[at].height, below[at], colours.muted)
    return sketch


def footer(words: str, alarm: bool, display: DisplayState, point: str, width: float) -> Sketch:
    """Says where the talk is, which switches are changed, and "recorded" or "live"."""
    sketch, colours = Sketch(width, FOOTER_HEIGHT), theme.current()
    info, when = source_of(display)

    def pill(right: float, text: str, fill: str, border: str = "") -> float:
        size = width_of(text, STRONG_LABEL) + 24
        sketch.box(QRectF(right - size, 0, size, FOOTER_HEIGHT), fill, border, 16, 3)
        sketch.text(right - 12, 4, text, STRONG_LABEL, colours.ink, "right")
        return right - size - 10

    live = when == "live"
    fill = colours.wash(colours.assistant if live else colours.unsure, 0.3)
    x = pill(width, status_words(when), fill)
    if info:
        name, ringed = elide(info.name, LABEL, 260), point == "model_button"
        x = pill(x, name, "", colours.pointer) if ringed else x
        x = x if ringed else sketch.text(x, 4, name, LABEL, colours.muted, "right").left() - 20
    for name, text in _switches(display.state.settings, point).items():
        if not alarm and x - width_of(text, STRONG_LABEL) > 170:
            x = pill(x, text, colours.faint, colours.pointer if name == point else "")
    ink = colours.legible(colours.cut) if alarm else colours.muted
    while not alarm and " · " in words and width_of(words, LABEL) > x:
        words = words.rpartition(" · ")[0]  # a hint at the keys is left out whole
    sketch.text(0, 4, elide(words, LABEL, x), LABEL, ink)
    return sketch


def _switches(settings: Settings, point: str) -> dict[str, str]:
    """Returns the switch that the step points at, and then each that is not as usual."""

    def named(of: Settings) -> dict[str, str]:
        return {
            "history_switch": tr("Send history: on") if of.history else tr("Send history: off"),
            "tools_switch": tr("Tools: on") if of.tools else tr("Tools: off"),
            "scratchpad_switch": tr("Scratchpad: on") if of.think else tr("Scratchpad: off"),
            "memory_menu": _MEMORY[of.memory](),
            "policy_menu": tr("When full: {policy}", policy=phrases.POLICIES[of.policy]()),
        }

    now, usual = named(settings), named(Settings())
    names = sorted(now, key=lambda name: name != point)
    return {name: now[name] for name in names if name == point or now[name] != usual[name]}
