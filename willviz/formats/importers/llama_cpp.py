"""A conversation exported from llama.cpp's web UI, as JSON or as JSON Lines."""

from collections.abc import Iterable, Iterator

from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import (
    Fields,
    as_count,
    as_list,
    as_objects,
    as_role,
    as_text,
    parsed,
)
from willviz.formats.importers.log_draft import UNREADABLE, LogDraft
from willviz.formats.importers.parts import add_call
from willviz.formats.importers.results import CHAT
from willviz.formats.importers.tags import split_tags
from willviz.formats.importers.tree import active_branch


def matches(record: Fields) -> bool:
    return record.get("type") == "session" and (
        record.get("harness") == "llama.app" or "currNode" in record
    )


def sessions(records: Iterable[object]) -> Iterator[Fields]:
    """Each session's lines, as the object that the JSON export holds."""
    chat: Fields = {}
    for record in records:
        fields = record if isinstance(record, dict) else {}
        if fields.get("type") == "session":
            yield from filter(None, [chat])
            chat = {"conv": fields, "messages": [], "unread": []}
        elif chat and fields.get("type") == "message" and isinstance(fields.get("message"), dict):
            chat["messages"].append(fields["message"])
        elif chat:
            chat["unread"].append(record)
    yield chat


def read(chat: Fields) -> Draft:
    draft = LogDraft("llama.cpp", CHAT(app="llama.cpp web UI"))
    for record in as_list(chat.get("unread"), "unread"):
        if isinstance(record, dict) and record.get("type"):
            draft.skip_unknown_record(record["type"], record)
        else:
            draft.skip_unread(UNREADABLE(), record)
    listed = as_objects(chat["messages"], "messages")
    messages = {as_text(m.get("id"), "id") or f"#{n}": m for n, m in enumerate(listed)}
    parents = {key: as_text(m.get("parent"), "parent") for key, m in messages.items()}
    branch = list(messages.values())
    if any(parents.values()):
        leaf = as_text(chat["conv"].get("currNode"), "currNode")
        if leaf in parents.values():  # an export can name a message that has since been answered
            leaf = ""
        parents = {key: "" if parent == "-1" else parent for key, parent in parents.items()}
        branch = active_branch(draft, messages, parents, leaf, "timestamp")
    draft.read_messages([each for each in branch if each.get("type") != "root"], _add_message)
    return draft


def _add_message(draft: LogDraft, message: Fields) -> None:
    role, text = as_role(message.get("role")), as_text(message.get("content"), "content")
    for file in as_objects(message.get("extra"), "extra"):
        draft.attach(file.get("content"), file.get("name"))
    if role == "tool":
        draft.result(text, "", message.get("toolCallId"))
    elif role != "assistant":
        draft.add(role, text)
    else:
        _add_call(draft, message)
        reasoning = message.get("reasoningContent") or message.get("thinking")
        draft.reasoning(as_text(reasoning, "reasoningContent"))
        calls = as_list(parsed(message.get("toolCalls") or None), "toolCalls")
        for tag, piece in split_tags(text, "think") if text or not calls else ():
            draft.add(role, piece, "reasoning" if tag else "message")
        for call in calls:
            add_call(draft, call)


def _add_call(draft: LogDraft, message: Fields) -> None:
    """The first reply of a tool loop is given the last one's timings, and lists its own inside."""
    timings = message.get("timings")
    loop = timings.get("agentic") if isinstance(timings, dict) else None
    turns = loop.get("perTurn") if isinstance(loop, dict) and message.get("toolCalls") else None
    # A loop that was stopped ends in a reply with calls and that same list, but its own timings.
    is_first = not draft.blocks or draft.blocks[-1].role != "tool"
    if is_first and turns and isinstance(turns, list) and isinstance(turns[0], dict):
        timings = turns[0].get("llm")
    if not isinstance(timings, dict):
        return
    last = next((call.prompt_tokens for call in reversed(draft.calls) if call.has_true_size), 0)
    is_partial = "cache_n" not in timings and (as_count(timings.get("prompt_n")) or 0) < last
    draft.record_call(timings, len(draft.blocks), "fresh_only" if is_partial else "")
