"""A request to Anthropic's Messages API: OpenAI's shape, with the system prompt beside it."""

from dataclasses import replace
from itertools import groupby

from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import Fields
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.openai import add_message
from willviz.formats.importers.parts import add_content, skip_tools
from willviz.formats.importers.results import MESSAGES

_OWN_PARTS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "document")


def matches(chat: Fields, messages: list[Fields]) -> bool:
    """Plain messages are the same in both APIs, and count as OpenAI's."""
    return bool(chat.get("system")) or any(
        isinstance(part, dict) and (part.get("type") in _OWN_PARTS or "source" in part)
        for message in messages
        if isinstance(message.get("content"), list)
        for part in message["content"]
    )


def read(chat: Fields) -> LogDraft:
    draft = LogDraft("Anthropic", MESSAGES(app="Anthropic"))
    add_content(draft, "system", chat.get("system"))
    draft.read_messages(chat["messages"], add_message)
    _merge_turns(draft)
    skip_tools(draft, chat)
    return draft


def _merge_turns(draft: Draft) -> None:
    """The API shows the model neighbouring turns of one role as a single turn."""
    blocks, draft.blocks = draft.blocks, []
    for (role, kind), group in groupby(blocks, lambda block: (block.role, block.kind)):
        run = list(group)
        if kind == "message" and role in ("user", "assistant"):
            run = [replace(run[0], text="\n\n".join(block.text for block in run if block.text))]
        draft.blocks += run
