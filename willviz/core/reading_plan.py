"""How to read a prompt so that reading it again gives the very same probabilities.

llama.cpp rounds one way for a token that is read alone, as a reply's are, and another way for a
batch, however long. At a near tie that is enough to change a greedy reply.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadingPlan:
    """Each token is read in a batch of two or more, except at the positions in `alone`."""

    alone: frozenset[int] = frozenset()
    most_kept: int | None = None  # the cache's later cells were read in another way

    def kept(self, reusable: int, length: int) -> int:
        """How many of the reusable cells to keep, for a prompt of this length."""
        kept = reusable if self.most_kept is None else min(reusable, self.most_kept)
        is_lone = kept not in self.alone and self._batch_end(kept, length) == kept + 1
        return max(0, kept - 1) if is_lone else kept

    def stop(self, start: int, length: int, chunk: int) -> int:
        """Where the read that begins at `start` ends."""
        if start in self.alone:
            return start + 1
        end = self._batch_end(start, length)
        return end if end - start <= chunk else min(start + chunk, end - 2)

    def _batch_end(self, start: int, length: int) -> int:
        return min((at for at in self.alone if start < at < length), default=length)
