"""What a client is given of a call: its words up to any stop sequence, and its tool call."""

from dataclasses import dataclass
from typing import Literal

from willviz.core.calls import Call
from willviz.core.prompt.tools import CallFormat, ToolCall, read_call
from willviz.core.reasoning import may_open
from willviz.core.settings import ClientRules


@dataclass(frozen=True)
class ClientReply:
    words: str = ""
    tool_call: ToolCall | None = None
    finish: Literal["stop", "length", "tool_calls"] | None = None  # None while it is being written


def reply_of(call: Call, rules: ClientRules, calls: CallFormat) -> ClientReply:
    """While a call runs, the words stop short of whatever could yet be taken back."""
    text, start = call.reply, None
    may_call = bool(rules.tools) and rules.tool_choice != "none"
    if may_call:
        start = calls.start_in(text.encode())
        start = None if start and rules.schema else start  # inside JSON, it is only a string
    words = text.encode()[:start].decode()
    stops = [at for stop in rules.stop if (at := words.find(stop)) >= 0]
    if stops:
        return ClientReply(words[: min(stops)], None, "stop" if call.stop else None)
    if call.stop is None:
        if may_open(call.block.text):
            return ClientReply()
        markers = [*rules.stop, calls.trigger.decode()] if may_call else rules.stop
        return ClientReply(
            words[: min([len(words), *(_begun_at(words, mark) for mark in markers)])]
        )
    # When the room ran out, the steering wrote the end of the JSON, so that it would be valid.
    written = [step for step in call.steps if not step.ends]
    closed_early = bool(written and written[-1].forced and (rules.schema or start is not None))
    cut = closed_early or not (call.steps and call.steps[-1].ends)
    if call.stop == "tool_call" and (tool_call := read_call(text[len(words) :], calls)):
        return ClientReply(words, tool_call, "length" if closed_early else "tool_calls")
    return ClientReply(text, None, "length" if cut else "stop")


def _begun_at(text: str, marker: str) -> int:
    """Where the text ends in the start of a marker; its length if it doesn't."""
    places = range(max(0, len(text) - len(marker)), len(text) + 1)
    return next(at for at in places if marker.startswith(text[at:]))
