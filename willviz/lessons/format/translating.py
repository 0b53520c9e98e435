"""Puts a shipped lesson into the current language. Its acts, checks and recording stay as one."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from willviz.app.panes.chat import SAID
from willviz.core.language import ENGLISH, current, translation
from willviz.core.settings import SYSTEM_PROMPT
from willviz.lessons.format import formulas
from willviz.lessons.format.lesson import Act, ExplainBack, Lesson, LessonStep
from willviz.lessons.format.limits import LINE_CHARACTERS

Reword = Callable[[str, str, str], str]  # takes a text's context, its key in the file, and the text

_HOLE = re.compile(r"(\{[^{}]*\})")
_LONGEST_SAID = 1200  # characters; of a longer text, only the first paragraph is translated
_MOST_NOTES = 5  # of one act; more are there for their bulk


def translated(lesson: Lesson) -> Lesson:
    lesson = lesson.original
    if current() is ENGLISH:
        return lesson
    found: set[str] = set()

    def reword(context: str, _: str, text: str) -> str:
        if (words := translation(context, text)) != text:
            found.add(words)
        return words

    return replace(reworded(lesson, reword), written=lesson, translated=frozenset(found))


def reworded(lesson: Lesson, reword: Reword) -> Lesson:
    """Passes each text that people read through `reword`, in their order. A teacher's are kept."""

    def own(place: str, key: str, text: str) -> str:
        looked_up = text and lesson.shipped
        return reword(f"lesson {lesson.name}{place}", key, text) if looked_up else text

    title, summary = own("", "title", lesson.title), own("", "summary", lesson.summary)
    lenders = {other: reworded(other, reword) for other in lesson.borrows}
    lent = {
        blank: shown
        for other, lender in lenders.items()
        for blank, shown in zip(other.blanks, lender.blanks, strict=True)
    }
    blanks = tuple(
        lent.get(blank) or replace(blank, label=own("", f"label of {blank.name}", blank.label))
        for blank in lesson.blanks
    )
    steps = []
    for index, step in enumerate(lesson.steps):
        if loan := lesson.loans.get(index):
            step = lenders[loan.lesson].steps[loan.index]
            step = step.with_notes_before(own("", "notes", loan.notes))
        else:
            step = _reworded_step(step, partial(own, f", step {step.id}"))
        steps.append(step)
    ending = {key: own("", f"explain_back {key}", text) for key, text in lesson.explain_back}
    return replace(
        lesson,
        title=title,
        summary=summary,
        blanks=blanks,
        steps=tuple(steps),
        explain_back=ExplainBack.model_construct(None, **ending),
    )


def _reworded_step(step: LessonStep, reword: Callable[[str, str], str]) -> LessonStep:
    def texts(table: object, *keys: str) -> dict[str, object]:
        return {key: reword(key, getattr(table, key)) for key in keys}

    changes = texts(step, "title", "text")
    if asked := step.predict:
        ask, choices = reword("ask", asked.ask), (reword("choice", c) for c in asked.choices)
        changes["predict"] = replace(asked, ask=ask, choices=tuple(choices))
    changes |= texts(step, "button", "headline", "see")
    changes["checks"] = [c.model_copy(update=texts(c, "claim", "otherwise")) for c in step.checks]
    return step.model_copy(update=changes | texts(step, "notes"))


def restated(lesson: Lesson, stored: str, step: int | None = None) -> str:
    """A title, question or choice that was stored as it is written, in the lesson's language now.

    `step` counts from 1, and is None for the title and the last page's question.
    """

    def texts(of: Lesson) -> tuple[str, ...]:
        if step is None:
            return of.title, of.explain_back.ask
        asked = of.steps[step - 1].predict if step <= len(of.steps) else None
        return (asked.ask, *asked.choices) if asked else ()

    pairs = zip(texts(lesson.original), texts(lesson), strict=True)
    for written, shown in sorted(pairs, key=lambda pair: pair[0].count("{")):
        parts = _HOLE.split(written)
        if written == shown or len(stored) > LINE_CHARACTERS:
            continue
        if found := re.fullmatch("(.*?)".join(map(re.escape, parts[::2])), stored):
            filled = dict(zip(parts[1::2], found.groups(), strict=True))
            return "".join(filled.get(part, part) for part in _HOLE.split(shown))
    return stored


def _put_in_the_chat(act: Act) -> list[str]:
    match act.verb:
        case "say" | "type" | "system" | "edit_result" | "note":
            return [act.value]
        case "add":
            return [block["text"] for block in act.value]
        case "filler":
            return [text for pair in act.value for text in pair]
        case "attach" if act.value:
            return [act.value["text"]]
    return []


def messages(lesson: Lesson) -> Iterator[str]:
    """Yields what the shipped steps put before the model, with its blanks unfilled."""
    for index, step in enumerate(lesson.steps):
        if not lesson.author_of(index).shipped:
            continue
        if step.fresh:
            yield SYSTEM_PROMPT.text
        for act in (*step.prepare, *step.do, *step.solution):
            for text in _put_in_the_chat(act):
                lines = formulas.fill(text, {**lesson.texts, **lesson.defaults}).splitlines()
                if act.verb != "note" or len(lines) <= _MOST_NOTES:
                    yield text


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W\d_]", _HOLE.sub("", text)))


def opening(text: str) -> str:
    return text if len(text) <= _LONGEST_SAID else text.partition("\n\n")[0] + " …"


def message_translations(lesson: Lesson, values: Mapping[str, str]) -> dict[str, str]:
    """The translation of each of the lesson's messages, by its text. It is "" if there is none."""
    if current() is ENGLISH:
        return {}
    texts = {name: translation(SAID, opening(text)) for name, text in lesson.texts.items()}
    found = {}
    for template in messages(lesson):
        shown = translation(SAID, template)
        sent = formulas.fill(template, {**lesson.texts, **values}).strip()
        words = formulas.fill(shown, {**texts, **values}).strip()
        is_english = (shown == template and has_words(template)) or words == opening(sent)
        found[sent] = "" if is_english else words
        passages, meanings = sent.split("\n\n"), found[sent].split("\n\n")
        if len(passages) == len(meanings):  # a document may be sent a paragraph at a time
            found |= zip(passages, meanings, strict=True)
    return found
