"""The events of a session of GitHub Copilot CLI. The file that it keeps has no call's size."""

import re
from collections.abc import Iterable

from willviz.core import caveats
from willviz.core.blocks import Block
from willviz.core.language import tr
from willviz.formats.importers.draft import BOOKKEEPING, ERRORS, SUBAGENTS
from willviz.formats.importers.fields import Fields, as_object, as_objects, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import result_text
from willviz.formats.importers.split_usage import SplitUsage

_FIRST = ("session.start", "session.resume", "user.message", "assistant.message")
# The other events of these families are for the screen, or repeat what a message holds.
_FAMILIES = {
    *("session", "assistant", "tool", "hook", "subagent", "permission", "abort", "model"),
    *("external_tool", "user_input", "pending_messages", "command", "commands", "mcp"),
}
_DATE = re.compile(r"\n\n<current_datetime>[^<]*+</current_datetime>\Z")


def matches(record: Fields) -> bool:
    return record.get("type") in _FIRST and "data" in record


def read(records: Iterable[object]) -> LogDraft:
    session = _Session()
    session.read_each(records, session.add_event)
    if not session.calls:
        session.assumption = tr("Copilot CLI doesn't record the size of each call.")
    return session


class _Session(LogDraft):
    def __init__(self) -> None:
        super().__init__("Copilot CLI")
        self._starts: dict[str, int] = {}  # each event's first block
        self._compacting: int | None = None  # the first block since a compaction began
        self._prompts: dict[str, int] = {}  # each system message's block, by its role and name
        self._skills: set[int] = set()

    def add_event(self, event: Fields) -> None:
        kind = as_text(event.get("type"), "type")
        data = as_object(event.get("data"), "data")
        self._starts[str(event.get("id"))] = len(self.blocks)
        if event.get("agentId") or data.get("parentToolCallId"):
            self.skip(SUBAGENTS() if kind.endswith((".message", "_complete")) else BOOKKEEPING())
        elif not (self._add_blocks(kind, data) or self._change_context(kind, data)):
            if kind == "session.title_changed":
                self.title = as_text(data.get("title"), "title")
            elif kind.partition(".")[0] in _FAMILIES:
                self.skip(ERRORS() if kind == "session.error" else BOOKKEEPING())
            else:
                self.skip_unknown_record(kind, event)

    def _add_blocks(self, kind: str, data: Fields) -> bool:
        if kind == "user.message":
            self._add_message(data)
        elif kind == "assistant.message":
            self._add_reply(data)
        elif kind == "assistant.reasoning":
            self._add_reasoning(data.get("content"))
        elif kind == "tool.execution_complete":
            self._add_result(data)
        elif kind == "system.message":
            self._add_prompt(data)
        elif kind == "system.notification":
            self.attach(data.get("content"), caveats.NOTIFICATION)
        elif kind == "skill.invoked":
            self._skills.add(len(self.blocks))
            self.attach(data.get("content"), data.get("name"))
        elif kind == "assistant.usage":  # only in events that were saved as they streamed
            keys = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
            usage = SplitUsage.of(*map(data.get, keys))
            self.record_call(usage.spelt(overlaps=True), self._reply_start())
        else:
            return False
        return True

    def _change_context(self, kind: str, data: Fields) -> bool:
        if kind == "session.compaction_start":
            self._compacting = len(self.blocks)
        elif kind == "session.compaction_complete" and data.get("success"):
            self._compact(as_text(data.get("summaryContent"), "summaryContent"))
        elif kind == "session.truncation" and data.get("tokensRemovedDuringTruncation") != 0:
            self.doubt(caveats.TRUNCATED.format(app=self.app))
        elif kind == "session.context_cleared":
            self.edit("dropped", self.context.difference(self._prompts.values()))
        elif kind == "session.snapshot_rewind" and str(data.get("upToEventId")) in self._starts:
            self.rewind(min(self._starts[str(data.get("upToEventId"))], len(self.blocks)))
            self._skills = {at for at in self._skills if at < len(self.blocks)}
            self._prompts = {key: at for key, at in self._prompts.items() if at < len(self.blocks)}
        else:
            return False
        return True

    def _add_message(self, data: Fields) -> None:
        """The app sends the user's words between a date and reminders of its own."""
        typed = as_text(data.get("content"), "content")
        sent = as_text(data.get("transformedContent"), "transformedContent") or typed
        typed = _DATE.sub("", typed)  # early versions kept it with the user's words
        source = as_text(data.get("source"), "source")
        if (
            not typed
            or data.get("isAutopilotContinuation")
            or source.startswith(("skill", "system"))
        ):
            self.attach(sent, source)
            return
        # Short words can also occur in what the app added, so a paragraph of its own comes first.
        before, found, after = f"\n\n{sent}\n\n".partition(f"\n\n{typed}\n\n")
        if not found:
            before, found, after = sent.partition(typed)
        if before.strip():
            self.attach(before.strip(), "")
        self.add("user", typed)
        if after.strip():
            self.attach(after.strip(), "")
        for file in as_objects(data.get("attachments"), "attachments"):
            self.attach(file.get("text"), file.get("displayName"))

    def _add_reply(self, data: Fields) -> None:
        self._add_reasoning(data.get("reasoningText"))
        if data.get("reasoningOpaque") and not data.get("reasoningText"):
            self.skip(tr("pieces of encrypted reasoning"))
        if (text := as_text(data.get("content"), "content")).strip():
            self.add("assistant", text)
        for call in as_objects(data.get("toolRequests"), "toolRequests"):
            self.call(call.get("name"), call.get("arguments"), call.get("toolCallId"))

    def _add_reasoning(self, value: object) -> None:
        """It can be in the reply's event, and again in an event of its own."""
        text = as_text(value, "reasoning")
        if all(block.text != text for block in self.blocks[self._reply_start() :]):
            self.reasoning(text)

    def _add_result(self, data: Fields) -> None:
        result, error = data.get("result"), data.get("error")
        content = result.get("content") if isinstance(result, dict) else result
        text = result_text(content or (error.get("message") if isinstance(error, dict) else error))
        if data.get("isUserRequested"):
            self.attach(text, caveats.SHELL_COMMAND)
        else:
            self.result(text, "", data.get("toolCallId"))

    def _add_prompt(self, data: Fields) -> None:
        """The app writes its prompt again as a session goes on, and sends only the newest."""
        key, text = (
            f"{data.get('role')} {data.get('name')}",
            as_text(data.get("content"), "content"),
        )
        old = self._prompts.get(key)
        if old is not None and self.blocks[old].text == text:
            self.skip(BOOKKEEPING())
            return
        self.edit("dropped", () if old is None else [old])
        self._prompts[key] = len(self.blocks)
        self.add("system", text)

    def _compact(self, summary: str) -> None:
        """The app goes on working meanwhile. It keeps the user's words and the newest skill."""
        stop = len(self.blocks) if self._compacting is None else self._compacting
        kept = {*self._prompts.values(), max(self._skills, default=-1)}
        older = (index for index in self.context - kept if index < stop)
        self.edit(
            "summary", [index for index in older if not _is_typed(self.blocks[index])], summary
        )
        self._compacting = None

    def _reply_start(self) -> int:
        start = len(self.blocks)
        while start and self.blocks[start - 1].role == "assistant":
            start -= 1
        return start


def _is_typed(block: Block) -> bool:
    return (block.role, block.kind, block.origin) == ("user", "message", "imported")
