"""The heat map: how dark each block and token is drawn, by attention or by ablation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from willviz.app.view.display_state import DisplayState
from willviz.app.why.scheduler import attention_key, causes_key
from willviz.core.prompt.source import OPEN, Source
from willviz.core.units import percent, times
from willviz.why.findings import Attention, Causes

_LEAST_SCALE = 1.0  # nats; tiny effects stay pale even when they are the largest


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Strengths run from 0 to 1."""

    blocks: Mapping[Source, float] = field(default_factory=dict)
    notes: Mapping[Source, str] = field(default_factory=dict)
    tokens: Sequence[float] = ()
    shares: Sequence[float] = ()  # of the attention, for each token

    @property
    def darkest(self) -> list[Source]:
        return sorted(self.blocks, key=lambda source: -self.blocks[source])[:2]

    def of_run(self, sources: Sequence[Source]) -> float:
        return max(
            (s for source, s in self.blocks.items() if sources[0] <= source <= sources[-1]),
            default=0,
        )

    def of_token(self, position: int) -> float:
        return self.tokens[position] if position < len(self.tokens) else 0


PLAIN = HeatMap()


def attention_at(display: DisplayState) -> Attention | None:
    return display.state.why.found(attention_key(display), Attention)


def causes_at(display: DisplayState) -> Causes | None:
    """A saved ranking that names blocks which the prompt doesn't have is ignored."""
    display = display.of_chat
    causes, sent = display.state.why.found(causes_key(display), Causes), display.prompt.parts
    fits = causes and all(source in sent for loss in causes.losses for source in loss.sources)
    return causes if fits else None


def heat_map_at(display: DisplayState) -> HeatMap:
    """Returns the same object until the shading changes, so panes can skip a redraw."""
    why = display.state.why
    if attention := attention_at(display):
        starts = tuple(display.prompt.starts.items())
        return _by_attention(attention, starts, why.head, why.hide_first)
    causes = None if display.main else causes_at(display)
    return _by_causes(causes) if causes else PLAIN


def effect(nats: float) -> str:
    """Says how removing some blocks changes the reply's probability."""
    if abs(nats) < math.log(1.1):
        return "no change"
    return f"{times(abs(nats))} {'less' if nats > 0 else 'more'} likely"


@lru_cache(maxsize=2)
def _by_causes(causes: Causes) -> HeatMap:
    scale = max([_LEAST_SCALE, *(loss.nats for loss in causes.losses)])
    return HeatMap(
        {s: max(0, loss.nats) / scale for loss in causes.losses for s in loss.sources},
        {loss.sources[0]: f"without it: {effect(loss.nats)}" for loss in causes.losses},
    )


@lru_cache(maxsize=2)
def _by_attention(
    attention: Attention,
    starts: tuple[tuple[Source, int], ...],
    head: tuple[int, int] | None,
    hide_first: bool,
) -> HeatMap:
    weights = attention.weights
    exists = head and head[0] < weights.shape[0] and head[1] < weights.shape[1]
    shares: list[float] = (weights[head] if head and exists else weights.mean((0, 1))).tolist()
    shown = [0.0, *shares[1:]] if hide_first else shares
    stops = [*(start for _, start in starts[1:]), len(shown)]
    sums = {s: sum(shown[start:stop]) for (s, start), stop in zip(starts, stops, strict=True)}
    sums = {source: share for source, share in sums.items() if share}
    most, darkest = max(shown) or 1, max(sums.values(), default=1)
    return HeatMap(
        {source: share / darkest for source, share in sums.items() if source != OPEN},
        {source: f"{percent(share)} of attention" for source, share in sums.items()},
        [math.sqrt(share / most) for share in shown],  # the root keeps small shares visible
        shares,
    )
