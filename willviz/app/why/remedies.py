"""One-click changes that get a missing block sent, and ask the question again."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from willviz.app.actions.conversation import Regenerate
from willviz.app.actions.options import SendHistory, SetMark
from willviz.app.state import Action, State
from willviz.app.view.display_state import DisplayState
from willviz.core.prompt.source import Source


class Remedy(NamedTuple):
    label: str
    action: Action


@dataclass(frozen=True)
class _ThenAskAgain:
    change: Action
    turn: int | None

    def apply(self, state: State) -> State:
        return Regenerate(self.turn).apply(self.change.apply(state))


def turn_of(display: DisplayState, source: int) -> int:
    """Turns count from 1. A block that comes before them all gives 0."""
    return bisect_right(display.chat.landmarks.starts, source)


def bring_back(display: DisplayState, source: Source) -> Remedy | None:
    """Returns None if no single change would get the block sent."""
    if not isinstance(source, int) or source in display.prompt.parts:
        return None
    turn = turn_of(display, source)
    change: Action
    if not display.settings.history:
        label, change = "Send history", SendHistory(True)
    elif display.prompt.mark.get(source) == "left_out":
        label, change = f"Put turn {turn} back", SetMark(source, "")
    else:
        label, change = f"Pin turn {turn}", SetMark(source, "pinned")
    return Remedy(label, _ThenAskAgain(change, display.turn))
