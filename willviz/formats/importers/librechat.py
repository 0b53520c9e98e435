"""A conversation that LibreChat exported as JSON, with its messages in a list or nested."""

from collections.abc import Iterable

from willviz.formats.importers import limits
from willviz.formats.importers.draft import BOOKKEEPING, ERRORS
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_list,
    as_object,
    as_objects,
    as_text,
)
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, result_text
from willviz.formats.importers.results import EXPORT
from willviz.formats.importers.tree import active_branch

_NO_PARENT = "00000000-0000-0000-0000-000000000000"


def matches(record: Fields) -> bool:
    return "isCreatedByUser" in record


def read(records: Iterable[object]) -> LogDraft:
    return read_export({"messages": list(records)})


def read_export(chat: Fields) -> LogDraft:
    draft = _Conversation()
    options = as_object(chat.get("options"), "options")
    add_content(draft, "system", options.get("promptPrefix") or options.get("system"))
    messages: dict[str, Fields] = {}
    parents: dict[str, str] = {}
    listed = as_list(chat.get("messagestree") or chat.get("messages"), "messagestree")
    waiting: list[tuple[object, str | None]] = [(each, None) for each in reversed(listed)]
    while waiting:
        value, holder = waiting.pop()
        message = as_entry(value, "messages")
        key = as_text(message.get("messageId"), "messageId") or f"#{len(messages)}"
        above = next(reversed(messages), "") if "messages" in chat else ""
        parent = holder or as_text(message.get("parentMessageId", above), "parentMessageId")
        messages[key], parents[key] = message, "" if parent == _NO_PARENT else parent
        waiting += ((each, key) for each in reversed(as_list(message.get("children"), "children")))
        limits.check(len(messages), limits.MESSAGES, "messages")
    branch = active_branch(draft, messages, parents, "", "createdAt")
    draft.read_messages(branch, _Conversation.add_message)
    return draft


class _Conversation(LogDraft):
    def __init__(self) -> None:
        super().__init__("LibreChat", EXPORT(app="LibreChat"))
        self._starts: dict[str, int] = {}  # each message's first block

    def add_message(self, message: Fields) -> None:
        self._starts[str(message.get("messageId"))] = len(self.blocks)
        for file in as_objects(message.get("files"), "files"):
            self.attach(file.get("text"), file.get("filename"))
        if message.get("isCreatedByUser"):
            add_content(self, "user", message.get("text") or message.get("content"))
        elif isinstance(content := message.get("content"), list) and any(content):
            for part in as_objects(list(filter(None, content)), "content"):
                self._add_part(part)
        elif message.get("error"):
            self.skip(ERRORS())
        else:
            self.add("assistant", as_text(message.get("text"), "text"))
        if summary := as_text(message.get("summary"), "summary"):  # before summaries were parts
            self.edit("summary", self.turns_in_context(), summary)

    def _add_part(self, part: Fields) -> None:
        kind = as_text(part.get("type"), "type")
        if "think" in part:
            self.reasoning(_text(part["think"]))
        elif kind == "text":
            add_content(self, "assistant", _text(part.get("text")))
        elif kind == "steer":  # typed while the agent was working
            self.add("user", _text(part.get("steer")))
        elif kind == "tool_call":
            self._add_call(as_object(part.get("tool_call"), "tool_call"))
        elif kind == "summary":
            self._compact(part)
        elif kind == "image_file":
            self.add("assistant", "[image]")
        elif kind in ("error", "agent_update", "activity_label"):
            self.skip(ERRORS() if kind == "error" else BOOKKEEPING())
        else:
            add_content(self, "assistant", [part])

    def _add_call(self, call: Fields) -> None:
        """A call of OpenAI's Assistants keeps its details under the name of its type."""
        details = call | as_object(call.get(str(call.get("type"))), "tool_call")
        arguments = details.get("args") or details.get("arguments") or details.get("input")
        self.call(details.get("name") or call.get("type") or "tool", arguments, call.get("id"))
        if (output := details.get("output", details.get("outputs"))) is not None:
            self.result(result_text(output), "", call.get("id"))

    def _compact(self, part: Fields) -> None:
        summary = result_text(part.get("content") or part.get("text"))
        if not summary or part.get("summarizing") or part.get("failed"):
            self.skip(BOOKKEEPING())
            return
        kept = as_object(part.get("coverage"), "coverage").get("retainedFromMessageId")
        first = self._starts.get(str(kept), len(self.blocks)) if kept else len(self.blocks)
        older = (
            i for i in self.turns_in_context() if i < first or self.blocks[i].origin == "summary"
        )
        self.edit("summary", older, summary)


def _text(value: object) -> str:
    return as_text(value.get("value") if isinstance(value, dict) else value, "text")
