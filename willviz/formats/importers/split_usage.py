"""A usage in which the prompt is split into what was fresh, read from the cache and written."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from willviz.core.language import Later
from willviz.formats.importers.fields import Fields, as_count

COUNTED_TWICE = Later(
    "Its input sizes are taken to include the cached tokens, as their pattern shows."
)


class SplitUsage(NamedTuple):
    fresh: int
    read: int
    written: int
    output: int

    @classmethod
    def of(cls, fresh: object, read: object, written: object, output: object) -> Self:
        return cls(*(as_count(count) or 0 for count in (fresh, read, written, output)))

    def spelt(self, overlaps: bool = False) -> Fields:
        """In Anthropic's spelling. With `overlaps`, `fresh` is really the whole prompt."""
        cached = self.read + self.written if overlaps else 0
        return {
            "input_tokens": max(0, self.fresh - cached),
            "cache_read_input_tokens": self.read,
            "cache_creation_input_tokens": self.written,
            "output_tokens": self.output,
        }


def overlap(usages: Iterable[SplitUsage]) -> bool:
    """Whether one provider's `fresh` is the whole prompt, which some apps pass on unchanged.

    Fresh tokens that are never fewer than the cached ones, and often hardly more, can't be fresh.
    """
    cached = [usage for usage in usages if usage.read]
    close = sum(4 * usage.read >= 3 * usage.fresh for usage in cached)
    return close >= 3 and all(usage.read + usage.written <= usage.fresh for usage in cached)
