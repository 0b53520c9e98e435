"""A rollout file of Codex CLI: Responses items, with events between them."""

from collections.abc import Iterable

from willviz.core.blocks import Block
from willviz.formats.importers import responses
from willviz.formats.importers.fields import Fields, as_count, as_object, as_objects, as_text
from willviz.formats.importers.log_draft import LogDraft

_RECORDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_KEPT_BYTES = 80_000  # of the user's newest messages: Codex's 20,000 tokens, at its 4 bytes each


def matches(record: Fields) -> bool:
    return record.get("type") in _RECORDS and "payload" in record


def read(records: Iterable[object]) -> LogDraft:
    rollout = _Rollout()
    rollout.read_each(records, rollout.add_record)
    return rollout


class _Rollout(LogDraft):
    def __init__(self) -> None:
        super().__init__("Codex CLI")
        self._reply: int | None = None  # the first block of a reply whose usage is yet to come
        self._total: object = None

    def add_record(self, record: Fields) -> None:
        kind = record.get("type")
        if kind not in _RECORDS:
            self.skip_record(kind)
            return
        payload = as_object(record.get("payload"), "the payload")
        if kind == "response_item":
            self._add_item(payload)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "compacted":
            self._compact(payload)
        elif kind == "session_meta" and not self.blocks:  # a fork repeats its parent's
            base = payload.get("base_instructions")
            if text := as_text(base.get("text") if isinstance(base, dict) else base, "the prompt"):
                self.add("system", text)

    def _add_item(self, item: Fields) -> None:
        start = len(self.blocks)
        if item.get("type") not in ("ghost_snapshot", *responses.COMPACTIONS):
            responses.add_item(self, item)
        role = self.blocks[start].role if len(self.blocks) > start else ""
        if role == "user":
            self._reply = None
        elif role == "assistant" and self._reply is None:
            self._reply = start

    def _add_event(self, event: Fields) -> None:
        """The other events repeat the items, or are for the screen."""
        kind = event.get("type")
        if kind == "token_count" and (info := as_object(event.get("info"), "the usage")):
            total = info.get("total_token_usage")
            asked = len(self.blocks) if self._reply is None else self._reply
            repeated = total is not None and total == self._total
            if not repeated and self.record_call(info.get("last_token_usage"), asked):
                self._reply = None
            self._total = total
            self.context_window = as_count(info.get("model_context_window")) or None
        elif kind == "thread_rolled_back":
            turns, stop = as_count(event.get("num_turns")) or 0, len(self.blocks)
            for index in reversed(range(stop)):
                if not turns:
                    break
                if _is_typed(self.blocks[index]):
                    turns, stop = turns - 1, index
            self.rewind(stop)
            self._reply = None
        elif kind == "thread_name_updated":
            self.title = as_text(event.get("thread_name"), "the title")

    def _compact(self, payload: Fields) -> None:
        summary = as_text(payload.get("message"), "the summary")
        self._reply = None
        if payload.get("replacement_history") is None:
            self.edit("summary", self.turns_in_context() - self._newest_typed(), summary)
            return
        kept, encrypted = LogDraft(self.app), False
        for item in as_objects(payload["replacement_history"], "the new history", "an item"):
            encrypted = encrypted or item.get("type") in responses.COMPACTIONS
            responses.add_item(kept, item)
        blocks = kept.blocks
        # The history repeats the summary as its last message, perhaps under a few words more.
        copies = [at for at, block in enumerate(blocks) if summary and summary in block.text]
        if copies:
            del blocks[copies[-1]]
        self.replace_context(
            "encrypted" if encrypted and not summary else "summary", blocks, summary
        )

    def _newest_typed(self) -> set[int]:
        kept, room = set(), _KEPT_BYTES
        for index in sorted(self.context, reverse=True):
            if room > 0 and _is_typed(block := self.blocks[index]):
                kept.add(index)
                room -= len(block.text.encode())
        return kept


def _is_typed(block: Block) -> bool:
    return (block.role, block.kind, block.origin) == ("user", "message", "imported")
