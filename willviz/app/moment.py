"""Resolves the state into the one moment that every pane draws. Only arithmetic, so it is quick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from willviz.app.state import State
from willviz.core.blocks import Block
from willviz.core.calls import Call, Step
from willviz.core.chat import Chat, Turn
from willviz.core.fitting import Cuts
from willviz.core.model import ModelInfo
from willviz.core.overflow import TooLong
from willviz.core.prompt import OPEN, Part, Placed, Prompt, Stack
from willviz.core.settings import Settings
from willviz.core.tally import Tally, tally


@dataclass(frozen=True)
class Answer:
    """A reply: one that the chat holds, or the one being written."""

    node: int | None
    block: Block
    call: Call | None  # None for a reply that this app's model didn't write


@dataclass(frozen=True, eq=False)
class Moment:
    state: State
    chat: Chat
    turn: int | None  # None at the next call
    history: tuple[Block, ...]  # all that the model could be given
    settings: Settings
    cuts: Cuts
    prompt: Prompt
    answer: Answer | None
    beside: Answer | None
    too_long: TooLong | None

    @property
    def call(self) -> Call | None:
        return self.answer.call if self.answer else None

    @property
    def exchange(self) -> Turn | None:
        return None if self.turn is None else self.chat.turns[self.turn]

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.call.steps if self.call else ()

    @property
    def step(self) -> int | None:
        """The token of the reply that is in view."""
        chosen, last = self.state.cursor.step, len(self.steps) - 1
        return None if last < 0 else last if chosen is None else min(chosen, last)

    @property
    def focus(self) -> int | None:
        """The token whose odds are shown: unless one was picked, a whole reply's least sure."""
        if self.call and self.call.stop and self.steps and self.state.cursor.step is None:
            if self.call.cause == "forced":
                return min(self.call.inherited, len(self.steps) - 1)
            return min(range(len(self.steps)), key=lambda index: self.steps[index].chosen.p)
        return self.step

    @property
    def recorded(self) -> bool:
        return self.call in self.state.recordings

    @property
    def written(self) -> int:
        """How many tokens of the reply existed at this moment."""
        return 0 if self.step is None else self.step + 1

    @property
    def in_the_past(self) -> bool:
        cursor = self.state.cursor
        return not cursor.trying and (cursor.turn is not None or self.written < len(self.steps))

    @property
    def model(self) -> ModelInfo | None:
        """Whose tokens are on show."""
        return self.call.model if self.call else self.state.counted_by

    @property
    def counted(self) -> bool:
        return self.model is not None and self.prompt.tokens > 0

    @property
    def floor(self) -> int:
        return self.cuts.needs(1)

    @cached_property
    def tally(self) -> Tally:
        return tally(self.prompt, self.newest)

    @property
    def newest(self) -> int:
        """Where "this message" begins in the history."""
        return self.exchange.start if self.exchange else len(self.history) - 1

    @cached_property
    def dropped(self) -> list[int]:
        sent = self.prompt.parts
        return [source for source in range(len(self.history)) if source not in sent]

    @cached_property
    def dropped_tokens(self) -> int:
        return sum(len(self.state.ruler.part(self.history[i]).ids) for i in self.dropped)

    def part(self, source: int) -> Part:
        return self.prompt.parts.get(source) or self.state.ruler.part(self.history[source])

    @property
    def position(self) -> int | None:
        """Where the selected token stands among the prompt's and the reply's."""
        cursor = self.state.cursor
        if cursor.spot and cursor.spot.offset is not None:
            start = self.prompt.starts.get(cursor.spot.source)
            return None if start is None else start + cursor.spot.offset
        return None if cursor.step is None or self.step is None else self.prompt.tokens + self.step

    @property
    def selected(self) -> int | None:
        """The source of the selected block."""
        cursor = self.state.cursor
        return cursor.spot.source if cursor.spot else None if cursor.step is None else OPEN

    @cached_property
    def sent_so_far(self) -> tuple[int, int]:
        """How many calls had been made by this moment, on any branch, and their tokens in all."""
        stop = len(self.chat.nodes)
        if self.state.cursor.turn is not None and self.exchange:
            stop = self.chat.path[self.exchange.stop - 1] + 1
        calls = [node.call for node in self.chat.nodes[:stop] if node.call]
        if self.state.cursor.turn is None and self.state.live and self.state.live.call:
            calls.append(self.state.live.call)
        return len(calls), sum(call.prompt.tokens for call in calls)


def resolve(state: State) -> Moment:
    chat, cursor = state.shown_chat, state.cursor
    if cursor.ahead or not chat.turns:
        return _next_call(state, chat)
    last = len(chat.turns) - 1
    index = last if cursor.turn is None else min(cursor.turn, last)
    turn = chat.turns[index]
    history = chat.history[: turn.asked]
    answers = _answers(state, chat, turn, index == last)
    current = answers[0] if answers and (turn.answered or answers[0].node is None) else None

    settings = state.settings
    cuts = Cuts(history, settings, state.ruler.lay_out)
    prompt, too_long = _cut(cuts, settings)
    answer = current
    if cursor.trying:
        answer = next((a for a in answers if _would_repeat(a.call, prompt, state)), None)
    elif current and current.call and not (index == last and _has_cut(current.call, prompt, state)):
        settings = current.call.settings
    if answer and answer.call:
        prompt, too_long = answer.call.prompt, None

    other = state.live.beside if state.live and state.live.call else state.beside
    candidates = [a for a in answers if a.node is not None and a.node == other]
    if current and current is not answer:
        # While a new cut is tried, the answer from before any dragging stays to compare with.
        dragged = current.call is not None and current.call.cause == "what_if"
        candidates.insert(len(candidates) if dragged else 0, current)
    beside = next((a for a in candidates if a is not answer), None)
    return Moment(state, chat, index, history, settings, cuts, prompt, answer, beside, too_long)


def _next_call(state: State, chat: Chat) -> Moment:
    history = (*chat.history, state.draft_part.block if state.draft_part else Block("user", ""))

    def lay_out(blocks: Sequence[tuple[int, Block]]) -> Stack:
        stack = state.ruler.lay_out(blocks)
        draft = Placed(stack[-2].source, state.draft_part or stack[-2].part)
        return (*stack[:-2], draft, stack[-1])

    cuts = Cuts(history, state.settings, lay_out)
    prompt, too_long = _cut(cuts, state.settings)
    return Moment(state, chat, None, history, state.settings, cuts, prompt, None, None, too_long)


def _cut(cuts: Cuts, settings: Settings) -> tuple[Prompt, TooLong | None]:
    return cuts.at(settings.budget)


def _answers(state: State, chat: Chat, turn: Turn, newest: bool) -> list[Answer]:
    """Every answer to a turn's question: the one on this branch first, then the newest."""
    nodes = chat.children.get(chat.node_before(turn.asked), [])[::-1]
    if turn.answered:
        nodes.sort(key=lambda node: node != chat.path[turn.asked])
    answers = [Answer(node, chat.nodes[node].block, chat.nodes[node].call) for node in nodes]
    answers = [answer for answer in answers if answer.block.role == "assistant"]
    if newest and state.live and (call := state.live.call):
        answers.insert(0, Answer(None, Block("assistant", call.reply, "generated"), call))
    return answers


def _has_cut(call: Call, prompt: Prompt, state: State) -> bool:
    """Whether a call was given these blocks, and would have had room under today's budget."""
    settings = state.settings
    same = (
        call.prompt.parts.keys() == prompt.parts.keys() and call.settings.system == settings.system
    )
    if call.stop == "budget":
        return same and call.settings.budget == settings.budget
    return same and call.prompt.tokens + len(call.steps) <= settings.budget


def _would_repeat(call: Call | None, prompt: Prompt, state: State) -> bool:
    """Whether asking again now would only make this call a second time."""
    if call is None or call.stop == "stopped" or call.cause == "forced":
        return False
    now, then = state.settings, call.settings
    sampling = replace(then.sampling, seed=None) if now.sampling.seed is None else then.sampling
    return (
        _has_cut(call, prompt, state)
        and (sampling == now.sampling or (sampling.greedy and now.sampling.greedy))
        and then.max_tokens == now.max_tokens
        and (state.counted_by is None or call.model.fingerprint == state.counted_by.fingerprint)
    )
