"""The display state: the turn, prompt and reply that every pane draws."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, chain
from typing import TypeVar

from willviz.app.state import State
from willviz.app.view.recorded import shows_log
from willviz.app.why_state import WhyRequest, question_key
from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call, Step
from willviz.core.conversation.chat import Chat, Turn
from willviz.core.model import ModelInfo
from willviz.core.prompt.breakdown import Breakdown, breakdown
from willviz.core.prompt.fitter import PromptFitter, TooLong
from willviz.core.prompt.prompt import Part, Prompt
from willviz.core.prompt.source import OPEN, Added, Source
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings
from willviz.why.facts import token_mentions
from willviz.why.findings import Verdict
from willviz.why.probes import FindVerdict, RankBlocks

P = TypeVar("P")

_LONG_RUN = 500  # blocks, which are quicker to handle by their two ends


@dataclass(frozen=True)
class Answer:
    """A reply: one that the chat holds, one being written, or one from the recall curve."""

    node: int | None
    block: Block
    call: Call | None  # None for a reply that this app's model didn't write


def _as_sent(
    token_counts: TokenCounts, blocks: Sequence[Block], keep_reasoning: bool
) -> Sequence[Block]:
    """The blocks as sending them would leave them, where that form has been counted."""
    if keep_reasoning:
        return blocks
    forms = zip(map(without_reasoning, blocks), blocks, strict=True)
    return [bare if bare is block or bare in token_counts.parts else block for bare, block in forms]


@cached_on_first
def _offsets(token_counts: TokenCounts, chat: Chat, keep_reasoning: bool) -> list[int]:
    """The tokens in the history before each block, and then in all of it."""
    parts = token_counts.parts_of(_as_sent(token_counts, chat.history, keep_reasoning))
    return list(accumulate((len(part.ids) for part in parts), initial=0))


@dataclass(frozen=True, eq=False)
class DisplayState:
    state: State
    chat: Chat
    turn: int | None  # None at the next call
    history: tuple[Block, ...]  # all that the model could be given
    settings: Settings
    fitter: PromptFitter
    prompt: Prompt
    answer: Answer | None
    beside: Answer | None
    too_long: TooLong | None
    main: "DisplayState | None" = None  # while a summary's call is in view, the turn that it serves
    reply_start: str = ""  # the forced words that every cut's answer begins with

    @property
    def of_chat(self) -> "DisplayState":
        return self.main or self

    @property
    def call(self) -> Call | None:
        return self.answer.call if self.answer else None

    @property
    def own_call(self) -> Call | None:
        """The call in view, or None if another model made it, since its token ids would differ."""
        call, model = self.call, self.state.counted_by
        return call if call and model and call.model.fingerprint == model.fingerprint else None

    def _in_view(self, request: WhyRequest[P] | None) -> WhyRequest[P] | None:
        answer = self.answer
        is_about = request and answer and request.is_about(self.history, answer.block, answer.call)
        return request if is_about else None

    @cached_property
    def verdict_request(self) -> WhyRequest[FindVerdict] | None:
        return self._in_view(self.state.why.verdict)

    @cached_property
    def ranking_request(self) -> WhyRequest[RankBlocks] | None:
        return self._in_view(self.state.why.ranking) if self.own_call else None

    @property
    def verdict(self) -> Verdict | None:
        """All that is known of it, if the user has asked why about the reply in view."""
        request = self.verdict_request
        return self.state.why.found(request.key, Verdict) if request else None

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

    @cached_property
    def focus(self) -> int | None:
        """The token whose candidates are shown.

        That is the selected one, the named fact's first, the one in its place, or the least likely.
        """
        if self.call and self.call.stop and self.steps and self.state.cursor.step is None:
            if self.call.cause == "forced":
                return min(self.call.inherited, len(self.steps) - 1)
            pieces = [step.chosen.piece for step in self.steps]
            if watched := token_mentions(pieces, self.state.why.fact):
                return watched[0]
            if (place := self._after_the_stem(self.call)) is not None:
                return place
            chances = [(step.forced, step.chosen.p) for step in self.steps]
            return chances.index(min(chances))
        return self.step

    def _after_the_stem(self, call: Call) -> int | None:
        """Where the curve scores the fact, if the reply begins with the curve's opening words."""
        why = self.state.why
        stem = why.stem_of(question_key(self.fitter, self.state.counted_by)) if why.fact else None
        if stem is None or self.main:
            return None
        lead = stem.text.rstrip(" ")
        places = range(min(len(call.steps), len(lead) + 1))
        return next((at for at in places if call.text_at(at) == lead), None)

    @property
    def recorded(self) -> bool:
        call = self.of_chat.call
        return call is not None and (call.model.recorded or call in self.state.recordings)

    @property
    def written(self) -> int:
        """How many tokens of the reply had been written by the token in view."""
        return 0 if self.step is None else self.step + 1

    @property
    def in_the_past(self) -> bool:
        cursor = self.state.cursor
        earlier = cursor.turn is not None or cursor.summary is not None
        return not cursor.trying and (earlier or self.written < len(self.steps))

    @property
    def model(self) -> ModelInfo | None:
        """The model whose tokens are shown."""
        return self.call.model if self.call else self.state.counted_by

    @cached_property
    def counted(self) -> bool:
        return self.model is not None and self.prompt.tokens > 0

    @cached_property
    def floor(self) -> int:
        return self.fitter.needs(1)

    @cached_property
    def breakdown(self) -> Breakdown:
        settings = self.settings
        return breakdown(self.prompt, self.newest, settings.reserve, settings.budget, self.written)

    @property
    def newest(self) -> int:
        """Where "this message" begins in the history."""
        if self.exchange and not self.main:
            return self.exchange.start
        return len(self.history) - bool(self.history and self.history[-1].role != "assistant")

    @cached_property
    def dropped(self) -> Sequence[int]:
        runs = self._dropped_runs
        return runs[0] if len(runs) == 1 and len(runs[0]) > _LONG_RUN else list(chain(*runs))

    @property
    def _dropped_runs(self) -> list[range]:
        edges = [0, *(edge for run in self.sent_runs for edge in (run.start, run.stop))]
        return list(filter(None, map(range, edges[::2], [*edges[1::2], len(self.history)])))

    @cached_property
    def sent_runs(self) -> list[range]:
        """While a log shows what it recorded, no cut of ours is drawn."""
        return [range(len(self.history))] if shows_log(self.state) else self.prompt.runs

    @cached_property
    def dropped_tokens(self) -> int:
        return sum(map(self.tokens_of, self._dropped_runs))

    def tokens_of(self, sources: Sequence[Source]) -> int:
        """Counts the tokens in a run of blocks, which must be all sent or all dropped."""
        if isinstance(sources, range) and sources and sources[0] not in self.prompt.parts:
            offsets = _offsets(self.state.token_counts, self.chat, self.settings.keep_reasoning)
            return offsets[min(sources.stop, len(offsets) - 1)] - offsets[sources.start]
        if isinstance(sources, range) and len(sources) > _LONG_RUN:
            starts, last = self.prompt.starts, sources[-1]
            return starts[last] + self.part(last).tokens - starts[sources[0]]
        return sum(self.part(source).tokens for source in sources)

    def part(self, source: Source) -> Part:
        if sent := self.prompt.parts.get(source):
            return sent
        counts = self.state.token_counts
        if isinstance(source, Added):
            return counts.part(self.prompt.extra[source].block)
        start = max(0, source - 1)
        near = _as_sent(counts, self.history[start : source + 2], self.settings.keep_reasoning)
        return counts.part_among(near, source - start)

    def unsent_turns(self, prompt: Prompt) -> int:
        turns, starts = self.chat.turns, self.chat.landmarks.starts
        earlier = len(turns) if self.turn is None else self.turn
        count = bisect_right(starts, turns[earlier - 1].start) if earlier else 0
        runs = self.sent_runs if prompt is self.prompt else prompt.runs
        before = partial(bisect_left, starts, hi=count)
        return count - sum(before(run.stop) - before(run.start) for run in runs)

    def unsent_blocks(self, prompt: Prompt) -> int:
        """It is 0 unless the user's marks split a turn, so that a count of turns would mislead."""
        marks = [(s, mark) for s, mark in prompt.marks if s not in prompt.dropped_by_app]
        if self.main or not marks:
            return 0
        starts, end = self.chat.landmarks.starts, self.newest

        def is_split(source: int) -> bool:
            turn = bisect_right(starts, source)
            stop = starts[turn] if turn < len(starts) else end
            return not turn or any(s in prompt.parts for s in range(starts[turn - 1], stop))

        by_hand = (s for s, mark in marks if mark == "left_out" and s < end)
        if self.unsent_turns(prompt) and not any(map(is_split, by_hand)):
            return 0
        runs = self.sent_runs if prompt is self.prompt else prompt.runs
        return end - sum(min(run.stop, end) - min(run.start, end) for run in runs)

    @property
    def position(self) -> int | None:
        """Where the selected token stands among the prompt's and the reply's."""
        cursor = self.state.cursor
        if cursor.spot and cursor.spot.offset is not None:
            start = self.prompt.starts.get(cursor.spot.source)
            return None if start is None else start + cursor.spot.offset
        return None if cursor.step is None or self.step is None else self.prompt.tokens + self.step

    @property
    def selected(self) -> Source | None:
        """The source of the selected block."""
        cursor = self.state.cursor
        return cursor.spot.source if cursor.spot else None if cursor.step is None else OPEN

    @cached_property
    def sent_so_far(self) -> tuple[int, int]:
        """The number of calls up to the turn in view, on any branch, and their prompt tokens."""
        stop = len(self.chat.nodes)
        if self.state.cursor.turn is not None and self.exchange:
            stop = self.chat.path[self.exchange.stop - 1] + 1
        calls = [node.call for node in self.chat.nodes[:stop] if node.call]
        calls += [earlier for call in calls for earlier in call.before]
        if self.state.cursor.turn is None and self.state.pending:
            calls += self.state.pending.calls
        sizes = [call.prompt.tokens for call in calls]
        sizes += self.state.abandoned if self.state.cursor.turn is None else ()
        return len(sizes), sum(sizes)

    @property
    def comparing(self) -> bool:
        """Whether the user is looking at the turn under another budget (a what-if)."""
        return self.state.cursor.trying or (self.call is not None and self.call.cause == "what_if")

    @property
    def left_behind(self) -> tuple[int, int] | None:
        """Another answer to this question whose branch goes on, and by how many turns."""
        chat, node = self.chat, self.answer.node if self.answer else None
        if node is None or self.turn != len(chat.turns) - 1:
            return None
        others = [n for n in chat.siblings(node) if n != node and n in chat.children]
        lengths = [(len(chat.through(n).turns) - len(chat.turns), n) for n in others]
        later, other = max(lengths, default=(0, 0))
        return (other, later) if later > 0 else None
