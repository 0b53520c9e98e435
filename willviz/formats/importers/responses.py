"""OpenAI's Responses API: a request, a response, or a list of items. Other apps store its items."""

import json

from willviz.core.language import tr
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import Fields, as_role, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, add_user_text, result_text, skip_tools

COMPACTIONS = ("compaction", "compaction_summary")
_ARGUMENTS = ("arguments", "input", "action", "queries", "code", "revised_prompt")


def is_item(value: object) -> bool:
    """Whether it is an item that no list of plain messages would hold."""
    kind = value.get("type") if isinstance(value, dict) and "role" not in value else None
    return isinstance(kind, str) and (
        kind in ("reasoning", *COMPACTIONS) or kind.endswith(("_call", "_call_output"))
    )


def matches(chat: Fields) -> bool:
    if "messages" in chat:
        return isinstance(chat["messages"], list) and any(map(is_item, chat["messages"]))
    if isinstance(chat.get("input"), str):  # data sets for fine-tuning have that key too
        return "model" in chat or "instructions" in chat
    lists = (chat.get(key) for key in ("input", "data", "output"))
    items = (item for listed in lists if isinstance(listed, list) for item in listed)
    return any(is_item(item) or (isinstance(item, dict) and "role" in item) for item in items)


def read(chat: Fields) -> Draft:
    draft = LogDraft("OpenAI", "OpenAI Responses")
    draft.starts_late = bool(chat.get("previous_response_id"))
    if draft.starts_late:
        draft.assumption = tr("It continues an earlier response, whose history is not in the file.")
    if isinstance(instructions := chat.get("instructions"), str) and instructions:
        draft.add("system", instructions)
    for key in ("input", "data", "messages"):
        _add_items(draft, chat.get(key))
    draft.record_call(chat.get("usage"), len(draft.blocks))
    if isinstance(chat.get("output"), list):
        _add_items(draft, chat["output"])
    skip_tools(draft, chat)
    return draft


def _add_items(draft: LogDraft, items: object) -> None:
    if isinstance(items, str):
        draft.add("user", items)
    elif isinstance(items, list):
        draft.read_messages(items, _add_or_compact)


def _add_or_compact(draft: LogDraft, item: Fields) -> None:
    if item.get("type") in COMPACTIONS:  # what it replaced is no longer in the list
        draft.edit("encrypted", ())
        draft.starts_late = True
    else:
        add_item(draft, item)


def add_item(draft: LogDraft, item: Fields) -> None:
    kind = as_text(item.get("type"), "type") or "message"
    call_id = item.get("call_id")
    if kind == "message" and "content" not in item:
        draft.skip_unread(tr('messages with no "content"'), item)
    elif kind == "message":
        _add_message(draft, item)
    elif kind == "reasoning":
        text = result_text(item.get("content") or item.get("summary") or "")
        draft.reasoning(text)
        draft.skip(tr("pieces of encrypted reasoning"), bool(item.get("encrypted_content")))
    elif kind.endswith("_call"):
        arguments = next((item[key] for key in _ARGUMENTS if key in item), None)
        draft.call(item.get("name") or kind.removesuffix("_call"), arguments, call_id)
        if item.get("output"):  # a tool that the server ran
            draft.result(result_text(item["output"]), "", call_id)
    elif kind.endswith("_output"):
        output = item["output"] if "output" in item else json.dumps(item.get("tools"))
        draft.result(result_text(output), "", call_id)
    else:
        draft.skip_unknown_record(kind, item)


def _add_message(draft: Draft, item: Fields) -> None:
    role, content = as_role(item.get("role")), item.get("content")
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = [part.get("text") if isinstance(part, dict) else None for part in parts]
    if not texts or not all(text and isinstance(text, str) for text in texts):
        add_content(draft, role, content)
    elif role == "user":
        for text in texts:  # the app's own words can share a message with the user's
            add_user_text(draft, str(text))
    else:
        draft.add(role, "\n".join(map(str, texts)))
