"""The next thing for a newcomer to try, until they have seen the model forget."""

from typing import Literal

from willviz.app.state import State
from willviz.core.settings import Settings

Hint = Literal["introduce", "grow", "ask", "drag"]

INTRODUCTION = "My name is Priya."
# Small models take "What's my name?" for a question about themselves once a chat is long.
QUESTION = "What did I say my name was?"


def next_hint(state: State) -> Hint | None:
    chat = state.chat
    if state.live or state.engine.status in ("missing", "failed") or state.recordings:
        return None
    if not chat.nodes:
        return "introduce"
    usual = Settings(system=state.settings.system, date=state.settings.date)
    if len(chat.nodes) != len(chat.history) or state.settings != usual:
        return None  # they have made a branch or found a switch: they know their way
    if chat.history[0].origin == "imported":
        return None
    typed = sum(block.role == "user" and block.origin == "typed" for block in chat.history)
    if chat.history[-1].origin == "filler":
        return "ask" if typed == 1 else None
    return "grow" if typed == 1 else "drag" if typed <= 4 else None
