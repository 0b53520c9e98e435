"""How dark each block and token is drawn, by attention or by what the reply owes to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from willviz.app.view.display_state import Moment
from willviz.app.why.scheduler import attention_key, blame_key
from willviz.core.prompt.prompt import OPEN, Prompt
from willviz.core.units import percent, times
from willviz.why.findings import Attention, Blame

_LEAST_SCALE = 1.0  # nats; a reply that owes nothing to any block isn't shaded as if it did


@dataclass(frozen=True, eq=False)
class Shading:
    """Strengths run from 0 to 1."""

    blocks: Mapping[int, float] = field(default_factory=dict)
    notes: Mapping[int, str] = field(default_factory=dict)
    tokens: Sequence[float] = ()
    shares: Sequence[float] = ()  # of the attention, for each token

    @property
    def darkest(self) -> list[int]:
        return sorted(self.blocks, key=lambda source: -self.blocks[source])[:2]

    def of_run(self, start: int, stop: int) -> float:
        return max((s for source, s in self.blocks.items() if start <= source < stop), default=0)

    def of_token(self, position: int) -> float:
        return self.tokens[position] if position < len(self.tokens) else 0


PLAIN = Shading()


def attention_at(moment: Moment) -> Attention | None:
    return moment.state.inquiry.found(attention_key(moment), Attention)


def blame_at(moment: Moment) -> Blame | None:
    return moment.state.inquiry.found(blame_key(moment.of_chat), Blame)


def shading_at(moment: Moment) -> Shading:
    """The same object for as long as it would be drawn the same."""
    inquiry = moment.state.inquiry
    if attention := attention_at(moment):
        starts = _starts(moment.prompt)
        return _by_attention(attention, starts, inquiry.head, inquiry.hide_first)
    blame = None if moment.main else blame_at(moment)
    return _by_blame(blame) if blame else PLAIN


def effect(nats: float) -> str:
    """What taking some blocks out does to the odds of the reply."""
    if abs(nats) < math.log(1.1):
        return "no change"
    return f"{times(abs(nats))} {'less' if nats > 0 else 'more'} likely"


def _starts(prompt: Prompt) -> tuple[tuple[int, int], ...]:
    return tuple(prompt.starts.items())


@lru_cache(maxsize=2)
def _by_blame(blame: Blame) -> Shading:
    scale = max([_LEAST_SCALE, *(loss.nats for loss in blame.losses)])
    return Shading(
        {s: max(0, loss.nats) / scale for loss in blame.losses for s in loss.sources},
        {loss.sources[0]: f"without it: {effect(loss.nats)}" for loss in blame.losses},
    )


@lru_cache(maxsize=2)
def _by_attention(
    attention: Attention,
    starts: tuple[tuple[int, int], ...],
    head: tuple[int, int] | None,
    hide_first: bool,
) -> Shading:
    weights = attention.weights
    exists = head and head[0] < weights.shape[0] and head[1] < weights.shape[1]
    shares: list[float] = (weights[head] if head and exists else weights.mean((0, 1))).tolist()
    shown = [0.0, *shares[1:]] if hide_first else shares
    stops = [*(start for _, start in starts[1:]), len(shown)]
    sums = {s: sum(shown[start:stop]) for (s, start), stop in zip(starts, stops, strict=True)}
    sums = {source: share for source, share in sums.items() if share}
    most, darkest = max(shown) or 1, max(sums.values(), default=1)
    return Shading(
        {source: share / darkest for source, share in sums.items() if source != OPEN},
        {source: f"{percent(share)} of attention" for source, share in sums.items()},
        [math.sqrt(share / most) for share in shown],  # the root keeps small shares visible
        shares,
    )
