"""The page around one lesson or many. Its script shows one at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from willviz.core.language import Language, Later, speaking, tr, tr_as
from willviz.core.units import megabytes
from willviz.exports.course import screens
from willviz.exports.course.chapter import Chapter, short_key
from willviz.exports.web.document import document
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.steps import SCRIPTS, STYLES, Surround, lesson_steps
from willviz.exports.web.views import Fullness, Views
from willviz.lessons.answers import sheet
from willviz.storage.progress import LONGEST_EXPLANATION

TITLE = Later("Why a chatbot forgets")
# What a page gives up, in this order, to stay within its size.
_FULLNESS = {
    Fullness(): None,
    Fullness(5, 4): Later(
        "To keep the page under {limit}, each token lists five candidates, and a fold opens to"
        " four blocks."
    ),
    Fullness(0, 0): Later(
        "To keep the page under {limit}, only one token of each reply lists its candidates, and"
        " folds don't open."
    ),
}


@dataclass(frozen=True)
class CoursePage:
    own_title: str  # the teacher's, if they gave one
    chapters: Sequence[Chapter]
    kind: Literal["lesson", "course", "scorm"]  # a single lesson has no index
    notes: bool  # the speaker's
    language: Language

    @property
    def title(self) -> str:
        with speaking(self.language):
            return (
                self.chapters[0].lesson.title
                if self.kind == "lesson"
                else self.own_title or TITLE()
            )

    @property
    def key(self) -> str:
        """It is the same in every language."""
        title = self.own_title or TITLE.message
        return short_key(8, title, *(chapter.key for chapter in self.chapters))

    def within(self, most_bytes: int) -> tuple[bytes, str] | None:
        """The fullest page that is smaller, and a sentence on what it gave up, or ""."""
        for fullness, sacrifice in _FULLNESS.items():
            with speaking(self.language):
                data = self._html(fullness).encode("utf-8", "replace")
            if len(data) < most_bytes:
                return data, sacrifice(limit=megabytes(most_bytes)) if sacrifice else ""
        return None

    def _html(self, fullness: Fullness) -> str:
        alone, reports = self.kind == "lesson", self.kind == "scorm"
        back = screens.link(f"← {tr('Back to the lesson') if alone else tr('Lessons')}", "lessons")
        body = join(
            "" if alone else screens.index(self.title, self.chapters, reports),
            *(self._lesson(at, fullness) for at in range(len(self.chapters))),
            screens.answers(self.title, self.chapters, back),
            screens.warning(),
            tag("template", id="course", data_plan=self._plan()),
        )
        stores = ["storage", "scorm"] if reports else ["storage"]
        scripts = [*SCRIPTS, *stores, "answers", "course"]
        return document(self.title, body, [*STYLES, "course"], scripts)

    def _lesson(self, at: int, fullness: Fullness) -> Html:
        chapter, surround = self.chapters[at], self._surround(at)
        views = Views(fullness, chat_language=chapter.chat_language)
        steps = lesson_steps(chapter.lesson, chapter.visits, views, self.notes, surround)
        if self.kind == "lesson":
            return tag("div.shelved", steps)
        # A browser with scripts keeps this as text, so it parses only the lesson that is opened.
        return tag("noscript.shelved", tag("div.anchor", id=chapter.address), steps)

    def _surround(self, at: int) -> Surround:
        if self.kind == "lesson":
            return Surround(tr("My answers"), screens.link(tr("My answers"), "answers", "home"))
        home = screens.link(tr("Lessons"), "lessons", "home")
        if at + 1 == len(self.chapters):
            return Surround(tr("My answers"), home)
        following = tr_as(
            "the next lesson", "Next: {title}", title=self.chapters[at + 1].lesson.title
        )
        return Surround(tr("Next lesson"), home, tag("p.aside.then.ahead", following))

    def _plan(self) -> str:
        plan = {
            "key": self.key,
            "reports": self.kind == "scorm",
            "file": {"format": sheet.FORMAT, "version": sheet.VERSION},
            "longest": LONGEST_EXPLANATION,
            "words": {name: words() for name, words in screens.WORDS.items()},
            "lessons": [chapter.plan() for chapter in self.chapters],
        }
        return json.dumps(plan, ensure_ascii=False, separators=(",", ":"))
