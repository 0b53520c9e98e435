"""Turns what a search measured into the parts of a verdict."""

import math
from collections.abc import Sequence

from willviz.core.calls import Call, Step, spoken
from willviz.core.reasoning import answer_in
from willviz.why.dependence import Dependence, LogProbabilities
from willviz.why.findings import Score


def positions(found: Sequence[Dependence]) -> tuple[int, ...]:
    return tuple(sorted(step for dependence in found for step in dependence.word.steps))


def stem_of(key: Dependence, steps: Sequence[Step]) -> str:
    return answer_in(spoken(steps[: key.word.steps.start]))


def score_of(
    key: Dependence, steps: Sequence[Step], prompt: str, scores: LogProbabilities
) -> Score:
    return Score(key.word.text, stem_of(key, steps), prompt, math.exp(key.word.level(scores)))


def shown(call: Call) -> str:
    return call.reply if call.steps and call.steps[-1].ends else f"{call.reply}…"
