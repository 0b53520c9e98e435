"""A lesson as a page holds it, with what the page's script needs to keep its answers."""

import json
from base64 import urlsafe_b64encode
from dataclasses import dataclass, replace
from hashlib import sha256
from urllib.parse import quote

from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Language, speaking
from willviz.lessons.format import library
from willviz.lessons.format.lesson import Lesson
from willviz.lessons.player.view import View, how_the_guess_went
from willviz.lessons.rehearsal.tour import Visit, tour


@dataclass(frozen=True)
class Chapter:
    lesson: Lesson
    visits: list[Visit]
    failed: list[int]  # the numbers of the steps in which a claim doesn't hold

    @classmethod
    def of(cls, lesson: Lesson, language: Language) -> "Chapter":
        """Its words are in `language`, and a refusal is in the caller's."""
        try:
            with speaking(language):
                visits, report = tour(shown := library.find(lesson.path))
        except Refusal:
            tour(lesson)
            raise
        return cls(shown, visits, [n for n, step in enumerate(report.steps, 1) if not step.held])

    @property
    def key(self) -> str:
        """Names its stored answers, which therefore last when the page is exported again, in any
        language."""
        return short_key(6, self.lesson.name, self.lesson.original.title)

    @property
    def chat_language(self) -> str:
        """A teacher's own lesson doesn't say which language its chat is in."""
        return ENGLISH.code if self.lesson.shipped else ""

    @property
    def address(self) -> str:
        """What follows # in a link to it."""
        return f"{quote(self.lesson.name, safe='', errors='replace')}/"

    @property
    def questions(self) -> list[View]:
        return [visit.after.view for visit in self.visits if visit.after.view.question]

    @property
    def last_question(self) -> str:
        return self.visits[-1].after.view.text

    def plan(self) -> dict[str, object]:
        """What goes into the answers file is as the lesson words it, whatever the language."""
        lesson = self.lesson.original
        return {
            "key": self.key,
            "address": self.address,
            "named": {"name": lesson.name, "title": lesson.title, "number": lesson.number},
            "steps": len(self.visits),
            "questions": [self._question(view) for view in self.questions],
            "ask": self.visits[-1].after.view.written_question,
        }

    def _question(self, view: View) -> dict[str, object]:
        """A question that is reworded gets a new key, so that an old guess never answers it."""
        step, guesses = self.lesson.steps[view.index].id, range(len(view.choices))
        return {
            "key": short_key(5, step, view.written_question, *view.written_choices),
            "index": view.index,
            "question": view.written_question,
            "choices": view.written_choices,
            "answer": None if view.answer is None else view.answer + 1,
            "closed": [how_the_guess_went(replace(view, guess=guess)) for guess in guesses],
            "open": [how_the_guess_went(replace(view, guess=n, answer=None)) for n in guesses],
        }


def short_key(length: int, *parts: str) -> str:
    return urlsafe_b64encode(sha256(json.dumps(parts).encode()).digest()).decode()[:length]
