"""Each call of a chat as the panes would show it: recorded, counted, or neither.

`resolve` gives the same for one turn, but its work grows with the whole chat. Here it grows only
with the prompt, so that a handout's time is linear. Nothing is estimated.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, takewhile

from willviz.app.actions.options import OpenDocument
from willviz.app.state import State
from willviz.app.view.display_state import Answer, DisplayState
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.document import Document
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Placed, Stack
from willviz.core.prompt.source import OPEN, Source
from willviz.session.engine_state import EngineState
from willviz.worker.protocol import Setup


@dataclass(frozen=True)
class Scene:
    """One call to the model."""

    number: int  # of its exchange, from 1
    said: Sequence[Block]  # what it adds to the chat; a call for a summary adds nothing
    display: DisplayState | None  # None if no model has counted it
    new: frozenset[Source] = frozenset()  # the blocks of its prompt that no earlier scene showed

    @property
    def call(self) -> Call | None:
        return self.display.call if self.display else None


def without_a_model(document: Document) -> State:
    """The chat as a window would open it, with no log and no watched fact."""
    bare = replace(document, log=None, watched=None)
    return OpenDocument(bare).apply(State(EngineState(Setup(""))))


def scenes(document: Document) -> Iterator[Scene]:
    chat, turns = document.chat, _Turns(document)
    shown, added = 0, set[Block]()

    def new_in(display: DisplayState, first: int) -> frozenset[Source]:
        if display.too_long:
            return frozenset()
        prompt = display.prompt
        others = [s for s in prompt.sources if not isinstance(s, int) and s != OPEN]
        fresh = [source for source in others if prompt.parts[source].block not in added]
        added.update(prompt.parts[source].block for source in fresh)
        return frozenset([*fresh, *range(first, len(display.history))])

    exchanges = groupby(enumerate(chat.turns), lambda each: each[1].start)
    for number, (_, calls) in enumerate(exchanges, 1):
        for index, turn in calls:
            # A system block between two turns is shown with the later one.
            said, display = chat.history[shown : turn.stop], turns.display(index)
            if not index and document.settings.system and (not display or display.too_long):
                said = (document.settings.system, *said)
            for summary in _summaries(display) if display else ():
                yield Scene(number, (), summary, new_in(summary, 0))
            yield Scene(number, said, display, new_in(display, shown) if display else frozenset())
            shown = turn.stop


def _summaries(main: DisplayState) -> Iterator[DisplayState]:
    for call in main.call.before if main.call else ():
        request = tuple(part.block for source, part in call.prompt.stack if isinstance(source, int))
        yield replace(
            main,
            state=replace(main.state, settings=call.settings),
            history=request,
            settings=call.settings,
            prompt=call.prompt,
            answer=Answer(None, call.block, call),
            main=main,
        )


class _Turns:
    """The prompt of a turn that wasn't recorded is worked out without notes."""

    def __init__(self, document: Document) -> None:
        self._document, chat = document, document.chat
        self._state = replace(without_a_model(replace(document, findings={})), details=True)
        self._extra_inputs = chat.extra_inputs((), self._state.native_tools)
        self._besides = 0  # tokens of the last prompt that weren't the history's
        parts = takewhile(bool, map(document.token_counts.parts.get, chat.history))
        # The history, as far as its first block that no model has counted.
        self._counted = [Placed(source, part) for source, part in enumerate(parts) if part]
        self._before = list(accumulate((part.tokens for _, part in self._counted), initial=0))

    def display(self, index: int) -> DisplayState | None:
        document, chat = self._document, self._document.chat
        turn, answer = chat.turns[index], None
        if turn.answered:
            node = chat.path[turn.asked]
            answer = Answer(node, chat.nodes[node].block, chat.nodes[node].call)
        call = answer.call if answer else None
        model = document.model if turn.asked <= len(self._counted) else None
        if not (call or model):
            return None
        history, settings = chat.history[: turn.asked], call.settings if call else document.settings
        tokenize = document.token_counts.tokenize_blocks if call else self._counted_only
        landmarks = chat.landmarks.before(turn.asked)
        fitter = PromptFitter(history, settings, tokenize, self._extra_inputs, landmarks)
        if not call:
            # Each guess that misses costs the fitter a whole stack.
            room = settings.budget - settings.reserve - self._besides
            oldest = bisect_left(self._before, self._before[turn.asked] - room)
            fitter.likely = len(landmarks.starts) - bisect_left(landmarks.starts, oldest)
        try:
            prompt, too_long = (call.prompt, None) if call else fitter.at(settings.budget)
        except _Unmeasured:
            return None
        if not (call or too_long) and prompt.history:
            self._besides = (
                prompt.tokens - self._before[turn.asked] + self._before[prompt.history[0]]
            )
        state = replace(self._state, settings=settings, counted_by=model, ceiling=settings.budget)
        return DisplayState(
            state, chat, index, history, settings, fitter, prompt, answer, None, too_long
        )

    def _counted_only(self, blocks: Sequence[tuple[Source, Block]]) -> Stack:
        """Fitting tries a dozen stacks for each turn, so the history is looked up only once."""
        history, counted = self._document.chat.history, self._counted
        stack = [
            counted[source]
            if isinstance(source, int) and history[source] is block
            else self._looked_up(source, block)
            for source, block in blocks
        ]
        # The first block decides what the template puts before it.
        *lead, opening = self._document.token_counts.tokenize_blocks(blocks[:1])
        return (*lead, *stack[1:], opening)

    def _looked_up(self, source: Source, block: Block) -> Placed:
        if (part := self._document.token_counts.parts.get(block)) is None:
            raise _Unmeasured
        return Placed(source, part)


class _Unmeasured(Exception):
    pass
