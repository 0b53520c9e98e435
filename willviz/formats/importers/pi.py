"""A session of pi: a header, and then a tree of entries. The first version has no links."""

from collections.abc import Iterable

from willviz.core import caveats
from willviz.formats.importers.draft import BOOKKEEPING, ERRORS, Draft
from willviz.formats.importers.fields import Fields, as_count, as_object, as_objects, as_text
from willviz.formats.importers.linked_lines import LinkedLines
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, result_text, skip_tools
from willviz.formats.importers.split_usage import SplitUsage

_BOOKKEEPING = {
    *("session", "session_info", "model_change", "thinking_level_change", "custom", "label"),
    *("usage", "agent_start", "agent_end", "turn_start", "turn_end", "message_start"),
    *("message_update", "tool_execution_start", "tool_execution_update", "tool_execution_end"),
}


def matches(record: Fields) -> bool:
    return record.get("type") == "session" and "cwd" in record and "messages" not in record


def read(records: Iterable[object]) -> LogDraft:
    session = _Session()
    session.read_each(records, session.index)
    session.entries.replay(session.add_entry)
    return session


class _Session(LogDraft):
    def __init__(self) -> None:
        super().__init__("pi")
        self.entries = LinkedLines(self, "id", "parentId")
        self._spans: dict[str, range] = {}  # each entry's blocks, by its id
        self._starts: list[int] = []  # each entry's first block

    def index(self, entry: Fields) -> None:
        if entry.get("type") == "session_info":
            self.title = as_text(entry.get("name"), "name")
        self.entries.add(entry)

    def add_entry(self, entry: Fields) -> None:
        kind, start = as_text(entry.get("type"), "type"), len(self.blocks)
        self._starts.append(start)
        if kind in ("message", "message_end"):  # `pi --mode json` prints the second
            self._add_message(as_object(entry.get("message"), "message"))
        elif kind == "custom_message":
            _add_blocks(self, entry | {"role": "custom"})
        elif kind == "branch_summary":
            _add_blocks(self, entry | {"role": "branchSummary"})
        elif kind == "compaction":
            self._compact(entry)
        elif kind == "context_edit":
            self._change(entry)
        elif kind in _BOOKKEEPING:
            self.skip(BOOKKEEPING())
        else:
            self.skip_unknown_record(kind, entry)
        self._spans[str(entry.get("id"))] = range(start, len(self.blocks))

    def _add_message(self, message: Fields) -> None:
        start = len(self.blocks)
        if message.get("role") == "compactionSummary":
            self._compact(message)
            return
        if message.get("role") == "assistant":
            get = as_object(message.get("usage"), "usage").get
            usage = SplitUsage.of(get("input"), get("cacheRead"), get("cacheWrite"), get("output"))
            self.record_call(usage.spelt(), start)
        _add_blocks(self, message)
        failed = message.get("stopReason") in ("error", "aborted")
        self.skip(ERRORS(), failed and start == len(self.blocks))
        if failed or message.get("excludeFromContext"):  # pi shows these, and never sends them
            self.edit("hidden", range(start, len(self.blocks)))

    def _compact(self, entry: Fields) -> None:
        summary = as_text(entry.get("summary"), "summary")
        turns = {index for index in self.context if self.blocks[index].role != "system"}
        if entry.get("retainedTail") is not None:
            kept = Draft("")
            for message in as_objects(entry["retainedTail"], "retainedTail"):
                if message.get("stopReason") not in ("error", "aborted"):
                    _add_blocks(kept, message)
            prompts = (self.blocks[index] for index in self.context - turns)
            self.replace_context("summary", [*prompts, *kept.blocks], summary)
            return
        first, number = len(self.blocks), as_count(entry.get("firstKeptEntryIndex"))
        if "firstKeptEntryId" in entry:
            first = self._spans.get(str(entry["firstKeptEntryId"]), range(first, first)).start
        elif number is not None and number < len(self._starts):
            first = self._starts[number]
        older = (i for i in turns if i < first or self.blocks[i].origin == "summary")
        self.edit("summary", older, summary)

    def _change(self, entry: Fields) -> None:
        """An extension can leave an earlier entry out of the context, or give it other words."""
        target = str(entry.get("targetId"))
        held = sorted(self.context.intersection(self._spans.get(target, ())))
        if not held:
            self.skip(BOOKKEEPING())
            return
        old, start = self.blocks[held[0]], len(self.blocks)
        self.edit("cleared" if old.role == "tool" else "dropped", held)
        if new := as_object(entry.get("replacement"), "replacement"):
            role = {"tool": "toolResult", "user": "custom"}.get(old.role, old.role)
            _add_blocks(self, new | {"role": role, "toolCallId": old.call_id})
        self._spans[target] = range(start, len(self.blocks))


def _add_blocks(draft: Draft, message: Fields) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "user":
        add_content(draft, "user", content)
    elif role == "assistant":
        add_content(draft, "assistant", content)
    elif role == "toolResult":
        draft.result(result_text(content), message.get("toolName"), message.get("toolCallId"))
    elif role in ("system", "developer"):
        sections = as_object(message.get("sections"), "sections").values()
        add_content(draft, "system", [result_text(content or ""), *sections])
        skip_tools(draft, {"tools": message.get("toolsAdded")})
    elif role == "bashExecution":
        words = (as_text(message.get(key), key) for key in ("command", "output"))
        draft.attach("\n".join(words), caveats.SHELL_COMMAND)
    elif role in ("custom", "hookMessage"):
        draft.attach(result_text(content), message.get("customType"))
    elif role == "branchSummary":
        draft.attach(message.get("summary"), caveats.OTHER_BRANCH)
    else:
        draft.skip_unknown_record(role, message)
