"""The builder with which every importer makes a chat's blocks."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Self

from willviz.core.blocks import Block, Kind, Role, encodable
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.formats.importers import limits
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_list,
    as_text,
    for_each_message,
    parsed,
)
from willviz.formats.importers.results import UNTITLED, Imported, tally
from willviz.formats.importers.unread import Unread

# Translators: these, and all that an import skips, are listed as in "Skipped: error messages (3)".
ABOVE = Later("lines above the chat")
OTHER_BRANCHES = Later("messages on other branches")
FILES_WITHOUT_TEXT = Later("attached files whose text is not in the export")
BOOKKEEPING = Later("records that the app keeps for itself")
NOTICES = Later("the app's own notices")
ERRORS = Later("error messages")
SUBAGENTS = Later("subagents' messages")

_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Draft:
    def __init__(self, format: str, *, guessed: bool = False) -> None:
        self.format = format
        self.title = self.assumption = self.question = ""
        self.blocks: list[Block] = []
        self._guessed = guessed
        self._skipped: Counter[str] = Counter()
        self._unread = Unread()
        self.results: dict[str, int] = {}  # each tool result's block, by its call's id
        self._tool_names: dict[str, str] = {}

    def read_messages(self, messages: object, read: Callable[[Self, Fields], None]) -> None:
        listed = as_list(messages, "messages")
        for_each_message(listed, lambda value: read(self, as_entry(value, "messages")))

    def add(
        self, role: Role, text: str, kind: Kind = "message", name: str = "", call_id: str = ""
    ) -> None:
        self.blocks.append(Block(role, text, "imported", kind, name, call_id))
        limits.check(len(self.blocks), limits.MESSAGES, "messages")

    def reasoning(self, text: str) -> None:
        if text:
            self.add("assistant", text, "reasoning")

    def attach(self, text: object, name: object) -> None:
        if text := as_text(text, "text"):
            self.add("user", text, "attachment", as_text(name, "name"))
        else:
            self.skip(FILES_WITHOUT_TEXT())

    def call(self, name: object, arguments: object, call_id: object = "") -> None:
        name, call_id = as_text(name, "name"), as_text(call_id, "id")
        if not name:
            raise Refusal(tr("a tool call has no name"))
        call = {"name": name, "arguments": {} if arguments is None else parsed(arguments)}
        text = f"<tool_call>{_to_json(call)}</tool_call>"
        self.add("assistant", text, "tool_call", name, call_id)
        self._tool_names[call_id] = name

    def result(self, text: str, name: object = "", call_id: object = "") -> None:
        """With no name, it takes that of the call with its id, or of the last call with none."""
        call_id = as_text(call_id, "id")
        name = as_text(name, "name") or self._tool_names.get(call_id, "")
        if call_id:
            self.results[call_id] = len(self.blocks)
        self.add("tool", text, "message", name, call_id)

    def skip(self, what: str, count: int = 1) -> None:
        if count > 0:
            self._skipped[encodable(what)] += count

    def skip_unread(self, what: str, value: object) -> None:
        """Skips something that the reader didn't understand, and that may be part of the chat."""
        self.skip(what)
        self._unread.add(value)

    def skip_unknown(self, kind: str, part: object = None) -> None:
        self.skip_unread(tr("parts of the unknown type {kind}", kind=repr(kind[:40])), part)

    def skip_unknown_record(self, kind: object, record: object) -> None:
        self.skip_unread(
            tr("records of the unknown type {kind}", kind=repr(str(kind)[:40])), record
        )

    def refuse_if_mostly_unread(self, format_is_sure: bool) -> None:
        if not (lost := self._unread.characters(format_is_sure)):
            return
        has_turn = format_is_sure or any(
            b.kind == "message" and b.role != "tool" for b in self.blocks
        )
        if not has_turn or lost > sum(len(block.text) for block in self.blocks):
            skipped = tally(self._skipped.most_common(3))
            raise Refusal(
                tr(
                    "it was taken for the format “{format}”, but most of its chat can't be read"
                    " that way. That reading skips {skipped}",
                    format=self.format,
                    skipped=skipped,
                )
            )

    def finish(self) -> Imported:
        if not self.blocks:
            raise Refusal(tr("it has no messages"))
        title = one_line(self.title, 200) or self._opening() or UNTITLED.message
        skipped = tuple(self._skipped.items())
        guess = self._guessed, self.assumption, self.question
        return Imported(title, self.format, tuple(self.blocks), skipped, *guess)

    def _opening(self) -> str:
        said = [block for block in self.blocks if block.kind == "message"]
        said.sort(key=lambda block: block.role != "user")
        return next(filter(None, (one_line(block.text, 60) for block in said)), "")


def one_line(text: str, width: int) -> str:
    line = encodable(" ".join(text.lstrip()[: width * 4].split()))
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"
