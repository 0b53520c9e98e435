"""Finds the current branch of a log in which each line names its parent."""

from collections.abc import Callable

from willviz.core import caveats
from willviz.core.language import tr
from willviz.formats.importers import limits
from willviz.formats.importers.draft import BOOKKEEPING, OTHER_BRANCHES
from willviz.formats.importers.fields import Fields
from willviz.formats.importers.log_draft import LogDraft


class LinkedLines:
    """A line with no link follows the one above, and so does one whose link is broken."""

    def __init__(self, draft: LogDraft, id_key: str, parent_key: str) -> None:
        self._draft, self._id_key, self._parent_key = draft, id_key, parent_key
        self._lines: list[Fields] = []
        self._parents: list[int] = []
        self._places: dict[str, int] = {}
        self._repaired: set[int] = set()  # the lines' identities

    def add(self, line: Fields) -> None:
        key, link, parent = (
            line.get(self._id_key),
            line.get(self._parent_key, ""),
            len(self._lines) - 1,
        )
        if isinstance(key, str) and key in self._places:  # the rest of a record, or its copy
            if line == self._lines[parent := self._places[key]]:
                self._draft.skip(tr("lines that repeat an earlier one"))
                return
        elif link is None:
            parent = -1
        elif isinstance(link, str) and link in self._places:
            parent = self._places[link]
        elif link:
            self._repaired.add(id(line))
        if isinstance(key, str):
            self._places[key] = len(self._lines)
        self._lines.append(line)
        self._parents.append(parent)
        limits.check(len(self._lines), limits.LOG_LINES, "lines")

    def replay(self, read: Callable[[Fields], None]) -> None:
        """Reads the lines that lead to the last one, and counts the others."""
        chosen, at = [], len(self._lines) - 1
        while at >= 0:
            chosen.append(at)
            at = self._parents[at]
        for at in set(range(len(self._lines))).difference(chosen):
            self._draft.skip(OTHER_BRANCHES() if "message" in self._lines[at] else BOOKKEEPING())

        def read_linked(line: Fields) -> None:
            if id(line) in self._repaired:
                self._draft.skip(tr("links to messages that are not in the file"))
                if self._draft.blocks:
                    self._draft.doubt(caveats.BROKEN_LINK)
                else:
                    self._draft.starts_late = True
            read(line)

        self._draft.read_each((self._lines[at] for at in reversed(chosen)), read_linked)
