"""The engine's interface: all that a chat app needs from a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from willviz.core.model import ModelInfo
from willviz.engine.sampling import Logits
from willviz.engine.template.chat_template import Template
from willviz.engine.vocabulary import Vocabulary

Weights = NDArray[np.float32]  # [layer, head, position]

MOST_SCORED = 64  # tokens in a batch that each keep a score for the whole vocabulary


@dataclass(frozen=True)
class Saved:
    """A copy of a cache. It means something only to the model that made it."""

    cached_ids: tuple[int, ...]
    unshifted: int
    data: bytes | bytearray
    settled: bool = True  # false just after a cut, when the moved cells aren't yet usable


class Engine(Protocol):
    """A model keeps one thing between calls: a KV cache, with a cell for each token it has read."""

    interrupt: Callable[[], bool]  # asked during a long read, which then may raise Interrupted

    @property
    def info(self) -> ModelInfo: ...
    @property
    def file(self) -> Path:
        """Where its weights were loaded from."""

    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def template(self) -> Template: ...
    @property
    def context(self) -> int:
        """The most cells that the cache can hold."""

    @property
    def cached_ids(self) -> Sequence[int]:
        """The token in each cell."""

    @property
    def unshifted(self) -> int:
        """How many cells, from the first, are what reading their tokens afresh would give."""

    @property
    def cache_bytes(self) -> int:
        """The size of the cells as llama.cpp would save them, with a little bookkeeping."""

    def keep(self, cells: int) -> None:
        """Empties every later cell; or all of them, where the model can't do less."""

    def remove_cells(self, start: int, stop: int) -> bool:
        """Takes cells out and moves the later ones down. False, and no change, if it can't."""

    def read(self, ids: Sequence[int]) -> Logits:
        """Adds a cell for each id. The scores for the next token last until the next read."""

    def read_each(self, ids: Sequence[int]) -> Sequence[Logits]:
        """Like `read`, for at most MOST_SCORED ids in one batch, with the scores after each."""

    def save(self) -> Saved: ...
    def restore(self, saved: Saved) -> bool:
        """False, and an empty cache, if the copy doesn't fit this one."""

    def probe_engine(self) -> "ProbeEngine":
        """The same weights with a second cache, made when it is first asked for."""


class Interrupted(Exception):
    """A read was given up. The cache is as it was before."""


class ProbeEngine(Engine, Protocol):
    """For measurements, which must leave the chat's cache alone."""

    def attend(self, token: int) -> Weights:
        """Reads one token, and returns the attention that it gave to each cell, its own too."""
