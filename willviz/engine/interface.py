"""All that a chat app needs from a model."""

from collections.abc import Sequence
from typing import Protocol

from willviz.core.model import ModelInfo
from willviz.engine.sampling import Logits
from willviz.engine.template import Template
from willviz.engine.vocabulary import Vocabulary


class Engine(Protocol):
    """A model keeps one thing between calls: a KV cache, with a cell for each token it has read."""

    @property
    def info(self) -> ModelInfo: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def template(self) -> Template: ...
    @property
    def context(self) -> int:
        """The most cells that the cache can hold."""

    @property
    def held(self) -> Sequence[int]:
        """The token in each cell."""

    def keep(self, cells: int) -> None:
        """Empties every later cell; or all of them, where the model can't do less."""

    def read(self, ids: Sequence[int]) -> Logits:
        """Adds a cell for each id. The scores for the next token last until the next read."""
