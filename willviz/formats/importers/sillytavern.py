"""A SillyTavern chat: a header, and then a message on each line."""

from collections.abc import Iterable

from willviz.formats.importers.draft import OTHER_BRANCHES
from willviz.formats.importers.fields import (
    Fields,
    as_count,
    as_list,
    as_object,
    as_objects,
    as_text,
)
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import result_text
from willviz.formats.importers.results import CHAT


def matches(record: Fields) -> bool:
    is_header = "chat_metadata" in record or {"user_name", "character_name"} <= record.keys()
    return (is_header and "messages" not in record) or {"mes", "is_user"} <= record.keys()


def read(records: Iterable[object]) -> LogDraft:
    draft = LogDraft("SillyTavern", CHAT(app="SillyTavern"))
    starts: list[int] = []  # each message's first block
    hidden: list[int] = []
    hidden_messages: set[int] = set()
    metadata: Fields = {}
    summaries: list[str] = []

    def add(record: Fields) -> None:
        if "mes" not in record:
            metadata.update(as_object(record.get("chat_metadata"), "chat_metadata"))
            if not matches(record):
                draft.skip_unknown_record(record.get("type", "none"), record)
            return
        starts.append(len(draft.blocks))
        extra = as_object(record.get("extra"), "extra")
        draft.reasoning(as_text(extra.get("reasoning"), "reasoning"))
        if extra.get("tool_invocations"):  # it is marked like a hidden message, and is sent
            _add_tool_use(draft, list(as_objects(extra["tool_invocations"], "tool_invocations")))
            return
        files = extra.get("files") or list(filter(None, [extra.get("file")]))
        for file in as_objects(files, "files"):  # sent above the message
            draft.attach(file.get("text"), file.get("name"))
        text = as_text(record["mes"], "mes")
        if extra.get("type") == "narrator":
            draft.add("system", text)
        else:
            draft.add("user" if record.get("is_user") else "assistant", text)
        draft.skip(OTHER_BRANCHES(), len(as_list(record.get("swipes"), "swipes")) - 1)
        if record.get("is_system"):
            hidden.extend(range(starts[-1], len(draft.blocks)))
            hidden_messages.add(len(starts) - 1)
        if memory := as_text(extra.get("memory"), "memory"):
            summaries.append(memory)

    draft.read_each(records, add)
    draft.edit("hidden", hidden)
    line = as_count(metadata.get("lastInContextMessageId")) or 0
    # That is the chat's length less the messages that were sent, of which none is hidden.
    visible = [start for at, start in enumerate(starts) if at not in hidden_messages]
    sent = len(starts) - line
    dropped = range(visible[-sent] if 0 < sent < len(visible) else 0)
    draft.edit("summary" if summaries else "dropped", dropped)
    if summaries:  # only the newest is sent, and it is no turn of the chat
        draft.add_summary(summaries[-1])
        draft.outside_chat = 1
    return draft


def _add_tool_use(draft: LogDraft, calls: list[Fields]) -> None:
    for call in calls:
        draft.call(call.get("name"), call.get("parameters"), call.get("id"))
    for call in calls:
        draft.result(result_text(call.get("result")), call.get("name"), call.get("id"))
