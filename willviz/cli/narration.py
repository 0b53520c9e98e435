"""Prints a turn: the answer to standard output, and reasoning and tool use to standard error."""

from collections.abc import Callable

from willviz.cli import terminal
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.reasoning import has_closed, may_open, reasoning_in
from willviz.core.settings import Settings


def answer_of(call: Call) -> str:
    """What a user would see of a call: no summary, no scratchpad and no call to a tool."""
    if call.cause == "summary" or call.stop == "tool_call":
        return ""
    if call.settings.tools and call.stop == "stopped":
        return call.reply.partition("<tool_call")[0]
    return call.reply


def describe_sampling(settings: Settings) -> str:
    sampling = settings.sampling
    return sampling.describe() + ("" if sampling.greedy else f", seed {sampling.seed}")


class Narration:
    """Prints one call as its tokens arrive."""

    def __init__(self, write: Callable[[str], None], status: terminal.Status) -> None:
        self._write, self._status = write, status
        self._written = 0
        self._told_reasoning = False

    def follow(self, call: Call) -> None:
        """Prints the text that later tokens can no longer change."""
        text, running = call.block.text, call.stop is None
        if not self._told_reasoning and (has_closed(text) or not running):
            self._told_reasoning = True
            if reasoning := reasoning_in(text):
                self._tell(f"Reasoning: {reasoning}")
        # Words can still turn out to be a scratchpad's tag, or the way into a tool call.
        unsure = running and (call.settings.tools or may_open(text))
        if not unsure and (new := answer_of(call)[self._written :]):
            self._written += len(new)
            self._status.clear()
            self._write(new)
        elif running and not self._written:
            self._status.set(f"Writing token {len(call.steps):,}")

    def end(self, call: Call, result: Block | None) -> None:
        self.follow(call)
        if call.cause == "summary":
            self._tell(f"Summary of dropped turns: {call.reply.strip()}")
        if result:
            self._tell(f"Tool call: {call.reply.strip()}")
            self._tell(f"Tool result: {result.text}")
            if result.name == "remember" and not result.text.startswith("Error:"):
                self._tell("Memory updated")

    def _tell(self, remark: str) -> None:
        self._status.clear()
        terminal.tell(remark)
