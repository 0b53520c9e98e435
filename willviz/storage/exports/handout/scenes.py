"""What is known about each turn: a recording, a count, or neither. Nothing is estimated."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from willviz.core.calls import Call
from willviz.core.chat import Turn
from willviz.core.document import Document
from willviz.core.fitting import fit
from willviz.core.model import ModelInfo
from willviz.core.overflow import TooLong
from willviz.core.prompt import OPEN, Placed, Prompt
from willviz.core.settings import Settings


@dataclass(frozen=True)
class Scene:
    number: int  # from 1
    turn: Turn
    settings: Settings
    model: ModelInfo | None = None  # whose tokens these are; None if the turn wasn't counted
    prompt: Prompt | None = None
    call: Call | None = None
    too_long: TooLong | None = None


def scenes(document: Document) -> Iterator[Scene]:
    chat, settings, history = document.chat, document.settings, document.chat.history
    systems = [index for index, block in enumerate(history) if block.role == "system"]
    # What one turn had to drop, no later turn has room for. Starting there keeps the work linear.
    oldest = 0
    for number, turn in enumerate(chat.turns, 1):
        if turn.answered and (call := chat.nodes[chat.path[turn.asked]].call):
            yield Scene(number, turn, call.settings, call.model, call.prompt, call)
            continue
        sources = [*systems[: bisect_left(systems, oldest)], *range(oldest, turn.asked)]
        if not _measured(document, sources):
            yield Scene(number, turn, settings)
            continue
        try:
            prompt = fit([history[i] for i in sources], settings, document.ruler.lay_out)
        except TooLong as too_long:
            oldest = turn.start
            yield Scene(number, turn, settings, document.model, too_long=too_long)
            continue
        stack = tuple(Placed(sources[s] if 0 <= s < OPEN else s, part) for s, part in prompt.stack)
        said = (s for s, part in stack if 0 <= s < OPEN and part.block.role != "system")
        oldest = next(said, oldest)
        yield Scene(number, turn, settings, document.model, Prompt(stack, prompt.why))


def _measured(document: Document, sources: list[int]) -> bool:
    system, parts, history = document.settings.system, document.ruler.parts, document.chat.history
    return (
        document.model is not None
        and (system is None or system in parts)
        and all(history[source] in parts for source in sources)
    )
