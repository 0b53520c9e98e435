"""Which of a log's calls is in view, and what is being searched for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from willviz.core.conversation.chat import Chat
from willviz.core.conversation.doubts import Doubt
from willviz.core.conversation.log import Log
from willviz.core.conversation.shares import CallShares
from willviz.why.elsewhere import Elsewhere
from willviz.why.trace import Trace


class Matches(NamedTuple):
    """The result of a search."""

    chat: Chat
    phrase: str
    sources: tuple[int, ...]  # the blocks of the chat's history that hold it, even inside a word
    trace: Trace


class LookedUp(NamedTuple):
    """What the rest of a chat's file has of a fact that no turn before the reply has."""

    chat: Chat
    fact: str
    found: Elsewhere


@dataclass(frozen=True, eq=False)
class Filling:
    """What filled each call of a log, and the blocks that its sizes don't bear out."""

    log: Log
    shares: tuple[CallShares, ...]
    leading_tools: tuple[str, ...]  # those whose results have colours of their own
    doubts: Mapping[int, Doubt]

    def doubts_at(self, block: int, call: int) -> bool:
        return block in self.doubts and self.doubts[block].call <= call


@dataclass(frozen=True)
class LogView:
    recorded: bool = True  # a log shows what it recorded, and not the what-ifs
    call: int | None = None  # None is the last
    compaction: int | None = None  # one that was picked to be read
    every_block: bool = False  # a call is listed block by block, and not by kind
    searches: int = 0  # a new number opens the search and gives it the keyboard; 0 closes it
    matches: Matches | None = None
    filling: Filling | None = None  # of a long log, once it has been worked out
    looked_up: LookedUp | None = None
