"""The learner's own words for a lesson's blanks."""

import re
from collections.abc import Mapping

from willviz.app.lessons import formulas
from willviz.app.lessons.lesson import Lesson
from willviz.core.blocks import encodable
from willviz.core.errors import Refusal

LONGEST = 60


def checked(lesson: Lesson, given: Mapping[str, str]) -> dict[str, str]:
    """A value for every blank: the default, where the given one is missing or empty."""
    values = lesson.defaults
    for blank in lesson.blanks:
        word = " ".join(encodable(given.get(blank.name, "")).split())
        if len(word) > LONGEST:
            raise Refusal(f"{blank.label}: use at most {LONGEST} characters, not {len(word):,}.")
        if word and not re.search(r"[^\W_]", word):
            raise Refusal(f"{blank.label}: use at least one letter or digit.")
        values[blank.name] = word or blank.default
    return values


def typed_over(
    template: str, said: str, words: Mapping[str, str], lesson: Lesson
) -> dict[str, str]:
    """The word that the learner put in place of a blank, in a message that the lesson began."""
    for name in set(formulas.holes(template)) & set(lesson.defaults):
        before, _, after = formulas.fill(template, {**words, name: "\0"}).partition("\0")
        pattern = rf"{re.escape(before)}(.{{1,{LONGEST}}}?){re.escape(after.rstrip('.!?'))}[.!?]*"
        if (match := re.fullmatch(pattern, said.strip(), re.IGNORECASE)) and match[1].strip(" .!?"):
            return {name: match[1].strip()}
    return {}
