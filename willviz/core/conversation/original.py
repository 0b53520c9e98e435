"""The file that a chat was imported from, which can hold more than the chat does."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

# The name of each file in a zip, or "" for a plain file, with its text in pieces.
FileParts = Iterable[tuple[str, Iterable[str]]]


@dataclass(frozen=True)
class Original:
    """Its text is read again when it is searched, so opening a file keeps none of it.

    A saved chat keeps neither the text nor the path, since the user may never have seen the one
    and didn't choose to pass on the other.
    """

    has_more: bool  # the import left some of it out
    parts: Callable[[], FileParts] | None = None  # None for a saved chat
