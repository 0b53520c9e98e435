"""The calls that a handout shows: recorded, counted, or neither. Nothing is estimated."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Turn
from willviz.core.conversation.document import Document
from willviz.core.model import ModelInfo
from willviz.core.prompt.fitter import TooLong, fit
from willviz.core.prompt.prompt import Placed, Prompt, Stack
from willviz.core.prompt.source import Source
from willviz.core.settings import Settings

_REQUEST = Turn(0, 0, 1, False)  # all that a call for a summary is given


@dataclass(frozen=True)
class Scene:
    """One call to the model."""

    number: int  # of its exchange, from 1
    turn: Turn
    settings: Settings
    model: ModelInfo | None = None  # whose tokens these are; None if the turn wasn't counted
    prompt: Prompt | None = None
    call: Call | None = None
    too_long: TooLong | None = None

    @property
    def sums_up(self) -> bool:
        return self.call is not None and self.call.cause == "summary"


def scenes(document: Document) -> Iterator[Scene]:
    chat, counter = document.chat, _Counter(document)
    for number, (_, turns) in enumerate(groupby(chat.turns, lambda turn: turn.start), 1):
        for turn in turns:
            if turn.answered and (call := chat.nodes[chat.path[turn.asked]].call):
                for each in (*call.before, call):
                    given = turn if each is call else _REQUEST
                    yield Scene(number, given, each.settings, each.model, each.prompt, each)
            else:
                yield counter.scene(number, turn)


class _Counter:
    """Works out, in order, the prompts of turns that weren't recorded. It knows of no notes."""

    def __init__(self, document: Document) -> None:
        self._document, chat = document, document.chat
        self._systems = [i for i, block in enumerate(chat.history) if block.role == "system"]
        self._extra_inputs = chat.extra_inputs(
            (), bool(document.model and document.model.native_tools)
        )
        # When only the oldest are dropped, what one turn had to drop no later turn has room for.
        # Starting there keeps the work linear.
        self._skips = document.settings.policy == "oldest" and not chat.marks
        self._oldest = 0

    def scene(self, number: int, turn: Turn) -> Scene:
        document, oldest = self._document, self._oldest
        settings, history = document.settings, document.chat.history
        sources = [*self._systems[: bisect_left(self._systems, oldest)], *range(oldest, turn.asked)]
        blocks = [history[source] for source in sources]
        if not (document.model and all(block in document.token_counts.parts for block in blocks)):
            return Scene(number, turn, settings)
        try:
            prompt = fit(blocks, settings, self._tokenize_blocks, self._extra_inputs)
        except _Unmeasured:
            return Scene(number, turn, settings)
        except TooLong as too_long:
            self._oldest = turn.start if self._skips else 0
            return Scene(number, turn, settings, document.model, too_long=too_long)
        stack = tuple(
            Placed(sources[s] if isinstance(s, int) else s, part) for s, part in prompt.stack
        )
        said = (s for s, part in stack if isinstance(s, int) and part.block.role != "system")
        self._oldest = next(said, oldest) if self._skips else 0
        return Scene(number, turn, settings, document.model, replace(prompt, stack=stack))

    def _tokenize_blocks(self, blocks: Sequence[tuple[Source, Block]]) -> Stack:
        token_counts = self._document.token_counts
        if any(block not in token_counts.parts for _, block in blocks):
            raise _Unmeasured
        return token_counts.tokenize_blocks(blocks)


class _Unmeasured(Exception):
    pass
