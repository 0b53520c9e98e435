"""Where a call's budget goes. Every pane, command and export that gives the sum takes it from here.

A block counts with its role markers, so each term is the sum of the blocks that the stack shows.
"""

from collections import Counter
from typing import Literal, NamedTuple, get_args

from willviz.core.language import Later, tr
from willviz.core.prompt.prompt import Part, Prompt
from willviz.core.prompt.source import OPEN, Added, Source

Share = Literal["system", "tools", "document", "memory", "summary", "history", "message", "opening"]

_SHARES: tuple[Share, ...] = get_args(Share)
_WORDS = {
    "system": Later("{tokens:,} system", "a term of a sum of tokens"),
    "tools": Later("{tokens:,} tools", "a term of a sum of tokens"),
    "document": Later("{tokens:,} document", "a term of a sum of tokens"),
    "memory": Later("{tokens:,} notes", "a term of a sum of tokens"),
    "summary": Later("{tokens:,} summary", "a term of a sum of tokens"),
    "history": Later("{tokens:,} history", "a term of a sum of tokens"),
    "message": Later("{tokens:,} this message", "a term of a sum of tokens"),
    "opening": Later("{tokens:,} to open the reply", "a term of a sum of tokens"),
    "reserve": Later("{tokens:,} kept for the reply", "a term of a sum of tokens"),
    "overrun": Later("{tokens:,} more that the reply took", "a term of a sum of tokens"),
    "sent": Later("{tokens:,} sent", "a term of a sum of tokens"),
    "to_send": Later("{tokens:,} to send", "a term of a sum of tokens"),
}
_OF_EXTRA: dict[str, Share] = {
    "tool": "tools",
    "attached": "document",
    "memory": "memory",
    "summary": "summary",
}
_EVEN_IF_EMPTY = ("system", "history", "message")


class Term(NamedTuple):
    share: Share | Literal["reserve", "overrun", "sent", "to_send"]  # the last two are all shares
    tokens: int
    markers: int = 0  # how many of those tokens are role markers

    def __str__(self) -> str:
        return _WORDS[self.share](tokens=self.tokens)


class Breakdown(NamedTuple):
    sent: tuple[Term, ...]  # they add up to the prompt
    reply: tuple[Term, ...]  # the reserve, and whatever a long reply took beyond it
    budget: int

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.sent + self.reply

    @property
    def total(self) -> int:
        return sum(term.tokens for term in self.terms)

    @property
    def markers(self) -> int:
        return sum(term.markers for term in self.sent)

    @property
    def result(self) -> str:
        return tr("{total:,} of {budget:,}", total=self.total, budget=self.budget)

    def content(self, *shares: Share) -> int:
        """The tokens of some shares without their role markers."""
        return sum(term.tokens - term.markers for term in self.sent if term.share in shares)

    def __str__(self) -> str:
        return f"{' + '.join(map(str, self.terms))} = {self.result}"


def breakdown(
    prompt: Prompt, newest: int, reserve: int, budget: int, written: int = 0
) -> Breakdown:
    """`newest` is where the message being answered begins; `written`, the reply's length so far."""

    def share_of(source: Source, part: Part) -> Share:
        if source == OPEN:
            return "opening"
        if source in prompt.extra:
            return _OF_EXTRA.get(part.block.origin, "system")
        if isinstance(source, Added) or part.block.role == "system":
            return "system"
        return "history" if source < newest else "message"

    tokens: Counter[Share] = Counter()
    markers: Counter[Share] = Counter()
    stack = prompt.stack
    if (bulk := prompt.bulk) and stack[bulk.stop - 1].source < newest:
        tokens.update({"history": bulk.tokens - bulk.system_tokens, "system": bulk.system_tokens})
        markers.update({"history": bulk.markers, "system": bulk.system_markers})
        markers["history"] -= bulk.system_markers
        stack = stack[: bulk.start] + stack[bulk.stop :]
    for source, part in stack:
        share = share_of(source, part)
        tokens[share] += part.tokens
        markers[share] += part.markers
    sent = tuple(
        Term(share, tokens[share], markers[share])
        for share in _SHARES
        if tokens[share] or share in _EVEN_IF_EMPTY
    )
    reply = [Term("reserve", reserve)]
    if written > reserve:
        reply.append(Term("overrun", written - reserve))
    return Breakdown(sent, tuple(reply), budget)
