"""One question under each budget at which something was measured: the stops of a page's slider."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.why.spans import spans_of


class Cuts(NamedTuple):
    displays: tuple[DisplayState, ...]  # from the smallest budget up
    start: int = 0  # the one that is in view at first

    @classmethod
    def around(cls, state: State, tried: Iterable[State] = ()) -> "Cuts":
        """Keeps those of the tried states that have an answer, or a point of the curve."""
        own = resolve(state)
        measured = (each for each in map(resolve, tried) if each.call or _has_point(each))
        displays = sorted([own, *measured], key=lambda display: display.settings.budget)
        return cls(tuple(displays), displays.index(own))

    @property
    def first(self) -> DisplayState:
        return self.displays[self.start]


def _has_point(display: DisplayState) -> bool:
    return bool((curve := curve_at(display)) and curve.here)


def may_have_cuts(display: DisplayState) -> bool:
    """Whether the question has a curve or several answers. Trying each cut of every one is slow."""
    node = display.answer.node if display.answer else None
    return bool(curve_at(display) or (node is not None and display.chat.siblings(node)[1:]))


def other_budgets(state: State) -> list[int]:
    """One budget for each other way of cutting the question: its answer's own, if it has one."""
    display = resolve(state)
    if display.turn is None or display.main or not display.counted:
        return []
    chat, own = display.chat, display.settings.budget
    answers = chat.children.get(chat.node_before(len(display.history)), [])
    asked = [call.settings.budget for node in answers if (call := chat.nodes[node].call)]
    return [
        next((budget for budget in asked if span.low <= budget <= span.high), span.high)
        for span in spans_of(display.fitter, state.runnable)
        if not span.low <= own <= span.high
    ]


def has_verdict(display: DisplayState) -> bool:
    return report_at(display).status == "done"


def with_verdict(state: State, look_up: Callable[[State], State] = lambda state: state) -> State:
    """Puts the verdict on the reply in view on show, if the findings hold one after `look_up`."""
    display, why = resolve(state).of_chat, state.why
    if (answer := display.answer) is None:
        return state
    for about_fact in (why.about_fact, not why.about_fact) if why.fact else (False,):
        asked = look_up(state.asking_why(display.history, answer.block, answer.call, about_fact))
        if has_verdict(resolve(asked)):
            return asked
    return state
