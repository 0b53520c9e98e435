"""Where a block of a prompt came from: its index in the chat's history, or what the app added."""

from dataclasses import dataclass
from enum import IntEnum, auto
from functools import total_ordering


class Section(IntEnum):
    """The parts of a prompt, in order. A template may write them in another."""

    TEMPLATE = auto()  # what the chat template adds by itself
    SYSTEM = auto()  # the system prompt
    TOOLS = auto()  # the tools' descriptions
    DOCUMENT = auto()  # an attached document, whole
    PASSAGE = auto()  # numbered by its place in that document
    NOTE = auto()  # numbered by its place in the store
    SUMMARY = auto()
    RECALLED = auto()  # numbered by where the recalled exchange begins in the history
    EXAMPLE = auto()  # numbered by its place among the worked examples
    HISTORY = auto()
    OPEN = auto()  # the open assistant block, where the model writes


@total_ordering
@dataclass(frozen=True, slots=True)
class Added:
    """The source of a block that isn't in the history. It sorts among the history's indexes."""

    section: Section
    number: int = 0

    def __lt__(self, other: "Source") -> bool:
        return _order(self) < _order(other)


Source = int | Added

TEMPLATE = Added(Section.TEMPLATE)
SYSTEM = Added(Section.SYSTEM)
TOOLS = Added(Section.TOOLS)
DOCUMENT = Added(Section.DOCUMENT)
SUMMARY = Added(Section.SUMMARY)
OPEN = Added(Section.OPEN)


def section_of(source: Source) -> Section:
    return Section.HISTORY if isinstance(source, int) else source.section


def _order(source: Source) -> tuple[Section, int]:
    return (Section.HISTORY, source) if isinstance(source, int) else (source.section, source.number)
