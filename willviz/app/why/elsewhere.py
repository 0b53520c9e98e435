"""Checks a verdict of "never said" against the rest of the file that the chat came from."""

from willviz.app.state import State
from willviz.app.view.display_state import DisplayState
from willviz.why.elsewhere import Elsewhere, needs_a_look, qualified
from willviz.why.report import VerdictReport


def fact_to_look_up(display: DisplayState) -> str:
    """The fact of the verdict in view, if the file must be searched before it can stand."""
    verdict = display.of_chat.verdict
    return verdict.fact if verdict and needs_a_look(verdict, display.state.document) else ""


def looked_up(state: State, fact: str) -> Elsewhere | None:
    known = state.log_view.looked_up
    return known.found if known and known.chat is state.chat and known.fact == fact else None


def as_checked(report: VerdictReport, display: DisplayState) -> VerdictReport:
    fact = fact_to_look_up(display)
    return qualified(report, fact, looked_up(display.state, fact)) if fact else report
