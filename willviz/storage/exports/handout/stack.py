"""Draws what the model gets.

Every turn sends the earlier blocks again, so a page that repeated them would grow with the square
of the chat. A block is written in full once; later it is clipped, and long runs are folded.
"""

from bisect import bisect_right
from itertools import accumulate, islice

from willviz.core.blocks import Block
from willviz.core.document import Document
from willviz.core.prompt import OPEN, TEMPLATE, Part, Placed, Prompt, count
from willviz.core.units import plural
from willviz.storage.exports.branch import labels
from willviz.storage.exports.handout.markup import Html, join, tag
from willviz.storage.exports.handout.scenes import Scene

_CLIP = 160  # characters
_ENDS = 2  # blocks shown at each end of a folded run
_UNFOLDED = 8  # the longest run that is shown whole
_DROPPED = 2  # dropped blocks shown; the oldest are the ones that people ask about


class Stacks:
    """Draws the turns of one document, in order."""

    def __init__(self, document: Document) -> None:
        self._document, self._history = document, document.chat.history
        self._starts = [turn.start for turn in document.chat.turns]
        self._written: set[Block] = set()
        parts = [document.ruler.parts.get(block) for block in self._history]
        self._tokens = [0, *accumulate(part.tokens if part else 0 for part in parts)]
        self._unmeasured = [0, *accumulate(part is None for part in parts)]

    def draw(self, scene: Scene, prompt: Prompt) -> Html:
        turn = scene.turn
        *sent, opening = prompt.stack
        older = [placed for placed in sent if placed.source < turn.start]
        said = (i for i, (_, part) in enumerate(older) if part.block.role != "system")
        cut = next(said, len(older))
        dropped = self._dropped(scene, prompt)
        rows = [*self._run(older[:cut]), *dropped, *self._run(older[cut:])]
        rows += [self._block(placed, whole=True) for placed in sent if placed.source >= turn.start]
        return join(*rows, self._block(opening, whole=True))

    def _run(self, run: list[Placed]) -> list[Html]:
        if len(run) <= _UNFOLDED:
            return [self._block(placed) for placed in run]
        middle = run[_ENDS:-_ENDS]
        fold = tag(
            "p.fold",
            f"{len(middle):,} more blocks · {plural(count(tuple(middle)), 'token')} · from ",
            self._link(middle[0].source),
            " to ",
            self._link(middle[-1].source),
        )
        return [*self._run(run[:_ENDS]), fold, *self._run(run[-_ENDS:])]

    def _dropped(self, scene: Scene, prompt: Prompt) -> list[Html]:
        asked, ruler, counted_by = scene.turn.asked, self._document.ruler, self._document.model
        kept = [source for source in prompt.parts if 0 <= source < asked]
        if len(kept) == asked:
            return []
        shown = list(islice((s for s in range(asked) if s not in prompt.parts), _DROPPED))
        # A recording holds only what was sent. The ruler has the rest, if it is the same model's.
        counted = bool(
            counted_by
            and scene.model
            and counted_by.fingerprint == scene.model.fingerprint
            and not self._unmeasured[asked]
        )
        rows = [self._left_out(source, counted) for source in shown]
        if more := asked - len(kept) - len(shown):
            others = sum(ruler.part(self._history[source]).tokens for source in kept + shown)
            tokens = f" · {plural(self._tokens[asked] - others, 'token')}" if counted else ""
            rows.append(tag("p.fold", plural(more, "more dropped block"), tokens))
        why = "history is off" if prompt.why == "history_off" else "they don't fit the budget"
        return [*rows, tag("p.cut", f"The model never sees the dropped blocks: {why}")]

    def _left_out(self, source: int, counted: bool) -> Html:
        block = self._history[source]
        if counted:
            return self._block(Placed(source, self._document.ruler.part(block)), dropped=True)
        head = tag("header", tag("b", block.role), tag("span", "dropped · not counted"))
        return tag(f"div.block.{block.role}.dropped", head, tag("p", _clipped(block.text)))

    def _block(self, placed: Placed, whole: bool = False, dropped: bool = False) -> Html:
        source, part = placed
        block = part.block
        # A system prompt belongs to no turn, so its first showing is its whole one.
        whole = whole or (source < 0 and block not in self._written)
        self._written.add(block)
        notes = [*labels(block), part.note]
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
