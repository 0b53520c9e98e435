"""A session log of Claude Code: a tree of lines, with one reply spread over several of them."""

from collections.abc import Iterable
from typing import Any

from willviz.core import caveats
from willviz.core.language import tr
from willviz.formats.importers.claude_code_attachments import sent_text, snapshot_texts
from willviz.formats.importers.claude_code_tree import SPOKEN, LineTree, object_in, reply_id
from willviz.formats.importers.draft import BOOKKEEPING, ERRORS, NOTICES
from willviz.formats.importers.fields import Fields, as_list, as_object, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, add_user_text, result_text
from willviz.formats.importers.usage import recorded_call


def matches(record: Fields) -> bool:
    return "parentUuid" in record or (
        record.get("type") in SPOKEN and isinstance(record.get("message"), dict)
    )


def read(records: Iterable[object]) -> LogDraft:
    draft = LogDraft("Claude Code")
    tree = LineTree(draft)
    draft.read_each(records, tree.index)
    draft.read_each(tree.branch(), _Replay(draft, tree).add)
    return draft


class _Replay:
    """Turns a branch's lines into blocks, calls and compactions."""

    def __init__(self, draft: LogDraft, tree: LineTree) -> None:
        self._draft, self._tree = draft, tree
        self._calls: dict[str, int] = {}  # each reply's, by its id
        self._reply, self._began = "", 0  # the reply being read, and its first block
        self._usage: object = None  # on its last line
        self._spans: dict[int, tuple[int, int]] = {}  # each line's blocks, by the line's identity
        self._standing: dict[str, int] = {}  # the blocks that no compaction removes, by name

    def add(self, line: Fields) -> None:
        draft, tree, kind, identity = self._draft, self._tree, line["type"], id(line)
        start = len(draft.blocks)
        if identity in tree.relinked:
            self._relink()
        if kind == "assistant":
            self._add_reply(line)
        elif kind == "user" and line.get("isCompactSummary"):
            draft.add_summary(result_text(line["message"]["content"]))
        elif kind == "user":
            self._add_content("user", line["message"]["content"], bool(line.get("isMeta")))
        elif kind == "attachment":
            self._add_attachment(line, as_object(line.get("attachment"), "attachment"))
        elif kind:
            self._add_event(line)
        if identity in tree.queued:
            for text in tree.queued[identity]:
                add_user_text(draft, text)
        if tree.preserves:
            self._spans[identity] = start, len(draft.blocks)
        line.clear()  # freeing all the lines at the end would stall the window

    def _relink(self) -> None:
        if self._draft.blocks:
            self._draft.doubt(caveats.RELINKED)
            self._draft.assumption = caveats.shown(caveats.RELINKED)
        else:
            self._draft.starts_late = True

    def _add_event(self, line: Fields) -> None:
        draft, subtype = self._draft, line.get("subtype")
        if subtype == "compact_boundary":
            spans = (self._spans.get(id(self._tree.lines[at])) for at in self._tree.preserved(line))
            self._compact(index for span in spans if span for index in range(*span))
        elif subtype == "microcompact_boundary":
            listed = object_in(line, "microcompactMetadata").get("compactedToolIds")
            calls = as_list(listed, "compactedToolIds")
            draft.edit("cleared", (draft.results.get(str(call), -1) for call in calls))
        else:
            draft.skip(BOOKKEEPING())

    def _compact(self, kept: Iterable[int], summary: str = "") -> None:
        self._draft.edit(
            "summary", self._draft.context - {*kept, *self._standing.values()}, summary
        )

    def _add_reply(self, line: Fields) -> None:
        draft, message, reply = self._draft, line["message"], reply_id(line)
        if line.get("isApiErrorMessage"):
            draft.skip(ERRORS())
            return
        if not reply or reply != self._reply:
            self._reply, self._began, self._usage = reply, len(draft.blocks), None
        # A reply's last usage is its final one, and another model's if the first declined.
        if (usage := message.get("usage")) != self._usage:
            self._usage = usage
            if (number := self._calls.get(reply)) is not None:
                known = draft.calls[number]
                draft.calls[number] = recorded_call(usage, known.asked) or known
            elif draft.record_call(usage, self._began) and reply:
                self._calls[reply] = len(draft.calls) - 1
        self._add_content("assistant", message["content"])

    def _add_content(self, role: Any, content: object, by_app: bool = False) -> None:
        """The common parts take a short way, since a log has so many."""
        draft = self._draft
        for part in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            kind = part.get("type") if isinstance(part, dict) else None
            if kind == "text":
                if (text := as_text(part.get("text"), "text")) and role == "user":
                    add_user_text(draft, text, by_app)
                elif text:
                    draft.add(role, text)
            elif kind == "tool_use":
                draft.call(part.get("name"), part.get("input"), part.get("id"))
            elif kind == "tool_result":
                self._add_result(part)
            elif kind == "thinking":
                draft.reasoning(as_text(part.get("thinking"), "thinking"))
            elif kind == "fallback":
                draft.skip(NOTICES())
            elif kind == "compaction" and part.get("content"):
                self._compact_on_the_server(result_text(part["content"]))
            else:
                add_content(draft, role, [part])

    def _add_result(self, part: Fields) -> None:
        """A result is replaced before any call is sent it, wherever the log notes that."""
        draft, call = self._draft, as_text(part.get("tool_use_id"), "tool_use_id")
        draft.result(result_text(part.get("content")), "", call)
        if call in self._tree.replacements:
            draft.edit("cleared", [len(draft.blocks) - 1])
            draft.result(self._tree.replacements[call], "", call)

    def _compact_on_the_server(self, summary: str) -> None:
        """The reply's usage is that of the step after the summary."""
        draft = self._draft
        own = draft.calls.pop() if self._calls.get(self._reply) == len(draft.calls) - 1 else None
        self._compact((), summary)
        self._began = len(draft.blocks)
        if own:
            draft.calls.append(own._replace(asked=self._began))

    def _add_attachment(self, line: Fields, attachment: Fields) -> None:
        draft, kind = self._draft, attachment.get("type")
        if kind == "queued_command":  # typed while the model was working
            self._add_content("user", attachment.get("prompt"))
        elif kind == "prompt_snapshot":
            self._add_snapshot(attachment)
        elif (sent := sent_text(line, attachment))[1]:
            draft.add("user", sent[1], "attachment", sent[0])
        else:
            draft.skip(tr("attachments that aren't known to have been sent"))

    def _add_snapshot(self, snapshot: Fields) -> None:
        draft, start = self._draft, len(self._draft.blocks)
        for name, text in snapshot_texts(snapshot):
            old = self._standing.get(name)
            if old is None or draft.blocks[old].text != text:
                draft.edit("dropped", () if old is None else [old])
                self._standing[name] = len(draft.blocks)
                draft.add("user", text, "attachment", name)
        draft.skip(BOOKKEEPING(), len(draft.blocks) == start)
