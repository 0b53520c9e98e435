"""A session log of Claude Code: a tree of lines, with one reply spread over several of them."""

from collections.abc import Iterable, Iterator
from typing import Any

from willviz.formats.importers import limits
from willviz.formats.importers.draft import OTHER_BRANCHES
from willviz.formats.importers.fields import Fields, as_list, as_object, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, add_user_text, result_text

_SPOKEN = ("user", "assistant")
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
# These are never sent to the model.
_BOOKKEEPING = {
    *("system", "progress", "file-history-snapshot", "queue-operation", "last-prompt", "mode"),
    *("permission-mode", "agent-name", "pr-link", "worktree-state", "tag", "result"),
}
_SENT_ATTACHMENTS = {
    *("file", "nested_memory", "edited_text_file", "hook_additional_context", "invoked_skills"),
    *("skill_listing", "plan_file_reference", "todo_reminder", "task_reminder"),
}
_TEXT_KEYS = ("content", "file", "snippet", "skills", "planContent", "subject")


def matches(record: Fields) -> bool:
    return "parentUuid" in record or (
        record.get("type") in _SPOKEN and isinstance(record.get("message"), dict)
    )


def read(records: Iterable[object]) -> LogDraft:
    draft = LogDraft("Claude Code")
    tree = _Tree(draft)
    draft.read_each(records, tree.index)
    draft.read_each(tree.branch(), _Replay(draft, tree).add)
    return draft


class _Tree:
    """The lines that can be parents, in the file's order. A subagent's are kept apart."""

    def __init__(self, draft: LogDraft) -> None:
        self._draft = draft
        self.lines: list[Fields] = []
        self._side: list[Fields] = []
        self._places: dict[str, int] = {}

    def index(self, line: Fields) -> None:
        kind = as_text(line.get("type"), "a line's type")
        if kind in _SPOKEN:
            line["message"] = as_object(line.get("message"), "the message")
            line.pop("toolUseResult", None)  # a second copy, often half of the file
        elif kind in _TITLES:
            self._draft.title = as_text(line.get(_TITLES[kind]), "a title") or self._draft.title
        elif kind == "progress":
            line.pop("data", None)
        elif kind != "attachment" and kind not in _BOOKKEEPING:
            self._draft.skip_record(kind)
        if kind in _SPOKEN or "uuid" in line:
            side = line.get("isSidechain") or line.get("parent_tool_use_id")
            lines = self._side if side else self.lines
            lines.append(line)
            limits.check(len(lines), limits.LOG_LINES, "lines in one log")

    def branch(self) -> list[Fields]:
        """The lines that lead to the last message, and their parallel tool calls and results."""
        if any(line["type"] in _SPOKEN for line in self.lines if "type" in line):
            self._draft.skip("subagents' messages", sum("message" in line for line in self._side))
        else:  # a subagent's own file
            self.lines = self._side
        lines = self.lines = list(self._without_repeats())
        chosen = self._ancestors()
        others = [at for at, line in enumerate(lines) if at not in chosen and _is_spoken(line)]
        if others:
            self._add_parallel(chosen, others)
            self._draft.skip(OTHER_BRANCHES, sum(at not in chosen for at in others))
        return [lines[at] for at in sorted(chosen)]

    def _without_repeats(self) -> Iterator[Fields]:
        """A resumed session can write its earlier lines again."""
        for line in self.lines:
            uuid = line.get("uuid")
            key = uuid if isinstance(uuid, str) else f"line {len(self._places)}"
            if key not in self._places:
                self._places[key] = len(self._places)
                yield line

    def _place(self, uuid: object) -> int | None:
        return self._places.get(uuid) if isinstance(uuid, str) else None

    def _ancestors(self) -> set[int]:
        """Where a link dangles or loops, the walk goes on from the line above."""
        lines, chosen = self.lines, set[int]()
        boundaries = [at for at, line in enumerate(lines) if _is_boundary(line)]
        # A line after a compaction can name the last line that it kept, and so pass it by.
        detours = {kept[-1]: at for at in boundaries if (kept := self.preserved(lines[at]))}
        ends = (at for at in reversed(range(len(lines))) if _is_spoken(lines[at]))
        at = lowest = max(next(ends, -1), *boundaries[-1:], -1)
        while at >= 0:
            chosen.add(at)
            line, lowest = lines[at], min(lowest, at)
            parent = self._place(line.get("parentUuid"))
            if _is_boundary(line):
                kept = self.preserved(line)
                links = (self._place(line.get("logicalParentUuid")), *kept[-1:])
                parent = max((p for p in links if p is not None and p < at), default=None)
            elif line.get("parentUuid", "") is None:
                break
            elif parent in detours and (boundary := detours[parent]) < at:
                summary = (n for n in range(boundary, at) if lines[n].get("isCompactSummary"))
                parent = next(summary, boundary)
            at = lowest - 1 if parent is None or parent in chosen else parent
        return chosen

    def preserved(self, boundary: Fields) -> list[int]:
        """The lines that a compaction kept word for word."""
        details = _object(boundary.get("compactMetadata"))
        if isinstance(listed := _object(details.get("preservedMessages")).get("uuids"), list):
            return sorted(at for at in map(self._place, listed) if at is not None)
        segment = _object(details.get("preservedSegment"))
        head, tail = self._place(segment.get("headUuid")), self._place(segment.get("tailUuid"))
        if tail is None:
            return []
        return list(range(tail if head is None else head, tail + 1))

    def _add_parallel(self, chosen: set[int], others: list[int]) -> None:
        lines = self.lines
        replies = {_reply_id(lines[at]) for at in chosen} - {""}
        chosen.update(at for at in others if _reply_id(lines[at]) in replies)
        asked = {call for at in chosen for call in _tool_ids(lines[at], "id")}
        asked -= {call for at in chosen for call in _tool_ids(lines[at], "tool_use_id")}
        for at in others:
            if answered := asked.intersection(_tool_ids(lines[at], "tool_use_id")):
                asked -= answered
                chosen.add(at)


class _Replay:
    """Turns a branch's lines into blocks, calls and compactions."""

    def __init__(self, draft: LogDraft, tree: _Tree) -> None:
        self._draft, self._tree = draft, tree
        self._counted: set[str] = set()
        self._began = ("", 0)  # the reply being read, and its first block
        self._spans: dict[int, tuple[int, int]] = {}  # each line's blocks, by the line's identity

    def add(self, line: Fields) -> None:
        draft, kind, start = self._draft, line.get("type"), len(self._draft.blocks)
        if kind == "assistant":
            self._add_reply(line)
        elif kind == "user" and line.get("isCompactSummary"):
            draft.add_summary(result_text(line["message"].get("content")))
        elif kind == "user":
            self._add_content("user", line["message"].get("content"), bool(line.get("isMeta")))
        elif kind == "attachment":
            self._add_attachment(as_object(line.get("attachment"), "an attachment"))
        elif _is_boundary(line):
            spans = (self._spans.get(id(self._tree.lines[at])) for at in self._tree.preserved(line))
            kept = {index for span in spans if span for index in range(*span)}
            draft.edit("summary", draft.context - kept)
        elif line.get("subtype") == "microcompact_boundary":
            listed = _object(line.get("microcompactMetadata")).get("compactedToolIds")
            calls = as_list(listed, "the cleared results")
            draft.edit("cleared", (draft.results.get(str(call), -1) for call in calls))
        self._spans[id(line)] = start, len(draft.blocks)
        line.clear()  # freeing all the lines at the end would stall the window

    def _add_reply(self, line: Fields) -> None:
        draft, message, reply = self._draft, line["message"], _reply_id(line)
        if line.get("isApiErrorMessage"):
            draft.skip("error messages")
            return
        if not reply or reply != self._began[0]:
            self._began = reply, len(draft.blocks)
        if reply not in self._counted:
            recorded = draft.record_call(message.get("usage"), self._began[1])
            if recorded and reply:
                self._counted.add(reply)
        self._add_content("assistant", message.get("content"))

    def _add_content(self, role: Any, content: object, by_app: bool = False) -> None:
        """The common parts take a short way, since a log has so many."""
        draft = self._draft
        for part in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            kind = part.get("type") if isinstance(part, dict) else None
            if kind == "tool_use":
                draft.call(part.get("name"), part.get("input"), part.get("id"))
            elif kind == "tool_result":
                draft.result(result_text(part.get("content")), "", part.get("tool_use_id"))
            elif kind == "thinking":
                draft.reasoning(as_text(part.get("thinking"), "the reasoning"))
            elif kind != "text":
                add_content(draft, role, [part])
            elif (text := as_text(part.get("text"), "the text")) and role == "user":
                add_user_text(draft, text, by_app)
            elif text:
                draft.add(role, text)

    def _add_attachment(self, attachment: Fields) -> None:
        kind = as_text(attachment.get("type"), "an attachment's type")
        if kind == "queued_command":  # typed while the model was working
            self._add_content("user", attachment.get("prompt"))
        elif kind in _SENT_ATTACHMENTS and (text := "\n".join(_texts(attachment))):
            name = as_text(attachment.get("filename") or attachment.get("path"), "a file's name")
            self._draft.add("user", text, "attachment", name or kind)
        else:
            self._draft.skip("reminders whose text is not in the log")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, dict | list):
        for inner in map(value.get, _TEXT_KEYS) if isinstance(value, dict) else value:
            yield from _texts(inner)


def _object(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def _is_spoken(line: Fields) -> bool:
    return line.get("type") in _SPOKEN


def _is_boundary(line: Fields) -> bool:
    return line.get("subtype") == "compact_boundary"


def _reply_id(line: Fields) -> str:
    if line.get("type") != "assistant":
        return ""
    return str(line["message"].get("id") or line.get("requestId") or "")


def _tool_ids(line: Fields, key: str) -> list[str]:
    content = line["message"].get("content") if _is_spoken(line) else None
    parts = content if isinstance(content, list) else ()
    return [str(part[key]) for part in parts if isinstance(part, dict) and key in part]
