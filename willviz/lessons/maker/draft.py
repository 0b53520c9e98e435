"""A lesson that is being made, as its teacher edits it, and its TOML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import tomli_w

from willviz.core.blocks import encodable
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Later, current, tr
from willviz.lessons.format.formulas import Scope
from willviz.lessons.format.lesson import VERSION, Act, ActTable, ClaimCheck, Prediction, StackView
from willviz.lessons.format.measures import MEASURES, Reading
from willviz.lessons.maker.retelling import Moment, MomentKey

# What the teacher has changed: the fields of a step by its key, and the lesson's own under None.
Edits = Mapping[MomentKey | None, Mapping[str, Any]]

_MEASURE = rf"\{{(?:{'|'.join(MEASURES)})\}}"


def quoted(text: str) -> str:
    """Keeps a chat's words from being read as a measure, in a caption."""
    return re.sub(_MEASURE, r"{\g<0>}", text)


def template(caption: str) -> str:
    """In a caption, braces are special only around a measure. In a lesson's file, all are."""
    braces = rf"(\{{{_MEASURE}\}}|{_MEASURE})|[{{}}]"
    return re.sub(braces, lambda match: match[1] or 2 * match[0], encodable(caption).strip())


def reading(moment: Moment, after: bool) -> Reading:
    made = moment.after.chat.nodes[len(moment.before.chat.nodes) :]
    calls = tuple(node.call for node in made if node.call)
    return Reading(moment.after, calls) if after else Reading(moment.before)


@dataclass(frozen=True)
class DraftStep:
    moment: Moment
    title: str
    text: str
    button: str
    see: str
    pane: str
    claims: tuple[ClaimCheck, ...]  # each held when it was proposed
    question: Prediction  # for the room, if it `asks`
    fact: str = ""
    stack_view: StackView = "blocks"
    notes: str = ""
    asks: bool = False
    unclaimed: frozenset[str] = frozenset()  # the formulas of claims that the teacher has dropped
    removed: bool = False

    @property
    def checks(self) -> list[ClaimCheck]:
        return [claim for claim in self.claims if claim.that not in self.unclaimed]

    @property
    def point(self) -> str:
        """What the step points at until it has run."""
        if self.moment.do[0].verb == "say":
            return "message_box"
        return "slider" if (self.moment.kind, self.pane) == ("cut", "budget") else self.pane

    def filled(self, caption: str, after: bool) -> str:
        scope = Scope(reading(self.moment, after), {}, {}, lambda _: current())
        return scope.fill(template(caption))

    def check(self, number: int) -> None:
        asked, choices = self.question, _choices(self.question)
        needs: list[tuple[object, Later]] = [
            (self.title.strip(), Later("Step {number} needs a title.")),
            (self.text.strip(), Later("Step {number} needs words for before it runs.")),
            (self.see.strip(), Later("Step {number} needs words for after it runs.")),
        ]
        if self.asks:
            has_two, right = sum(map(bool, choices)) > 1, choices[asked.answer]
            needs += [
                (asked.ask.strip(), Later("Step {number} needs words for its question.")),
                (has_two, Later("Step {number} needs two choices for its question.")),
                (right, Later("Step {number} needs a right answer that isn't empty.")),
                (
                    self.checks,
                    Later("Step {number} needs a claim, to tell whether the room was right."),
                ),
            ]
        if lacking := [problem for given, problem in needs if not given]:
            raise Refusal(lacking[0](number=number))


@dataclass(frozen=True)
class LessonDraft:
    title: str
    summary: str
    ask: str  # the last page's question, and a good answer to it
    answer: str
    steps: tuple[DraftStep, ...]
    remarks: tuple[str, ...] = ()  # where the lesson can't be just as the chat was

    def edited(self, edits: Edits) -> "LessonDraft":
        steps = tuple(replace(step, **edits.get(step.moment.key, {})) for step in self.steps)
        return replace(self, steps=steps, **edits.get(None, {}))

    @property
    def kept(self) -> list[DraftStep]:
        return [step for step in self.steps if not step.removed]

    def check(self) -> None:
        if not self.kept:
            raise Refusal(tr("A lesson needs at least one step."))
        for number, step in enumerate(self.kept, 1):
            step.check(number)
        if not (self.title.strip() and self.summary.strip()):
            raise Refusal(tr("The lesson needs a title and a summary."))
        if not (self.ask.strip() and self.answer.strip()):
            raise Refusal(tr("The last page needs a question and an answer."))

    def toml(self) -> str:
        """A removed step's acts are done unseen before the next, whose reply may rest on them."""
        self.check()
        steps, unseen = [], list[Act]()
        for step in self.steps:
            unseen += step.moment.prepare
            if step.removed:
                unseen += step.moment.do
            else:
                steps.append(_table(step, unseen))
                unseen = []
        head = {
            "version": VERSION,
            "title": encodable(self.title).strip(),
            "summary": encodable(self.summary).strip(),
            "minutes": len(steps),
        }
        if current() is not ENGLISH:  # so that its measures are written as its captions are
            head["language"] = current().tag
        ending = {"ask": template(self.ask), "answer": template(self.answer)}
        return tomli_w.dumps({**head, "step": steps, "explain_back": ending})


def _choices(question: Prediction) -> list[str]:
    return list(map(template, question.choices))


def _acts(acts: list[Act] | tuple[Act, ...]) -> list[dict[str, Any]]:
    """Leaves out each key that has its usual value."""
    tables = (ActTable.model_validate({act.verb: act.value}) for act in acts)
    return [table.model_dump(exclude_defaults=True) for table in tables]


def _table(step: DraftStep, prepare: list[Act]) -> dict[str, Any]:
    moment, choices = step.moment, _choices(step.question)
    panes = ["chat", "stack", "budget", step.pane]
    if moment.after.why.fact and not moment.after.why.paused:
        panes.append("recall")
    predict = {
        "ask": template(step.question.ask),
        "choices": list(filter(None, choices)),
        "answer": sum(map(bool, choices[: step.question.answer + 1])),
    }
    table = {
        "title": template(step.title),
        "text": template(step.text),
        "panes": list(dict.fromkeys(panes)),
        "point": step.point,
        "stack_view": step.stack_view != "blocks" and step.stack_view,
        "prepare": _acts(prepare),
        "button": step.button,
        "do": _acts(moment.do),
        "see": template(step.see),
        "then_point": step.pane,
        "fact": template(quoted(step.fact)),
        "record_cuts": moment.record_cuts,
        "notes": template(step.notes),
        "predict": step.asks and predict,
        "check": [{"claim": template(each.claim), "that": each.that} for each in step.checks],
    }
    return {key: value for key, value in table.items() if value}
