"""What a client is given of a call: its words up to any stop sequence, and its tool call."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from willviz.core.calls import Call, end_of_start
from willviz.core.prompt.tools import CallFormat, ToolCall, read_call
from willviz.core.reasoning import has_closed, may_open, reasoning_in
from willviz.core.settings import ClientRules
from willviz.server.client_request import ClientRequest


@dataclass(frozen=True)
class ClientReply:
    words: str = ""
    tool_call: ToolCall | None = None
    finish: Literal["stop", "length", "tool_calls"] | None = None  # None while it is being written
    stopped_at: str = ""  # the stop sequence that ended it
    start: int = 0  # where the words begin in the call's reply, after any that the client gave


class Usage(NamedTuple):
    prompt: int  # with any first words that the client gave
    cached: int
    written: int
    reasoning: int  # of those written


def usage_of(call: Call, request: ClientRequest) -> Usage:
    given = call.settings.max_tokens - request.settings.max_tokens
    written, reasoning = max(0, len(call.steps) - given), 0
    if reasoning_in(call.block.text):
        ends = range(given + 1, len(call.steps))
        reasoning = 1 + bisect_left(ends, True, key=lambda n: has_closed(call.text_at(n)))
    return Usage(call.prompt.tokens + given, call.cache.reused, written, min(written, reasoning))


def reply_of(call: Call, request: ClientRequest, calls: CallFormat) -> ClientReply:
    """While a call runs, the words stop short of whatever could yet be taken back."""
    text = call.reply
    if not request.start:
        return _reply_in(text, call, request.rules, calls)
    start = end_of_start(text, request.start)
    return replace(_reply_in(text[start:], call, request.rules, calls), start=start)


def _reply_in(text: str, call: Call, rules: ClientRules, calls: CallFormat) -> ClientReply:
    start = None
    may_call = bool(rules.tools) and rules.tool_choice != "none"
    if may_call:
        start = calls.start_in(text.encode())
        start = None if start and rules.schema else start  # inside JSON, it is only a string
    words = text.encode()[:start].decode()
    stops = [(at, stop) for stop in rules.stop if (at := words.find(stop)) >= 0]
    if stops:
        at, stop = min(stops)
        return ClientReply(words[:at], None, "stop" if call.stop else None, stop)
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
