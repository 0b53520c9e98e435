"""The heat map: how dark each block and token is drawn, by attention or by ablation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from willviz.app.view.display_state import DisplayState
from willviz.app.why.scheduler import attention_key
from willviz.core.caching import cached_on_first
from willviz.core.language import tr
from willviz.core.prompt.source import OPEN, Source
from willviz.core.units import percent, times
from willviz.why.findings import Attention, Loss, Ranking

_LEAST_SCALE = 1.0  # nats; tiny effects stay pale even when they are the largest
_LEAST_EFFECT = math.log(1.1)  # nats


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

    def figure(self, position: int) -> str:
        """A token's share of the attention, if it has one."""
        return percent(self.shares[position]) if position < len(self.shares) else ""


PLAIN = HeatMap()


def attention_at(display: DisplayState) -> Attention | None:
    return display.state.why.found(attention_key(display), Attention)


def ranking_at(display: DisplayState) -> Ranking | None:
    """A saved ranking that names blocks which the prompt doesn't have is ignored."""
    display = display.of_chat
    request, sent = display.ranking_request, display.prompt.parts
    ranking = display.state.why.found(request.key, Ranking) if request else None
    fits = ranking and all(source in sent for loss in ranking.losses for source in loss.sources)
    return ranking if fits else None


def heat_map_at(display: DisplayState) -> HeatMap:
    """Returns the same object until the shading changes, so panes can skip a redraw."""
    why = display.state.why
    if attention := attention_at(display):
        starts = tuple(display.prompt.starts.items())
        return _by_attention(attention, starts, why.head, why.hide_first)
    ranking = None if display.main else ranking_at(display)
    return _by_ranking(ranking) if ranking else PLAIN


def effect(nats: float) -> str:
    """Says how removing some blocks changes the reply's probability."""
    if abs(nats) < _LEAST_EFFECT:
        return tr("no change")
    if nats > 0:
        # Translators: it is said of the reply. {times} is such as "12×".
        return tr("{times} less likely", times=times(nats))
    # Translators: it is said of the reply. {times} is such as "12×".
    return tr("{times} more likely", times=times(-nats))


def _note(loss: Loss) -> str:
    # Translators: "it" is a block of the prompt. {effect} is such as "12× less likely".
    return tr("without it: {effect}", effect=effect(loss.nats))


@cached_on_first
def _by_ranking(ranking: Ranking) -> HeatMap:
    scale = max([_LEAST_SCALE, *(loss.nats for loss in ranking.losses)])
    return HeatMap(
        {s: max(0, loss.nats) / scale for loss in ranking.losses for s in loss.sources},
        {loss.sources[0]: _note(loss) for loss in ranking.losses},
    )


@cached_on_first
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
        {s: tr("{share} of attention", share=percent(share)) for s, share in sums.items()},
        [math.sqrt(share / most) for share in shown],  # the root keeps small shares visible
        shares,
    )
