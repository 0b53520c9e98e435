"""The server's choices and limits. It imports no library, so the window can start with it."""

from dataclasses import dataclass
from typing import Literal

from willviz.core.settings import DEFAULT_BUDGET

DEFAULT_PORT = 8642
LARGEST_BODY = 4_000_000  # bytes
MOST_MESSAGES = 2000
LONGEST_QUEUE = 32  # requests, with the one being answered
MOST_KEPT = 200  # requests in the log

Overflow = Literal["refuse", "cut"]


@dataclass(frozen=True)
class ServerConfig:
    port: int = DEFAULT_PORT
    overflow: Overflow = "refuse"
    budget: int = DEFAULT_BUDGET

    @property
    def context(self) -> int:
        return max(self.budget, 256)  # llama.cpp makes no smaller cache
