"""OpenAI chat messages. A plain message gives exactly one block, with its text unchanged."""

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_list,
    as_role,
    as_text,
    lower_keys,
)
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_call, add_content, result_text, skip_tools
from willviz.formats.importers.results import MESSAGES

_REASONING = ("reasoning_content", "reasoning", "thinking")
_KNOWN = {
    *_REASONING,
    *("role", "name", "id", "type", "status", "model", "timestamp", "created_at", "annotations"),
    *("refusal", "audio", "images", "tool_calls", "function_call", "tool_call_id"),
}


def read(chat: Fields) -> LogDraft:
    draft = LogDraft("OpenAI", MESSAGES(app="OpenAI"))
    draft.read_messages(chat["messages"], add_message)
    skip_tools(draft, chat)
    return draft


def add_message(draft: Draft, value: object) -> None:
    message = lower_keys(as_entry(value, "messages"))
    role = as_role(message.get("role"))
    content = _content(message)
    if role == "tool":
        draft.result(result_text(content), message.get("name"), message.get("tool_call_id"))
        return
    before = len(draft.blocks)
    reasoning = next(filter(None, map(message.get, _REASONING)), None)
    if isinstance(reasoning, str):
        draft.reasoning(reasoning)
    elif reasoning:
        draft.skip(tr("pieces of reasoning that are not text"))
    images = as_list(message.get("images"), "images")
    extras = ["[image]"] * len(images)
    if message.get("audio"):
        extras.append("[audio]")
    refusal = as_text(message.get("refusal"), "refusal")
    parts = content if isinstance(content, list) else [content]
    add_content(draft, role, [*parts, refusal, *extras])
    for call in as_list(message.get("tool_calls"), "tool_calls"):
        add_call(draft, call)
    if message.get("function_call"):
        add_call(draft, message["function_call"])
    if len(draft.blocks) == before:
        draft.add(role, "")


def _content(message: Fields) -> object:
    """Content may be absent, but then the words must not be sitting under another key."""
    if "content" not in message and not (message.get("tool_calls") or message.get("function_call")):
        for key, value in message.items():
            if key not in _KNOWN and value and isinstance(value, str | list | dict):
                raise Refusal(tr('it has {key} but no "content"', key=repr(key[:40])))
    return message.get("content")
