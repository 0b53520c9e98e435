"""Checks what a log says was in the context against the sizes that it recorded."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.conversation.kinds import share_key, size_in_bytes
from willviz.core.conversation.log import ContextEdit, Gap, Log

# Prose and code take a token for every three or four characters that aren't spaces.
_MOST_PER_TOKEN = 5.5
_USUAL_OVER_LEAST = 1.7  # times the fewest tokens that a text can take, which it usually does
_USUAL_BYTES = 4.2  # a little over a token's
_SLACK = 150  # tokens by which the text may exceed a recorded size
_FALL = 0.15  # of a prompt: another set of tools, or another tokenizer, can take less away
_MOST_KEPT = 4000  # characters at each end of a result that survive the strictest cut


class Doubt(NamedTuple):
    """Why a block that no recorded edit removed may not have been sent."""

    # The prompt fell; it is too small for the text; it is too small for this result or this
    # reasoning; or the file has a gap.
    cause: Literal["fell", "too_small", "cut", "reasoning", "gap"]
    call: int  # from this call on
    before: int = 0  # the recorded sizes on both sides, where there are any to compare
    after: int = 0
    gap: str = ""  # its sentence
    kept: int = 0  # characters at each end of the block that were sent even so


@cached_on_first
def doubts(log: Log) -> Mapping[int, Doubt]:
    """By block. A log of willviz's own calls has none, since it is made from their prompts."""
    if log.counted:
        return {}
    check = _Check(log)
    for joined, step in log.steps():
        check.join(joined)
        if isinstance(step, ContextEdit):
            check.edit(step)
        elif step == len(log.calls):
            check.end()
        elif log.calls[step].has_true_size:
            check.call(step)
    return check.doubts


def _least_tokens(block: Block) -> float:
    text = block.text
    return (len(text) - text.count(" ") - text.count("\n")) / _MOST_PER_TOKEN


class _Check:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.doubts: dict[int, Doubt] = {}
        self._sure: dict[int, float] = {}  # the blocks not in doubt, and their fewest tokens
        self._thoughts: dict[int, float] = {}  # the same for reasoning, which apps often leave out
        self._total = 0.0  # of `_sure`
        self._new: list[int] = []  # since the last call
        self._gaps = list(reversed(log.gaps))
        self._last = 0  # the last call's size, unless an edit has since made it no guide
        self._owed = 0.0  # tokens of text that the recent growth doesn't cover
        self._thinking = 0.0  # tokens of this turn's reasoning, at most

    def join(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            block = self._log.blocks[index]
            self._new.append(index)
            if block.kind == "reasoning":
                self._thoughts[index] = _least_tokens(block)
            elif index not in self._sure:
                self._sure[index] = _least_tokens(block)
                self._total += self._sure[index]

    def edit(self, edit: ContextEdit) -> None:
        if edit.is_compaction or not set(edit.removed) <= set(self._new):
            self._last, self._owed = 0, 0
        self._forget(edit.removed)
        self.join([*edit.added, *([] if edit.summary is None else [edit.summary])])

    def call(self, number: int) -> None:
        call, blocks = self._log.calls[number], self._log.blocks
        size, last = call.prompt_tokens, self._last
        new = [index for index in self._new if index in self._sure]
        needed = sum(self._sure[index] for index in new)
        for gap in self._gaps_before(number):
            if not last or size - last < needed:
                self._doubt_before(gap, Doubt("gap", gap.before_call, last, size, gap.reason))
        thought = sum(self._thoughts.get(index, 0) for index in self._new)
        if size - last < needed + thought - _SLACK / 5 or size < last:
            self._doubt(self._thoughts, Doubt("reasoning", number, last, size))
        growth = float(size - last)
        if any(share_key(blocks[index])[0] == "user" for index in new):
            # A new turn can leave out the last one's reasoning, and so hide its own growth.
            growth, self._thinking = growth + self._thinking if last else growth, 0
        elif number:
            shown = sum(len(blocks[i].text) for i in new if blocks[i].role == "assistant") / 4
            unseen = (self._log.calls[number - 1].written_tokens or 0) - shown
            self._thinking += max(2 * thought, unseen)
        self._check_growth(new, growth, Doubt("too_small", number, last, size))
        self._new, self._last = [], size

    def end(self) -> None:
        number = len(self._log.calls)
        for gap in self._gaps_before(number):
            self._doubt_before(gap, Doubt("gap", gap.before_call, gap=gap.reason))
        self._doubt(self._over_the_limit(self._new), Doubt("cut", number, kept=_MOST_KEPT))

    def _check_growth(self, new: list[int], growth: float, doubt: Doubt) -> None:
        blocks, room = self._log.blocks, max(0, growth)
        results = [index for index in new if blocks[index].role == "tool"]
        each = room / max(1, len(results))
        kept = min(_MOST_KEPT, int(each)) if self._log.longest_result else 0
        cut = doubt._replace(cause="cut", kept=kept)
        long = self._over_the_limit(results)
        if long and sum(size_in_bytes(blocks[index]) for index in new) > room * _USUAL_BYTES:
            self._doubt(long, cut)
        if room and self._needs(new) > room + _SLACK:
            self._doubt([i for i in results if self._sure.get(i, 0) > max(each, _SLACK)], cut)
        missing, fell = self._needs(new) - growth, False
        if growth < 0:  # what left may be something that the log never showed
            unseen = doubt.before - _USUAL_OVER_LEAST * (self._total - self._needs(new))
            fell = missing > max(min(_FALL * doubt.before, unseen), _SLACK)
        else:
            self._owed = max(0, self._owed + missing)
        if fell or self._owed > _SLACK or self._total > doubt.after + _SLACK:
            # The newest message is what any app sends, if there is room for it.
            newest = [i for i in new if blocks[i].role != "assistant"]
            spared = newest if self._needs(newest) <= doubt.after else []
            older = self._sure.keys() - set(spared)
            self._doubt([*older, *self._thoughts], doubt._replace(cause="fell") if fell else doubt)
            self._owed = 0

    def _needs(self, indexes: list[int]) -> float:
        return sum(self._sure.get(index, 0) for index in indexes)

    def _over_the_limit(self, indexes: list[int]) -> list[int]:
        if not (limit := self._log.longest_result):
            return []
        blocks = ((index, self._log.blocks[index]) for index in indexes)
        return [i for i, block in blocks if block.role == "tool" and size_in_bytes(block) > limit]

    def _gaps_before(self, call: int) -> Iterable[Gap]:
        while self._gaps and self._gaps[-1].before_call <= call:
            yield self._gaps.pop()

    def _doubt_before(self, gap: Gap, doubt: Doubt) -> None:
        self._doubt([index for index in (*self._sure, *self._thoughts) if index < gap.at], doubt)

    def _doubt(self, indexes: Iterable[int], doubt: Doubt) -> None:
        listed = [index for index in indexes if index in self._sure or index in self._thoughts]
        self.doubts |= dict.fromkeys(listed, doubt)
        self._forget(listed)

    def _forget(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self._total -= self._sure.pop(index, 0)
            self._thoughts.pop(index, None)
