"""Which of a log's calls is in view, and what is being searched for."""

from dataclasses import dataclass
from typing import NamedTuple

from willviz.core.conversation.chat import Chat
from willviz.why.trace import Trace


class Matches(NamedTuple):
    """The result of a search."""

    chat: Chat
    phrase: str
    sources: tuple[int, ...]  # the blocks of the chat's history that hold it, even inside a word
    trace: Trace


@dataclass(frozen=True)
class LogView:
    recorded: bool = True  # a log shows what it recorded, and not the what-ifs
    call: int | None = None  # None is the last
    compaction: int | None = None  # one that was picked to be read
    searches: int = 0  # a new number opens the search and gives it the keyboard; 0 closes it
    matches: Matches | None = None
