"""All that the lesson panel draws, as one value. Its texts are plain, with their blanks filled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from willviz.core.language import sentences, tr
from willviz.lessons.format.lesson import Lesson, StackView

# A rehearsal is a recording made on this machine, with the live model behind it for all else.
Mode = Literal["live", "recorded", "rehearsed"]
Phase = Literal[
    "preparing",  # setting the scene, or catching up with an earlier visit
    "predict",  # waits for a guess
    "act",  # waits for the button, or for the learner to do it by hand
    "working",  # the model is at work
    "see",
    "explain",  # the last page: explain it back
    "answer",  # the last page, with a good answer
]


@dataclass(frozen=True)
class ClaimOutcome:
    claim: str
    held: bool
    measured: str  # the figures that decided it, such as "odds = 0.02%"
    otherwise: str = ""  # why a challenge isn't solved yet, if this doesn't hold
    known: bool = True  # it could be measured


@dataclass(frozen=True)
class View:
    lesson: Lesson
    index: int  # len(lesson.steps) on the last page
    phase: Phase
    mode: Mode
    title: str
    text: str
    panes: tuple[str, ...]
    point: str | None
    notes: str  # for the speaker
    next_title: str  # empty on the last page
    values: Mapping[str, str]  # of the lesson's blanks
    stack_view: StackView = "blocks"
    terms: tuple[str, ...] = ()  # of the glossary, to mark in its texts
    question: str = ""  # the prediction, if the step has one
    choices: tuple[str, ...] = ()
    # As the lesson's file words them, for what is stored. The last page has a question too.
    written_question: str = ""
    written_choices: tuple[str, ...] = ()
    guess: int | None = None
    answer: int | None = None  # the right choice, once it has been seen to be right
    button: str = ""  # the label of the step's action; empty if it has none
    see: str = ""  # what happened; on the last page, the good answer
    headline: str = ""  # what the step showed, once its claims have held
    fact: str = ""  # what the reply should or shouldn't have, once the step has run
    outcomes: tuple[ClaimOutcome, ...] = ()
    surprise: str = ""  # in place of `see`, when the run went otherwise
    offers_verdict: bool = False
    challenge: bool = False  # can be tried again, or solved by the lesson
    unasked: bool = False  # the attempt was checked without asking the model
    explanation: str = ""  # the learner's own words
    roaming: bool = False  # the learner has left the script: every pane shows
    strayed: bool = False  # the chat is no longer the script's
    own_draft: bool = False  # the message box holds the learner's words, not the script's
    remark: str = ""  # why the mode changed, or why a step couldn't be done
    can_go_live: bool = False  # the model is on this machine, and the engine is set up
    has_model: bool = False
    can_replay: bool = False  # the lesson has a recording

    @property
    def pages(self) -> int:
        return len(self.lesson.steps) + 1

    @property
    def busy(self) -> bool:
        return self.phase in ("preparing", "working")


def how_the_guess_went(view: View) -> str:
    right = "" if view.answer is None else view.choices[view.answer]
    if view.guess is None:
        return right and tr("The answer: “{right}”", right=right)
    guess = view.choices[view.guess]
    if view.guess == view.answer:
        return "✓ " + tr("You guessed “{guess}”, and you were right.", guess=guess)
    said = tr("You guessed “{guess}”.", guess=guess)
    return sentences(said, tr("The answer is “{right}”.", right=right)) if right else said


def claim_lines(view: View) -> list[str]:
    """Each claim with its mark. Beside a step that only explains, ticks would be noise."""
    over = view.phase in ("see", "answer")
    return [
        f"{'✓' if claim.held else '✗'} {claim.claim}"
        + (f" ({claim.measured})" if claim.measured and not claim.held else "")
        for claim in view.outcomes
        if over and (view.button or not claim.held)
    ]
