"""Lists the texts of the data files that a catalog translates."""

from collections.abc import Iterator
from dataclasses import dataclass

from willviz.app.panes.chat import FILLER, SAID
from willviz.core.reasoning import answer_in, reasoning_in
from willviz.lessons.format import formulas, library, translating
from willviz.lessons.format.lesson import Lesson, LessonStep
from willviz.storage import filler, glossary
from willviz.storage.models import catalog
from willviz.why.findings import Point, Verdict

_GLOSSARY = "resources/glossary.toml"
_FORMS = "Every form that a sentence may have, such as the plural, with | between them."
_HINTS = {
    "title": "a heading",
    "button": "a button, of about 30 letters at most",
    "headline": "a heading for what happened",
    "ask": "the question to guess at",
    "choice": "an answer to the question above",
    "see": "what happened",
    "claim": "ticked if it held",
    "otherwise": "why an attempt falls short",
    "notes": "for the speaker",
}


@dataclass(frozen=True)
class DataText:
    context: str
    text: str
    file: str
    notes: tuple[str, ...] = ()  # for the translator


def data_texts() -> Iterator[DataText]:
    """The glossary comes first, since its terms recur in all the rest."""
    for term, definition in glossary.in_english().items():
        yield DataText(glossary.NAME, term, _GLOSSARY)
        yield DataText(glossary.FORMS, glossary.english_forms(term), _GLOSSARY, (_FORMS,))
        yield DataText(glossary.DEFINITION, definition, _GLOSSARY, (f"Defines “{term}”.",))
    for lesson in library.lessons():
        yield from _captions(lesson.original)
        yield from _chat(lesson.original)
    for exchange in filler.exchanges():
        for block in exchange:
            yield DataText(FILLER, block.text, "resources/filler.toml")
    for entry in catalog.entries():
        yield DataText("about a model", entry.about, "models/catalog.toml")


def _file(lesson: Lesson) -> str:
    return f"resources/lessons/{lesson.path.name}"


def _captions(lesson: Lesson) -> list[DataText]:
    found = []
    steps = {f"lesson {lesson.name}, step {step.id}": step for step in lesson.steps}

    def collect(context: str, key: str, text: str) -> str:
        if context.partition(",")[0] == f"lesson {lesson.name}":  # and not one that it borrows from
            note = f"{key}: {_HINTS[key]}." if key in _HINTS else f"{key}."
            terms = steps[context].terms if key in ("text", "see") else ()
            if used := [term for *_, term in glossary.places_of(terms, text)]:
                note += f" Use the glossary's words for: {', '.join(used)}."
            found.append(DataText(context, text, _file(lesson), (note,)))
        return text

    translating.reworded(lesson, collect)
    return found


def _chat(lesson: Lesson) -> Iterator[DataText]:
    if not lesson.has_acts_of_its_own:
        return
    note = ("Shown under the English that the model is given.",)
    for template in translating.messages(lesson):
        named = (lesson.texts[name] for name in formulas.holes(template) if name in lesson.texts)
        for text in filter(translating.has_words, (template, *map(translating.opening, named))):
            yield DataText(SAID, text, _file(lesson), note)
    note = ("The model wrote this. Keep its mistakes, and stop where it stops.",)
    for text in filter(translating.has_words, _recorded(lesson)):
        yield DataText(SAID, text, _file(lesson), note)


def _recorded(lesson: Lesson) -> Iterator[str]:
    """Each reply, working, summary and note that the model wrote in the lesson's recording."""
    from willviz.worker.replay import recordingfile  # its schema is slow to import

    path = library.recording_path(lesson)
    for model in recordingfile.load(path).models if path.exists() else ():
        for played in (each for answer in model.answers for each in answer.calls):
            yield from played.notes
            if played.call.stop != "tool_call":
                yield reasoning_in(played.call.block.text)
                yield played.call.reply.strip()
        for found in model.findings.values():  # a drag shows the answers that a curve has measured
            if isinstance(found, Point) and found.call:
                yield found.call.reply.strip()
            elif isinstance(found, Verdict) and found.other_reply:
                yield answer_in(found.other_reply).strip()


def unmarked_terms() -> Iterator[str]:
    """Names each caption that has a term of its step in English, and lacks it as translated."""
    for lesson in library.lessons():
        pairs = enumerate(zip(lesson.original.steps, lesson.steps, strict=True))
        for index, (written, shown) in pairs:
            for key in () if index in lesson.loans else ("text", "see"):
                for term in sorted(_marked(written, key) - _marked(shown, key)):
                    place = f"lesson {lesson.name}, step {shown.id}"
                    yield f"{place}: its {key} lacks “{glossary.name(term)}” ({term})."


def _marked(step: LessonStep, key: str) -> set[str]:
    return {term for *_, term in glossary.places_of(step.terms, getattr(step, key))}
