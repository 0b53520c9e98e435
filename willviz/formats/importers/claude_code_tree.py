"""The lines of a Claude Code log, and the branch of them that leads to its last message."""

from collections import defaultdict

from willviz.core.language import tr
from willviz.formats.importers import limits
from willviz.formats.importers.draft import BOOKKEEPING, OTHER_BRANCHES, SUBAGENTS
from willviz.formats.importers.fields import Fields, as_objects, as_text
from willviz.formats.importers.log_draft import UNREADABLE, LogDraft
from willviz.formats.importers.parts import result_text

SPOKEN = ("user", "assistant")
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
# These are not known to be sent to the model.
_OWN = {
    *("system", "progress", "file-history-snapshot", "queue-operation", "last-prompt", "mode"),
    *("permission-mode", "agent-name", "pr-link", "worktree-state", "tag", "result"),
}
_BOUNDARY = "compact_boundary"


class LineTree:
    """The lines that can be parents, in the file's order. A subagent's are kept apart."""

    def __init__(self, draft: LogDraft) -> None:
        self._draft = draft
        self.lines: list[Fields] = []
        self._side: list[Fields] = []
        self._places: dict[str, int] = {}
        self._screen_copies = 0
        self.replacements: dict[str, str] = {}  # what was sent in a result's place, by its call
        # By the identity of a line: what the user typed right after it, while the model worked.
        self.queued: dict[int, list[str]] = defaultdict(list)
        self.relinked: set[int] = set()  # the identities of the lines whose parent is a guess
        self.preserves = False  # some compaction kept lines word for word

    def index(self, line: Fields) -> None:
        kind = line.get("type")
        if kind in SPOKEN:
            message = line.get("message")
            if not isinstance(message, dict) or "content" not in message:
                self._draft.skip_unread(UNREADABLE(), line)
                line["type"] = ""  # it still links the lines around it
            elif line.pop("toolUseResult", None):  # often half of the file
                self._screen_copies += 1
        elif not self._index_other(as_text(kind, "type"), line):
            return
        side = line.get("isSidechain") or line.get("parent_tool_use_id")
        lines = self._side if side else self.lines
        lines.append(line)
        if len(lines) > limits.LOG_LINES:
            limits.check(len(lines), limits.LOG_LINES, "lines")

    def _index_other(self, kind: str, line: Fields) -> bool:
        """Whether it has a place among the lines."""
        if kind == "attachment" or (kind == "system" and "uuid" in line):
            return True
        if kind in _TITLES:
            self._draft.title = as_text(line.get(_TITLES[kind]), _TITLES[kind]) or self._draft.title
        elif kind == "content-replacement":
            for each in as_objects(line.get("replacements"), "replacements"):
                call = as_text(each.get("toolUseId"), "toolUseId")
                self.replacements[call] = result_text(each.get("replacement"))
        elif line.get("operation") == "remove" and line.get("content") and self.lines:
            self.queued[id(self.lines[-1])].append(result_text(line["content"]))
        elif kind in _OWN:
            self._draft.skip(BOOKKEEPING())
            line.pop("data", None)
        else:
            self._draft.skip_unknown_record(kind, line)
        line["type"] = ""
        return "uuid" in line

    def branch(self) -> list[Fields]:
        """The lines that lead to the last message, and their parallel tool calls and results."""
        draft = self._draft
        draft.skip(tr("copies of tool results for the screen"), self._screen_copies)
        if any(line["type"] in SPOKEN for line in self.lines):
            draft.skip(SUBAGENTS(), sum(bool(line["type"]) for line in self._side))
        else:  # a subagent's own file
            draft.skip(BOOKKEEPING(), sum(bool(line["type"]) for line in self.lines))
            self.lines = self._side
        self._drop_repeats()
        lines, chosen = self.lines, self._ancestors()
        if len(chosen) < len(lines):
            others = [at for at, line in enumerate(lines) if at not in chosen and line["type"]]
            self._add_parallel(chosen, others)
            left = [lines[at]["type"] in SPOKEN for at in others if at not in chosen]
            draft.skip(OTHER_BRANCHES(), sum(left))
            draft.skip(BOOKKEEPING(), len(left) - sum(left))
            lines = [lines[at] for at in sorted(chosen)]
        if self.queued:
            self._keep_queued_once(lines)
        return lines

    def _drop_repeats(self) -> None:
        """A resumed session can write its earlier lines again."""
        places, kept = self._places, []
        for line in self.lines:
            uuid = line.get("uuid")
            key = uuid if isinstance(uuid, str) else f"line {len(places)}"
            if key not in places:
                places[key] = len(places)
                kept.append(line)
        self._draft.skip(tr("lines that were written twice"), len(self.lines) - len(kept))
        self.lines = kept

    def _keep_queued_once(self, branch: list[Fields]) -> None:
        """Newer versions also write such a message as an attachment, or as a line of its own."""
        prompts = (object_in(line, "attachment").get("prompt") for line in self.lines)
        typed = (line["message"]["content"] for line in self.lines if line["type"] == "user")
        written = {text for each in (*prompts, *typed) for text in _texts(each)}
        count, queued = sum(map(len, self.queued.values())), self.queued
        self.queued = {
            id(line): [text for text in queued[id(line)] if text not in written]
            for line in branch
            if id(line) in queued
        }
        self._draft.skip(BOOKKEEPING(), count - sum(map(len, self.queued.values())))

    def _place(self, uuid: object) -> int | None:
        return self._places.get(uuid) if isinstance(uuid, str) else None

    def _ancestors(self) -> set[int]:
        """Where a link dangles or loops, the walk goes on from the line above."""
        lines, places, chosen = self.lines, self._places, set[int]()
        boundaries = [at for at, line in enumerate(lines) if line.get("subtype") == _BOUNDARY]
        # A line after a compaction can name the last line that it kept, and so pass it by.
        detours = {kept[-1]: at for at in boundaries if (kept := self.preserved(lines[at]))}
        self.preserves, is_boundary = bool(detours), set(boundaries)
        ends = (at for at in reversed(range(len(lines))) if lines[at]["type"] in SPOKEN)
        at = lowest = max(next(ends, -1), *boundaries[-1:], -1)
        has_links = any(line.get("parentUuid") for line in lines)  # other tools write none
        while at >= 0:
            chosen.add(at)
            line, lowest = lines[at], at if at < lowest else lowest
            link = line.get("parentUuid", "")
            parent = places.get(link) if isinstance(link, str) else None
            if at in is_boundary:
                links = (self._place(line.get("logicalParentUuid")), *self.preserved(line)[-1:])
                parent = max((p for p in links if p is not None and p < at), default=None)
            elif link is None and has_links:
                break
            elif parent in detours and (boundary := detours[parent]) < at:
                summary = (n for n in range(boundary, at) if lines[n].get("isCompactSummary"))
                parent = next(summary, boundary)
            if parent is None or parent in chosen:
                if link and at not in is_boundary and (lowest or parent is None):
                    self.relinked.add(id(line))
                parent = lowest - 1
            at = parent
        return chosen

    def preserved(self, boundary: Fields) -> list[int]:
        """The lines that a compaction kept word for word."""
        details = object_in(boundary, "compactMetadata")
        if isinstance(listed := object_in(details, "preservedMessages").get("uuids"), list):
            return sorted(at for at in map(self._place, listed) if at is not None)
        segment = object_in(details, "preservedSegment")
        head, tail = self._place(segment.get("headUuid")), self._place(segment.get("tailUuid"))
        if tail is None:
            return []
        return list(range(tail if head is None else head, tail + 1))

    def _add_parallel(self, chosen: set[int], others: list[int]) -> None:
        lines, last = self.lines, max(chosen, default=0)
        if any(lines[at]["type"] in SPOKEN for at in others):
            replies = {reply_id(lines[at]) for at in chosen} - {""}
            chosen.update(at for at in others if reply_id(lines[at]) in replies)
            asked = {call for at in chosen for call in _tool_ids(lines[at], "id")}
            asked -= {call for at in chosen for call in _tool_ids(lines[at], "tool_use_id")}
            for at in others:
                if answered := asked.intersection(_tool_ids(lines[at], "tool_use_id")):
                    asked -= answered
                    chosen.add(at)
        for at in others:  # what the app added after the last message
            if at > last and self._place(lines[at].get("parentUuid")) == last:
                chosen.add(last := at)


def object_in(fields: Fields, key: str) -> Fields:
    return value if isinstance(value := fields.get(key), dict) else {}


def reply_id(line: Fields) -> str:
    if line["type"] != "assistant":
        return ""
    return str(line["message"].get("id") or line.get("requestId") or "")


def _texts(content: object) -> list[object]:
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    return [text for text in texts if isinstance(text, str)]


def _tool_ids(line: Fields, key: str) -> list[str]:
    content = line["message"]["content"] if line["type"] in SPOKEN else None
    parts = content if isinstance(content, list) else ()
    return [str(part[key]) for part in parts if isinstance(part, dict) and key in part]
