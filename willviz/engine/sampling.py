"""Sampling: turns the model's scores (logits) into probabilities, and picks one token."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from willviz.core.calls import Choice
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.settings import Sampling

TOP = 10
_SAMPLED = 200  # scores looked at for each one wanted
_CANDIDATES = 64  # the likeliest tokens that a grammar is asked about, unless it allows none

Allowed = Callable[[int], bool]

Logits = NDArray[np.float32]  # [vocabulary]


class Distribution:
    """One position's probabilities, before and after the sampling settings."""

    def __init__(
        self,
        logits: Logits,
        sampling: Sampling,
        piece: Callable[[int], bytes],
        allowed: Allowed | None = None,
    ) -> None:
        self._sampling, self._piece = sampling, piece
        with np.errstate(invalid="ignore"):
            self._scores = logits - logits.max()
        self._weights = np.exp(self._scores)
        self._total = float(self._weights.sum(dtype=np.float64))
        if not np.isfinite(self._total):
            raise Refusal(tr("The model's scores aren't numbers. Its file may be damaged."))
        self._likeliest = _largest(self._scores, TOP)
        self._best = int(self._likeliest[0])
        if allowed and (kept := _permitted(self._scores, allowed)):
            scores = np.full_like(self._scores, -np.inf)
            scores[kept] = self._scores[kept] - self._scores[kept[0]]
            self._scores, self._best = scores, kept[0]
        self._chances = None if sampling.greedy else self._reshape()

    def _reshape(self) -> NDArray[np.float64]:
        """Temperature, then top-k, then top-p of what is left."""
        sampling = self._sampling
        with np.errstate(over="ignore"):
            chances: NDArray[np.float64] = np.exp(
                self._scores.astype(np.float64) / sampling.temperature
            )
        if sampling.top_k or sampling.top_p < 1:
            kept = _largest(self._scores, sampling.top_k or len(chances))
            running = np.cumsum(chances[kept])
            kept = kept[: np.searchsorted(running, sampling.top_p * running[-1]) + 1]
            allowed = np.zeros_like(chances)
            allowed[kept] = chances[kept]
            chances = allowed
        chances /= chances.sum()
        return chances

    def choice(self, token: int) -> Choice:
        if not 0 <= token < len(self._weights):
            raise Refusal(tr("Token {token} isn't in this model's vocabulary.", token=token))
        p = min(1.0, self._weights.item(token) / self._total)
        chance = float(token == self._best)
        # The scores have seven digits; more would only make saved chats larger.
        if self._chances is not None:
            chance = float(f"{self._chances[token]:.7g}")
        return Choice(token, self._piece(token), float(f"{p:.7g}"), chance)

    def top(self) -> tuple[Choice, ...]:
        return tuple(map(self.choice, self._likeliest.tolist()))

    def pick(self, position: int) -> int:
        """The same seed gives the same draw at the same position of a reply."""
        if self._chances is None:
            return self._best
        dice = np.random.default_rng([(self._sampling.seed or 0) % 2**64, position])
        return int(dice.choice(len(self._chances), p=self._chances))


def _permitted(scores: Logits, allowed: Allowed) -> list[int]:
    """Likeliest first."""
    kept = list(filter(allowed, _largest(scores, _CANDIDATES).tolist()))
    return kept or list(islice(filter(allowed, _largest(scores, len(scores)).tolist()), 1))


def _largest(scores: Logits, count: int) -> NDArray[np.intp]:
    """The indexes of the largest scores, largest first."""
    count = min(count, len(scores))
    # The largest of a sample set a bar that few others reach, which spares sorting the rest.
    sample = scores[:: max(1, len(scores) // (count * _SAMPLED))]
    indexes = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    return indexes[np.lexsort((indexes, -scores[indexes]))[:count]]
