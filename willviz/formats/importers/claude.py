"""A conversation from Claude's data export."""

from willviz.core.errors import Refusal
from willviz.core.language import series, tr
from willviz.formats.importers.draft import FILES_WITHOUT_TEXT, Draft, one_line
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_list,
    as_objects,
    as_role,
    as_text,
)
from willviz.formats.importers.parts import add_content
from willviz.formats.importers.results import EXPORT
from willviz.formats.importers.tags import split_tags
from willviz.formats.importers.tree import active_branch

_ROOT = "00000000-0000-4000-8000-000000000000"
_UNSUPPORTED = "This block is not supported on your current device yet."


def read(chat: Fields) -> Draft:
    draft = Draft(EXPORT(app="Claude"))
    listed = as_list(chat["chat_messages"], "chat_messages")
    messages = [as_entry(value, "chat_messages") for n, value in enumerate(listed, 1)]
    if any(map(_parent, messages)):
        messages = _branch(draft, messages, chat.get("current_leaf_message_uuid"))
    draft.read_messages(messages, _add_message)
    return draft


def refuse_manifest(fields: Fields) -> None:
    """Since August 2026 an export begins as a list of links, which willviz never follows."""
    listed = fields.get("data_files")
    files = [file for file in listed if isinstance(file, dict)] if isinstance(listed, list) else []
    if not any("export_url" in file for file in files):
        return
    names = [
        one_line(str(file.get("filename") or tr("the conversations zip")), 60)
        for file in files
        if "conversations" in f"{file.get('category')} {file.get('filename')}"
    ]
    raise Refusal(
        tr(
            "it is the manifest of a Claude export, which holds links and no chats. Download"
            ' {files} in your browser, from the "export_url" beside its name in this file, and open'
            " that zip",
            files=series(names[:5]) or tr("the conversations zip"),
        )
    )


def _parent(message: Fields) -> str:
    parent = as_text(message.get("parent_message_uuid"), "parent_message_uuid")
    return "" if parent == _ROOT else parent


def _branch(draft: Draft, messages: list[Fields], leaf: object) -> list[Fields]:
    by_id: dict[str, Fields] = {}
    for number, message in enumerate(messages, 1):
        uuid = as_text(message.get("uuid"), "uuid")
        if not uuid or uuid in by_id:
            raise Refusal(tr("message {number} has no uuid of its own", number=number))
        by_id[uuid] = message
    parents = {uuid: _parent(message) for uuid, message in by_id.items()}
    leaf = as_text(leaf, "current_leaf_message_uuid")
    return active_branch(draft, by_id, parents, leaf, "created_at")


def _add_message(draft: Draft, message: Fields) -> None:
    role = as_role(message.get("sender"))
    start = len(draft.blocks)
    for file in as_objects(message.get("attachments"), "attachments"):
        draft.attach(file.get("extracted_content"), file.get("file_name"))
    draft.skip(FILES_WITHOUT_TEXT(), len(as_list(message.get("files"), "files")))
    body = len(draft.blocks)
    add_content(draft, role, message.get("content"))
    if all(block.kind in ("memory", "instructions") for block in draft.blocks[body:]):
        text = as_text(message.get("text"), "text")
        draft.skip(tr("parts that the export left out"), text.count(_UNSUPPORTED))
        if _UNSUPPORTED in text:
            text = text.replace(f"```\n{_UNSUPPORTED}\n```", "").replace(_UNSUPPORTED, "").strip()
        if text or len(draft.blocks) == start:
            draft.add(role, text)
    if role == "assistant":
        _split_thinking(draft, body)


def _split_thinking(draft: Draft, start: int) -> None:
    """Chats from 2024 have their reasoning inside the reply."""
    blocks = draft.blocks[start:]
    del draft.blocks[start:]
    for block in blocks:
        if block.role != "assistant" or block.kind != "message":
            draft.blocks.append(block)
            continue
        for tag, text in split_tags(block.text, "antThinking"):
            draft.add("assistant", text, "reasoning" if tag else "message")
