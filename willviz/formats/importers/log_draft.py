"""The builder for formats that record more than messages: calls, and edits to the context."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from willviz.core.blocks import Block
from willviz.core.conversation.log import ContextEdit, EditKind, Gap, Log
from willviz.core.conversation.recorded_call import RecordedCall, UsageFault, with_faults
from willviz.core.errors import Refusal
from willviz.core.language import Later
from willviz.formats.importers import limits
from willviz.formats.importers.draft import OTHER_BRANCHES, Draft
from willviz.formats.importers.fields import Fields
from willviz.formats.importers.results import LOG, Imported
from willviz.formats.importers.usage import recorded_call

UNREADABLE = Later("lines that are unfinished or can't be read")
OTHER_CALLS = Later("calls on other branches")


class LogDraft(Draft):
    def __init__(self, app: str, format: str = "") -> None:
        super().__init__(format or LOG(app=app))
        self.app = app
        self.calls: list[RecordedCall] = []
        self.edits: list[ContextEdit] = []
        self.context_window: int | None = None
        self.starts_late = False
        self.gaps: list[Gap] = []
        self.longest_result: int | None = None
        self.outside_chat = 0  # so many of the last blocks are the log's alone
        self._held: set[int] = set()
        self._joined = 0  # the blocks from this one on are not in `_held` yet

    def read_each(self, records: Iterable[object], read: Callable[[Fields], None]) -> None:
        """One bad record must not cost the whole log, so it is counted and passed over."""
        for record in records:
            if not isinstance(record, dict):
                self.skip_unread(UNREADABLE(), record)
                continue
            try:
                read(record)
            except limits.OverLimit:
                raise
            except Refusal:
                self.skip_unread(UNREADABLE(), record)

    def record_call(self, usage: object, asked: int, fault: UsageFault = "") -> bool:
        """Notes a call, if `usage` holds its size. Its reply begins at the block `asked`.

        `fault` is what the format says is wrong with it. `finish` finds what the figures show.
        """
        if call := recorded_call(usage, asked):
            self.calls.append(call._replace(fault=fault) if fault else call)
        return call is not None

    @property
    def context(self) -> set[int]:
        """The blocks that the next call would be sent."""
        self._held.update(range(self._joined, len(self.blocks)))
        self._joined = len(self.blocks)
        return self._held

    def edit(self, kind: EditKind, removed: Iterable[int], summary: str = "") -> None:
        """Takes blocks out of the context, and puts any summary in."""
        gone = tuple(sorted(self.context.intersection(removed)))
        if gone or kind in ("summary", "encrypted"):
            self._held.difference_update(gone)
            self.edits.append(ContextEdit(kind, len(self.blocks), len(self.calls), gone))
        if summary:
            self.add_summary(summary)

    def doubt(self, reason: str) -> None:
        """The blocks so far may have left the context here, unless the sizes show otherwise."""
        self.gaps.append(Gap(len(self.blocks), len(self.calls), reason))

    def add_summary(self, text: str) -> None:
        """Gives the last compaction its summary. A log can begin with one that has none."""
        if not self.edits or self.edits[-1].kind != "summary" or self.edits[-1].summary is not None:
            self.edit("summary", self.turns_in_context())
        self.edits[-1] = self.edits[-1]._replace(summary=len(self.blocks))
        self.blocks.append(Block("user", text, "summary"))

    def turns_in_context(self) -> set[int]:
        """The context without its system prompt, which no compaction removes."""
        return self.context - ({0} if self.blocks and self.blocks[0].role == "system" else set())

    def replace_context(self, kind: EditKind, blocks: Iterable[Block], summary: str = "") -> None:
        """Makes these blocks the context. Those that it already holds are not listed again."""
        removed = self.turns_in_context()
        copies = defaultdict(list)
        for index in sorted(self.context):
            copies[self.blocks[index].role, self.blocks[index].text].append(index)
        new = []
        for block in blocks:
            if same := copies.get((block.role, block.text)):
                removed.discard(same.pop())
            else:
                new.append(block)
        if kind == "dropped" and all(self.blocks[index].role == "tool" for index in removed):
            kind = "cleared"
        self.edit(kind, removed, summary)
        results = enumerate(new, len(self.blocks))
        self.results |= {b.call_id: at for at, b in results if b.role == "tool" and b.call_id}
        self.blocks += new
        limits.check(len(self.blocks), limits.MESSAGES, "messages")

    def rewind(self, stop: int) -> None:
        """Takes back the blocks from `stop` on, and the calls and edits that came after them."""
        held = self.context
        while self.edits and self.edits[-1].at > stop:
            held.update(self.edits.pop().removed)
        while self.calls and self.calls[-1].asked > stop:
            self.calls.pop()
            self.skip(OTHER_CALLS())
        self.gaps = [gap for gap in self.gaps if gap.at <= stop]
        held.difference_update(range(stop, len(self.blocks)))
        self.skip(OTHER_BRANCHES(), len(self.blocks) - stop)
        del self.blocks[stop:]
        self._joined = stop

    def finish(self) -> Imported:
        imported = super().finish()
        if not (self.calls or self.edits or self.starts_late or self.gaps):
            return imported
        late = self.starts_late or any(e.is_compaction and e.at == 0 for e in self.edits[:1])
        edited = {edit.before_call for edit in self.edits}
        log = Log(
            self.app,
            imported.blocks,
            with_faults(self.calls, self.blocks, self.context_window, edited),
            tuple(self.edits),
            self.context_window,
            late,
            tuple(self.gaps),
            self.longest_result,
        )
        blocks = imported.blocks[: len(self.blocks) - self.outside_chat]
        return replace(imported, blocks=blocks, log=log)
