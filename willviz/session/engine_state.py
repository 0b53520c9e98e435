"""What is known of a session's engine at one moment."""

from dataclasses import dataclass, replace
from typing import Literal

from willviz.core.calls import Call
from willviz.core.model import ModelInfo
from willviz.core.prompt.tools import PLAIN_CALLS, CallFormat
from willviz.core.settings import DEFAULT_BUDGET
from willviz.worker.protocol import Setup


@dataclass(frozen=True)
class EngineState:
    """A session makes these. The window's actions can only ask for a new process or a wipe."""

    setup: Setup
    started: bool = False  # a process has been started for this setup
    status: Literal["loading", "ready", "missing", "failed"] = "loading"
    info: ModelInfo | None = None
    context: int = DEFAULT_BUDGET
    calls: CallFormat = PLAIN_CALLS
    problem: str = ""
    crashes: int = 0  # since the last call began
    last: Call | None = None  # the call that last wrote to the cache, wanted or not
    ahead: bool = False  # that call was never made: its start was read while the user typed
    wiped: bool = False  # the user has emptied the cache, to see the next call read everything
    wants_wipe: bool = False

    @property
    def cells(self) -> int:
        """How many cells llama.cpp holds now."""
        if not (last := self.last) or (last.stop and last.settings.cache == "discard"):
            return 0
        return last.cache.cells

    def holding(self, call: Call | None, ahead: bool = False) -> "EngineState":
        return replace(self, last=call, ahead=ahead, wiped=self.wiped and call is None)
