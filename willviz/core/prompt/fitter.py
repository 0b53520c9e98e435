"""Truncation: drops turns until the prompt fits the budget. This is why a chatbot forgets."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import accumulate
from operator import itemgetter, mul, not_, sub
from typing import NamedTuple

from willviz.core.blocks import Block, Landmarks
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.prompt import extras
from willviz.core.prompt.breakdown import Breakdown, breakdown
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.prompt.prompt import Bulk, Extra, Placed, Prompt, Stack, Why, count, offsets
from willviz.core.prompt.source import SUMMARY, SYSTEM, Source
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings

# Turns (source, block) pairs into tokens: the model's own template, or the sums of TokenCounts.
TokenizeBlocks = Callable[[Sequence[tuple[Source, Block]]], Stack]

_MANY_EXCHANGES = 64  # beyond these, laying each prompt out afresh would slow the slider
_MOST_PASSED_OVER = 8  # notes that don't fit, before the rest are given up on
_SUMMARY_SLACK = 4  # tokens; written text can tokenize a little longer when it is read back


def summary_room(budget: int) -> int:
    """The most tokens that a summary may take."""
    return min(96, budget // 8)


class Selection(NamedTuple):
    """What is sent besides the blocks that always are."""

    exchanges: int = 1  # the newest ones
    extras: tuple[Extra, ...] = ()
    first: bool = False  # the first exchange too
    skipped: int = 0  # the oldest steps of the newest exchange's tool loop, which aren't sent


class PromptFitter:
    """Every prompt that a history can become.

    Always sent: system blocks, tools, a whole document, pinned blocks and the newest exchange.
    Passages and then notes get room next, and older exchanges share what is left, as the policy
    says. What another app withheld is never sent. Its tool loop is one exchange that can outgrow
    any budget, so may lose its oldest steps.
    """

    def __init__(
        self,
        history: Sequence[Block],
        settings: Settings,
        tokenize_blocks: TokenizeBlocks | TokenCounts,
        extra_inputs: ExtraInputs | None = None,
        landmarks: Landmarks | None = None,
    ) -> None:
        self.history, self._settings = history, settings
        self._counts = None
        if isinstance(tokenize_blocks, TokenCounts):
            self._counts, tokenize_blocks = tokenize_blocks, tokenize_blocks.tokenize_blocks
        self._tokenize_blocks = tokenize_blocks
        self._extra_inputs = extra_inputs = extra_inputs or ExtraInputs()
        starts, systems = landmarks or Landmarks.of(history)
        self._starts = starts or [len(history)]
        self._by_hand = {s: mark for s, mark in extra_inputs.marks.items() if s < self._starts[-1]}
        self._cut = cut = extra_inputs.cut_for(len(history))
        withheld = {each.source for each in cut.withheld}
        marks = extra_inputs.marks_for(len(history)).items()
        self._marks = {s: mark for s, mark in marks if s in self._by_hand or s in withheld}
        pinned = [source for source, mark in self._marks.items() if mark == "pinned"]
        self._pinned = pinned if settings.history else []
        self._always = {*systems, *self._pinned}
        tools = extras.tool_extras(settings, extra_inputs)
        self._fixed = (*tools, *extras.document_extras(settings.attachment))
        self._stand_ins = cut.sent if settings.history else ()
        self._message = " ".join(b.text for b in history[self._starts[-1] :] if b.role == "user")
        self._stacks: dict[Selection, Stack] = {}
        self._sizes: dict[Selection, int] = {}
        self.most = len(self._starts) if settings.history else 1
        self.likely = 0  # exchanges that will probably fit; it changes no result, only the time

    def _stack(self, chosen: Selection) -> Stack:
        if self._counts and chosen.exchanges > _MANY_EXCHANGES:
            head, start = self._split(chosen)
            return head + self._whole[0][start:]
        if chosen not in self._stacks:
            newest = set(range(self._starts[-chosen.exchanges], len(self.history)))
            if chosen.skipped:
                newest.difference_update(range(self._steps[0], self._steps[chosen.skipped]))
            self._stacks[chosen] = self._tokenize_blocks(self._blocks(chosen, self._always, newest))
        return self._stacks[chosen]

    def _blocks(self, chosen: Selection, *runs: Iterable[int]) -> list[tuple[Source, Block]]:
        sources = set[int]().union(*runs, range(self._starts[1]) if chosen.first else ())
        added = (*self._fixed, *self._stand_ins, *chosen.extras)
        blocks: list[tuple[Source, Block]] = sorted((e.source, e.block) for e in added)
        if self._settings.system:
            blocks.insert(0, (SYSTEM, self._settings.system))
        kept = (s for s in sorted(sources) if self._marks.get(s) != "left_out")
        return blocks + [(source, self._as_sent(source)) for source in kept]

    @cached_property
    def _whole(self) -> tuple[Stack, list[int], list[int]]:
        """All of the history's stack, its sources, and the tokens before each (prefix sums).

        Counted blocks simply add up, so a long prompt is a slice of it.
        """
        assert self._counts
        older = 0 if self._settings.keep_reasoning else self._starts[-1]
        blocks = [*map(without_reasoning, self.history[:older]), *self.history[older:]]
        sources = list(range(len(blocks)))
        for source in sorted(self._marks, reverse=True):
            if self._marks[source] == "left_out":
                del sources[source], blocks[source]
        parts = self._counts.parts_of(blocks)
        placed = map(partial(tuple.__new__, Placed), zip(sources, parts, strict=True))
        stack = (*placed, *self._tokenize_blocks([])[-1:])  # in a third of the time of Placed(...)
        return stack, sources, offsets(stack)

    def _split(self, chosen: Selection) -> tuple[Stack, int]:
        """What stands before the newest exchanges, and where they begin in the whole stack."""
        sources = self._whole[1]
        start = bisect_left(sources, self._starts[-chosen.exchanges])
        first = sources[start]  # it decides whether the template adds a system block
        earlier = (source for source in self._always if source < first)
        blocks = self._blocks(chosen, earlier, [first])
        blocks = [(s, block) for s, block in blocks if not isinstance(s, int) or s <= first]
        return self._tokenize_blocks(blocks)[:-2], start

    def _as_sent(self, source: int) -> Block:
        block = self.history[source]
        keeps = self._settings.keep_reasoning or source >= self._starts[-1]
        return block if keeps else without_reasoning(block)

    def _needs(self, chosen: Selection) -> int:
        if chosen not in self._sizes:
            self._sizes[chosen] = self._size(chosen)
        return self._sizes[chosen] + self._settings.reserve

    def _size(self, chosen: Selection) -> int:
        if self._counts and chosen.exchanges > _MANY_EXCHANGES:
            (head, start), before = self._split(chosen), self._whole[2]
            return count(head) + before[-1] - before[start]
        return count(self._stack(chosen))

    def needs(self, exchanges: int) -> int:
        """The least budget that holds this many exchanges, no notes, and the reply's room."""
        return self._needs(Selection(exchanges))

    def _grown(self, chosen: Selection, budget: int, most: int | None = None) -> Selection:
        """With as many exchanges as the budget holds; 0 if not even the newest."""
        exchanges = most_that_fit(
            most or self.most,
            lambda n: self._needs(chosen._replace(exchanges=n)) <= budget,
            self.likely,
        )
        return chosen._replace(exchanges=exchanges)

    def _with(self, chosen: Selection, offers: Sequence[Extra], budget: int) -> Selection:
        """With the offered extras that fit, taken in order."""
        for _ in range(_MOST_PASSED_OVER if offers else 0):

            def taking(
                n: int, chosen: Selection = chosen, offers: Sequence[Extra] = offers
            ) -> Selection:
                return chosen._replace(extras=(*chosen.extras, *offers[:n]))

            taken = most_that_fit(len(offers), lambda n: self._needs(taking(n)) <= budget)
            chosen, offers = taking(taken), offers[taken + 1 :]
        return chosen

    def _prompt(self, chosen: Selection, offered: Sequence[Extra] = (), covers: int = 0) -> Prompt:
        why: Why = "budget" if self._settings.history else "history_off"
        added = (*self._fixed, *self._retrieved, *self._cut.extras, *offered)
        every = tuple(sorted(added, key=lambda e: e.source))
        stack, marks = self._stack(chosen), tuple(self._by_hand.items())
        bulk, attachment = self._bulk(chosen), self._settings.attachment
        return Prompt(stack, why, every, marks, covers, bulk, self._cut.withheld, attachment)

    @cached_property
    def _other_sums(self) -> list[list[int]]:
        """Prefix sums of the markers, the system blocks' tokens and markers, and the uncounted."""
        stack, _, before = self._whole
        parts, sizes = list(map(itemgetter(1), stack)), list(map(sub, before[1:], before))
        markers = [part.head + part.tail for part in parts]
        system = [part.block.role == "system" for part in parts]
        columns = markers, map(mul, sizes, system), map(mul, markers, system), map(not_, sizes)
        return [list(accumulate(column, initial=0)) for column in columns]

    def _bulk(self, chosen: Selection) -> Bulk | None:
        if not self._counts or chosen.exchanges <= _MANY_EXCHANGES:
            return None
        (head, start), (_, sources, tokens) = self._split(chosen), self._whole
        stop = bisect_left(sources, self._starts[-1])
        if start >= stop:
            return None
        sums = (before[stop] - before[start] for before in (tokens, *self._other_sums))
        end = len(head) + stop - start
        return Bulk(len(head), end, sources[start:stop], tokens[start:stop], *sums)

    @cached_property
    def _retrieved(self) -> tuple[Extra, ...]:
        """The passages and notes that are offered, in the order in which they get room."""
        mode = self._settings.memory
        query = self._message if mode == "recall" else ""
        passages = extras.passage_extras(self._settings.attachment, self._message)
        return passages + extras.note_extras(self._extra_inputs, mode, query)

    def at(self, budget: int) -> tuple[Prompt, "TooLong | None"]:
        """The prompt for a budget. If there is none, the one that came nearest, and why not."""
        if self.needs(1) > budget:
            steps = len(self._steps)
            kept = most_that_fit(
                steps, lambda n: self._needs(Selection(skipped=steps - n)) <= budget
            )
            prompt = self._prompt(Selection(skipped=max(0, steps - max(1, kept))))
            if kept:
                return prompt, None
            pinned = sum(part.tokens for source, part in prompt.stack if source in self._pinned)
            # Another app is told the size of all that it sent, so that it knows how much to cut.
            uncut = self.needs(self.most) if self._settings.client else None
            return prompt, TooLong(self._breakdown(prompt, budget), pinned, uncut)
        least = self._with(Selection(), self._retrieved, budget)
        chosen = self._grown(least, budget)
        if chosen.exchanges < self.most:
            match self._settings.policy:
                case "middle" if self._needs(least._replace(first=True)) <= budget:
                    chosen = self._grown(least._replace(first=True), budget)
                case "summary":
                    return self._summarised(least, budget) or self._prompt(chosen), None
                case "notes":
                    return self._with_recalled(least, budget), None
                case "stop":
                    whole = self._prompt(least._replace(exchanges=self.most))
                    return whole, Full(self._breakdown(whole, budget))
        return self._prompt(chosen), None

    @cached_property
    def _steps(self) -> list[int]:
        """Where each step of a tool loop that may be cut begins: a reply, and its results."""
        if not (self._settings.client and self._settings.policy == "oldest"):
            return []
        history = self.history
        sources = range(self._starts[-1] + 1, len(history))
        return [s for s in sources if history[s].role == "assistant" != history[s - 1].role]

    def _summarised(self, least: Selection, budget: int) -> Prompt | None:
        """Room is kept for a summary before it is written, since that decides what it covers."""
        blank = Extra(SUMMARY, extras.summary_block(""))
        room = summary_room(budget) + _SUMMARY_SLACK
        with_blank = least._replace(extras=(*least.extras, blank))
        exchanges = self._grown(with_blank, budget - room).exchanges
        if exchanges in (0, self.most) or not summary_room(budget):
            return None
        covers = self._starts[-exchanges]
        known = self._extra_inputs.summaries.get(covers)
        offered = [Extra(SUMMARY, known)] if known else []
        chosen = self._with(least._replace(exchanges=exchanges), offered, budget)
        return self._prompt(chosen, offered, covers)

    def _with_recalled(self, least: Selection, budget: int) -> Prompt:
        """A quarter of the budget is open to the dropped exchanges that best match the message."""
        starts = self._starts
        chosen = least._replace(exchanges=max(1, self._grown(least, budget * 3 // 4).exchanges))
        dropped = len(starts) - chosen.exchanges
        ranked = self._extra_inputs.index_of(self._exchanges).rank(self._message)
        best = [(i, score) for i, score in ranked if i < dropped]
        best = best[: extras.MOST_RECALLED]
        offered = [extras.recalled_extra(starts[i], self._exchanges[i], score) for i, score in best]
        chosen = self._with(chosen, offered, budget)
        # Room that they left goes back to the newest exchanges, short of sending one twice.
        newest = max(
            (i for (i, _), e in zip(best, offered, strict=True) if e in chosen.extras), default=-1
        )
        return self._prompt(self._grown(chosen, budget, len(starts) - newest - 1), offered)

    @cached_property
    def _exchanges(self) -> tuple[str, ...]:
        spans = map(range, self._starts, self._starts[1:])
        # A pinned block is sent anyway.
        unmarked = ([s for s in span if not self._marks.get(s)] for span in spans)
        return tuple(extras.transcript(self.history, sources, {}) for sources in unmarked)

    def _breakdown(self, prompt: Prompt, budget: int) -> Breakdown:
        return breakdown(prompt, self._starts[-1], self._settings.reserve, budget)


def most_that_fit(limit: int, fits: Callable[[int], bool], likely: int = 0) -> int:
    """The largest number up to `limit` that fits, or 0. It is found soonest just above `likely`."""
    if 0 < likely <= limit and fits(likely):
        return likely + most_that_fit(limit - likely, lambda more: fits(likely + more))
    # Doubling first keeps the work in proportion to the budget, however long the history.
    too_many = 1
    while too_many <= limit and fits(too_many):
        too_many *= 2
    if too_many > limit and (too_many // 2 == limit or fits(limit)):
        return limit
    low, high = too_many // 2, min(too_many, limit + 1)
    return low + bisect_left(range(low + 1, high), True, key=lambda n: not fits(n))


def fit(
    history: Sequence[Block],
    settings: Settings,
    tokenize_blocks: TokenizeBlocks,
    extra_inputs: ExtraInputs | None = None,
) -> Prompt:
    """The prompt with as much as leaves the reply its room."""
    fitter = PromptFitter(history, settings, tokenize_blocks, extra_inputs)
    prompt, refusal = fitter.at(settings.budget)
    if refusal:
        raise refusal
    return prompt


class TooLong(Refusal):
    """Even with every older exchange dropped, the prompt and the reply's room don't fit."""

    def __init__(self, least: Breakdown, pinned: int = 0, whole: int | None = None) -> None:
        """`whole` is what it needs with nothing dropped, where that was measured."""
        super().__init__(least, pinned, whole)
        self.whole = whole or least.total
        self.least, self.pinned, self.needed = least, pinned, least.total

    @property
    def _figures(self) -> dict[str, object]:
        terms = " + ".join(str(term) for term in self.least.terms if term.tokens)
        return {"terms": terms, "needed": self.needed, "budget": self.least.budget}

    def __str__(self) -> str:
        if self.pinned and self.needed - self.pinned <= self.least.budget:
            return tr(
                "This message doesn't fit beside the pinned blocks: {terms} = {needed:,}, and the"
                " budget is {budget:,}. Unpin one, or raise the budget.",
                **self._figures,
            )
        document = sum(term.tokens for term in self.least.sent if term.share == "document")
        if document and self.needed - document <= self.least.budget:
            return tr(
                "This message doesn't fit beside the whole document: {terms} = {needed:,}, and the"
                " budget is {budget:,}. Use passages, or raise the budget.",
                **self._figures,
            )
        return tr(
            "This message doesn't fit: {terms} = {needed:,}, and the budget is {budget:,}.",
            **self._figures,
        )


class Full(TooLong):
    """The whole chat doesn't fit, and the policy is to drop nothing."""

    def __str__(self) -> str:
        return tr(
            "The window is full, and the policy is to stop: {terms} = {needed:,}, and the budget"
            " is {budget:,}.",
            **self._figures,
        )
