"""The learner's own words for a lesson's blanks."""

import re
from collections.abc import Mapping

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.lessons.format import formulas
from willviz.lessons.format.lesson import Lesson
from willviz.why.recall_questions import name_in

LONGEST = 60
_STOPS = ".!?。！？"


def checked(lesson: Lesson, given: Mapping[str, str]) -> dict[str, str]:
    """Returns a value for every blank. A missing or empty one gets the blank's default."""
    values = lesson.defaults
    for blank in lesson.blanks:
        word = " ".join(encodable(given.get(blank.name, "")).split())
        if len(word) > LONGEST:
            raise Refusal(
                tr(
                    "{label}: use at most {most} characters, not {length:,}.",
                    label=blank.label,
                    most=LONGEST,
                    length=len(word),
                )
            )
        if word and not re.search(r"[^\W_]", word):
            raise Refusal(tr("{label}: use at least one letter or digit.", label=blank.label))
        values[blank.name] = word or blank.default
    return values


def typed_over(
    template: str, said: str, words: Mapping[str, str], lesson: Lesson
) -> dict[str, str]:
    """Finds the word that the learner typed in place of a blank in a suggested message."""
    for name in set(formulas.holes(template)) & set(lesson.defaults):
        before, _, after = formulas.fill(template, {**words, name: "\0"}).partition("\0")
        ending = f"{re.escape(after.rstrip(_STOPS))}[{_STOPS}]*"
        pattern = rf"{re.escape(before)}(.{{1,{LONGEST}}}?){ending}"
        match = re.fullmatch(pattern, said.strip(), re.IGNORECASE)
        typed = match[1].strip() if match and match[1].strip(f" {_STOPS}") else ""
        if name_in(f"{before}Ann") and not 0 < len(typed.split()) < 3:  # a name, told another way
            typed = _introduced_as(said)
        if typed:
            return {name: typed}
    return {}


def _introduced_as(said: str) -> str:
    """Finds a name in a message. One or two bare words count, and so does "i'm omar"."""
    bare = re.search(r"(?i)(?:\b(?:i am|i['’]?m) |^)([\w-]+(?: [\w-]+)?)[.!]*$", said.strip())
    return (name_in(said) or (bare[1] if bare else ""))[:LONGEST]
