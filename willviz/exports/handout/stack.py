"""Draws what the model gets.

Every turn sends the earlier blocks again, so a page that repeated them would grow with the square
of the chat. A block is written in full once; later it is clipped, and long runs are folded.
"""

from bisect import bisect_right
from itertools import accumulate, groupby, islice, pairwise

from willviz.core.blocks import Block, exchange_starts
from willviz.core.conversation.document import Document
from willviz.core.prompt.prompt import Part, Placed, Prompt, count
from willviz.core.prompt.source import OPEN, TEMPLATE, Added, Source
from willviz.core.units import plural
from willviz.exports.branch import UNSENT, labels, remarks, why_unsent
from willviz.exports.handout.scenes import Scene
from willviz.exports.web.markup import Html, join, tag

_CLIP = 160  # characters
_ENDS = 2  # blocks shown at each end of a folded run
_UNFOLDED = 8  # the longest run that is shown whole
_GAPS = 6  # the most that are drawn each in its place
_DROPPED = 2  # dropped blocks shown; the oldest are the ones that people ask about


class Stacks:
    """Draws the turns of one document, in order."""

    def __init__(self, document: Document) -> None:
        self._document, self._history = document, document.chat.history
        self._starts = exchange_starts(self._history)
        self._prompt, self._same_model = Prompt(()), False  # of the call being drawn
        self._written: set[Block] = set()
        parts = [document.token_counts.parts.get(block) for block in self._history]
        self._tokens = [0, *accumulate(part.tokens if part else 0 for part in parts)]
        self._unmeasured = [0, *accumulate(part is None for part in parts)]

    def draw(self, scene: Scene, prompt: Prompt) -> Html:
        turn, counted_by = scene.turn, self._document.model
        self._prompt = prompt
        # A recording holds only what was sent. The same model's token counts have the rest.
        self._same_model = bool(
            counted_by and scene.model and counted_by.fingerprint == scene.model.fingerprint
        )
        *sent, opening = prompt.stack
        rows = self._extras([placed for placed in sent if isinstance(placed.source, Added)])
        rest = [placed for placed in sent if isinstance(placed.source, int)]
        for gap in _gaps(prompt, turn.asked):
            rows += self._run([placed for placed in rest if placed.source < gap.stop])
            rows += self._dropped(gap)
            rest = [placed for placed in rest if placed.source >= gap.stop]
        rows += self._run([placed for placed in rest if placed.source < turn.first])
        rows += [self._block(placed, whole=True) for placed in rest if placed.source >= turn.first]
        if prompt.summary_due:
            rows.append(tag("p.hint", "A summary of the dropped turns would be written first."))
        return join(*rows, self._block(opening, whole=True))

    def _extras(self, sent: list[Placed]) -> list[Html]:
        """What the app put first. None of it is folded until it has been shown."""
        rows: list[Html] = []
        seen = [(placed.part.block in self._written, placed) for placed in sent]
        for written, pairs in groupby(seen, lambda pair: pair[0]):
            run = [placed for _, placed in pairs]
            rows += self._run(run) if written else [self._block(placed) for placed in run]
        unsent = [extra for extra in self._prompt.extras if extra.source not in self._prompt.parts]
        if not unsent:
            return rows
        parts = self._document.token_counts.parts
        counted = self._same_model and all(extra.block in parts for extra in unsent)
        rows += [self._left_out(extra.source, extra.block, counted) for extra in unsent[:_DROPPED]]
        if more := unsent[_DROPPED:]:
            rows.append(
                _more(len(more), sum(parts[e.block].tokens for e in more) if counted else None)
            )
        return [*rows, _cut({"budget"})]

    def _run(self, run: list[Placed]) -> list[Html]:
        if len(run) <= _UNFOLDED:
            return [self._block(placed) for placed in run]
        middle = run[_ENDS:-_ENDS]
        first, last = middle[0].source, middle[-1].source
        fold = tag(
            "p.fold",
            f"{len(middle):,} more blocks · {plural(count(tuple(middle)), 'token')}",
            join(" · from ", self._link(first), " to ", self._link(last))
            if isinstance(first, int) and isinstance(last, int)
            else "",
        )
        return [*self._run(run[:_ENDS]), fold, *self._run(run[-_ENDS:])]

    def _dropped(self, gap: range) -> list[Html]:
        prompt, token_counts = self._prompt, self._document.token_counts
        kept = [source for source in prompt.parts if isinstance(source, int) and source in gap]
        shown = list(islice((s for s in gap if s not in prompt.parts), _DROPPED))
        counted = self._same_model and self._unmeasured[gap.stop] == self._unmeasured[gap.start]
        rows = [self._left_out(source, self._history[source], counted) for source in shown]
        if more := len(gap) - len(kept) - len(shown):
            others = sum(token_counts.part(self._history[source]).tokens for source in kept + shown)
            tokens = self._tokens[gap.stop] - self._tokens[gap.start] - others
            rows.append(_more(more, tokens if counted else None))
        by_hand = {s for s, mark in prompt.marks if s in gap and mark == "left_out"}
        unmarked = (s for s in gap if s not in prompt.parts and s not in by_hand)
        return [*rows, _cut({why_unsent(prompt, s) for s in (*by_hand, *islice(unmarked, 1))})]

    def _left_out(self, source: Source, block: Block, counted: bool) -> Html:
        if counted:
            return self._block(
                Placed(source, self._document.token_counts.part(block)), dropped=True
            )
        notes = [*remarks(self._prompt, source), "dropped", "not counted"]
        head = tag("header", tag("b", block.role), tag("span", " · ".join(notes)))
        return tag(f"div.block.{block.role}.dropped", head, tag("p", _clipped(block.text)))

    def _block(self, placed: Placed, whole: bool = False, dropped: bool = False) -> Html:
        source, part = placed
        block = part.block
        # A system prompt belongs to no turn, so its first showing is its whole one.
        whole = whole or (isinstance(source, Added) and block not in self._written)
        self._written.add(block)
        notes = [*labels(block), *remarks(self._prompt, source), part.note]
        notes += ["added by the template"] if source == TEMPLATE else []
        notes += ["open: the model writes here"] if source == OPEN else []
        notes += ["dropped"] if dropped else []
        notes = [_clipped(note) for note in notes if note] + [plural(part.tokens, "token")]
        state = "dropped" if dropped else "open" if source == OPEN else ""
        body = part.body if whole else _clipped(part.body)
        return tag(
            f"div.block.{block.role}.{state}",
            tag("header", _opener(part), tag("span", " · ".join(notes))),
            tag("p", body, _marker(part.closer)) if body or part.closer else "",
        )

    def _link(self, source: int) -> Html:
        number = max(1, bisect_right(self._starts, source))
        return tag("a", f"turn {number:,}", href=f"#turn-{number}")


def _gaps(prompt: Prompt, asked: int) -> list[range]:
    """The runs of history that weren't sent. Many are drawn as one, below what they surround."""
    edges = [
        -1,
        *sorted(source for source in prompt.parts if isinstance(source, int) and source < asked),
        asked,
    ]
    gaps = [range(low + 1, high) for low, high in pairwise(edges) if high > low + 1]
    return gaps if len(gaps) <= _GAPS else [range(gaps[0].start, gaps[-1].stop)]


def _more(blocks: int, tokens: int | None) -> Html:
    size = "" if tokens is None else f" · {plural(tokens, 'token')}"
    return tag("p.fold", plural(blocks, "more dropped block"), size)


def _cut(reasons: set[str]) -> Html:
    why = ", or ".join(words for reason, words in UNSENT.items() if reason in reasons)
    return tag("p.cut", f"The model never sees the dropped blocks: {why}")


def _opener(part: Part) -> Html:
    """The real marker, with the role picked out. A marker without its role has it added beside."""
    before, role, after = part.opener.partition(part.block.role)
    if not role:
        return tag("div", tag("b.label", part.block.role), _marker(part.opener))
    return tag("div", _marker(before), tag("b", role), _marker(after))


def _marker(text: str) -> str:
    return tag("code", _clipped(text).replace("\n", "↵")) if text else ""


def _clipped(text: str) -> str:
    return text if len(text) <= _CLIP else text[:_CLIP].rstrip() + " […]"
