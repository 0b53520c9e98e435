"""Writes blocks as OpenAI chat messages."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from willviz.core.blocks import Block, encodable
from willviz.exports.branch import reasoning_apart

Message = dict[str, Any]

_CALL = re.compile(r"\s*<tool_call>(.*)</tool_call>\s*", re.DOTALL)
_CALL_START = re.compile(r'(?:(?:<[\w|]+>|\[TOOL_CALLS\])\s*\[?)?(?=\{\s*"name"\s*:)')


def to_openai(blocks: Sequence[Block]) -> list[dict[str, Any]]:
    """Importing the result gives the same roles and texts, with tool calls in standard spacing.

    Reasoning, then a reply, then tool calls share one assistant message. A call that isn't JSON
    with a name has no OpenAI form, and goes out as the text that it is.
    """
    messages: list[Message] = []
    ids = _CallIds(blocks)
    for block in (piece for whole in blocks for piece in _pieces(whole)):
        last = messages[-1] if messages and messages[-1]["role"] == "assistant" else None
        if block.role == "tool":
            name = {"name": block.name} if block.name else {}
            call_id = ids.for_result(block)
            messages.append(
                {"role": "tool", "tool_call_id": call_id, **name, "content": block.text}
            )
        elif function := _function(block):
            # Beside tool calls, empty content reads back as no block at all.
            if last is None or last["content"] == "":
                messages.append(last := {"role": "assistant", "content": None})
            call_id = ids.for_call(block, function["name"])
            call = {"id": call_id, "type": "function", "function": function}
            last.setdefault("tool_calls", []).append(call)
        elif block.role != "assistant" or not block.text:
            if block.role == "user":
                ids.end_turn()
            messages.append({"role": block.role, "content": block.text})
        elif block.kind == "reasoning":
            messages.append({"role": "assistant", "content": None, "reasoning_content": block.text})
        elif last and last["content"] is None and "tool_calls" not in last:
            last["content"] = block.text
        else:
            messages.append({"role": "assistant", "content": block.text})
    for message in messages:
        # The API takes null content only beside tool calls.
        if message["content"] is None and "tool_calls" not in message:
            message["content"] = ""
    return messages


def _pieces(block: Block) -> list[Block]:
    """A model writes its scratchpad, its words and its call as one text, in its own format."""
    *pieces, last = reasoning_apart(block)
    if last.kind == "tool_call" and last.origin != "imported":
        for start in _CALL_START.finditer(last.text):
            with suppress(ValueError, RecursionError):
                call, _ = json.JSONDecoder().raw_decode(last.text, start.end())
                arguments = call.get("arguments", call.get("parameters", {}))
                text = json.dumps({"name": call["name"], "arguments": arguments})
                if _function(standard := replace(last, text=f"<tool_call>{text}</tool_call>")):
                    words = last.text[: start.start()].strip()
                    return [*pieces, *([Block("assistant", words)] if words else []), standard]
    return [*pieces, last]


def _function(block: Block) -> dict[str, str] | None:
    is_call = block.role == "assistant" and block.kind == "tool_call"
    if not (match := is_call and _CALL.fullmatch(block.text)):
        return None
    try:
        call = json.loads(match[1])
        if not isinstance(call, dict) or not call.keys() <= {"name", "arguments"}:
            return None
        arguments = json.dumps(call.get("arguments", {}), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    if not (isinstance(name := call.get("name"), str) and name):
        return None
    return {"name": encodable(name), "arguments": encodable(arguments)}


class _CallIds:
    """Gives each call an id, and each result the id of the call that it answers."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        taken = {block.call_id for block in blocks}
        made_up = (f"call_{number}" for number in count(1))
        self._fresh: Iterator[str] = (call_id for call_id in made_up if call_id not in taken)
        self._made: set[str] = set()
        self._waiting: dict[str, str] = {}  # id to tool name, oldest first
        self._answered = ""

    def for_call(self, block: Block, name: str) -> str:
        call_id = block.call_id or next(self._fresh)
        if self._answered:  # a new round: calls that the last one left open stay unanswered
            self.end_turn()
        self._made.add(call_id)
        self._waiting[call_id] = name
        return call_id

    def for_result(self, block: Block) -> str:
        call_id = block.call_id
        if call_id not in self._made:
            by_name = (key for key, name in self._waiting.items() if name == block.name)
            call_id = (
                (block.name and next(by_name, ""))
                or next(iter(self._waiting), "")
                or block.call_id
                or self._answered  # a tool can answer one call in several messages
                or next(self._fresh)
            )
        self._waiting.pop(call_id, None)
        self._answered = call_id
        return call_id

    def end_turn(self) -> None:
        self._waiting.clear()
        self._answered = ""
