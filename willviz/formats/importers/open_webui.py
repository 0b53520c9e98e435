"""A chat exported from Open WebUI."""

import html
import re
from bisect import bisect_left
from itertools import pairwise

from willviz.core.conversation.recorded_call import with_faults
from willviz.formats.importers import responses
from willviz.formats.importers.draft import FILES_WITHOUT_TEXT, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_count,
    as_entry,
    as_list,
    as_object,
    as_objects,
    as_role,
    as_text,
    parsed,
)
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, result_text
from willviz.formats.importers.results import CHAT
from willviz.formats.importers.tree import active_branch

_DETAILS = re.compile(r'<details type="(reasoning|tool_calls)"((?:\s+\w+="[^"]*")*+)\s*>')
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_QUOTE = re.compile(r"^(?:>|&gt;) ?", re.MULTILINE)


def matches(chat: Fields) -> bool:
    return isinstance(history := chat.get("history"), dict) and "messages" in history


def read(chat: Fields) -> Draft:
    draft = LogDraft("Open WebUI", CHAT(app="Open WebUI"))
    if prompt := as_text(as_object(chat.get("params"), "params").get("system"), "system"):
        draft.add("system", prompt)
    listed = as_object(chat["history"]["messages"], "messages")
    messages = {key: as_entry(value, "messages") for key, value in listed.items()}
    parents = {key: as_text(each.get("parentId"), "parentId") for key, each in messages.items()}
    leaf = as_text(chat["history"].get("currentId"), "currentId")
    draft.read_messages(active_branch(draft, messages, parents, leaf, "timestamp"), _add_message)
    _date_compactions(draft)
    return draft


def _add_message(draft: LogDraft, message: Fields) -> None:
    role = as_role(message.get("role"))
    if summary := message.get("contextSummary") or message.get("context_summary"):
        draft.edit("summary", draft.turns_in_context(), as_text(summary, "contextSummary"))
    _add_files(draft, message)
    asked, content = len(draft.blocks), message.get("content")
    for item in as_objects(message.get("output"), "output"):
        if item.get("type") == "open_webui:context_compaction":
            _compact_in_reply(draft, item)
        else:
            responses.add_item(draft, {"role": role} | item)
    if message.get("output"):
        pass
    elif role == "assistant" and isinstance(content, str):
        _add_reply(draft, content)
    else:
        add_content(draft, role, content)
    info = message.get("info")
    usage = message.get("usage") or (info.get("usage", info) if isinstance(info, dict) else None)
    if role == "assistant":
        _add_usage(draft, usage, asked)


def _add_usage(draft: LogDraft, usage: object, asked: int) -> None:
    """A tool loop has one usage, which is its last call's, or else a sum over all of them.

    Where the two spellings of the prompt's size differ, `prompt_tokens` alone is the last call's.
    """
    blocks = draft.blocks
    last_step = (
        at + 1 for at in reversed(range(asked, len(blocks))) if blocks[at].role != "assistant"
    )
    fields = usage if isinstance(usage, dict) else {}
    last, every = (as_count(fields.get(key)) or 0 for key in ("prompt_tokens", "input_tokens"))
    draft.record_call(usage, next(last_step, asked), "cached_summed" if 0 < last < every else "")


def _add_files(draft: Draft, message: Fields) -> None:
    for value in as_list(message.get("files"), "files"):
        text = value
        for key in ("file", "data", "content"):
            text = text.get(key) if isinstance(text, dict) else None
        if text and isinstance(text, str):
            draft.attach(text, value.get("name"))
        else:
            draft.skip(FILES_WITHOUT_TEXT())


def _compact_in_reply(draft: LogDraft, item: Fields) -> None:
    """The context goes on from the tool call that the item names, after that turn's message."""
    blocks, held = draft.blocks, sorted(draft.turns_in_context())
    named = (i for i in held if blocks[i].call_id and blocks[i].call_id == item.get("call_id"))
    start = next(named, len(blocks))
    while 0 < start < len(blocks) and blocks[start - 1].role == "assistant":
        start -= 1
    removed = [i for i in held if i < start]
    asked = [i for i in removed if blocks[i].role == "user" and blocks[i].origin != "summary"]
    summary = as_text(item.get("summary"), "summary")
    draft.edit("summary", set(removed) - set(asked[-1:]), summary)


def _date_compactions(draft: LogDraft) -> None:
    """A summary is stored on the first message that it kept, not where it was written.

    It is taken to have been written where the recorded prompt next shrinks, if it does.
    """
    calls = enumerate(with_faults(draft.calls, draft.blocks, None))
    sizes = [(number, call.prompt_tokens) for number, call in calls if call.has_true_size]
    falls = [number for (_, last), (number, size) in pairwise(sizes) if size < last]
    edits, earliest = draft.edits, 0
    for number, edit in enumerate(edits):
        found = bisect_left(falls, max(edit.before_call, earliest))
        call = falls[found] if found < len(falls) else max(edit.before_call, earliest - 1)
        edits[number], earliest = edit._replace(before_call=call), call + 1


def _add_reply(draft: Draft, text: str) -> None:
    """Older versions keep reasoning and tool calls in the reply, as HTML."""
    at = 0
    while (found := _DETAILS.search(text, at)) and (
        end := text.find("</details>", found.end())
    ) > 0:
        if before := text[at : found.start()].strip():
            draft.add("assistant", before)
        body, at = text[found.end() : end].rpartition("</summary>")[2], end + len("</details>")
        if found[1] == "reasoning":
            draft.reasoning(html.unescape(_QUOTE.sub("", body)).strip())
            continue
        call = {key: parsed(html.unescape(value)) for key, value in _ATTRIBUTE.findall(found[2])}
        draft.call(call.get("name") or "tool", call.get("arguments"), call.get("id"))
        if result := call.get("result") or html.unescape(body).strip():
            draft.result(result_text(result), "", call.get("id"))
    if not at or text[at:].strip():
        draft.add("assistant", text[at:].strip() if at else text)
