"""A rollout file of Codex CLI: Responses items, with events between them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from willviz.core import caveats
from willviz.core.blocks import Block
from willviz.formats.importers import responses
from willviz.formats.importers.draft import BOOKKEEPING
from willviz.formats.importers.fields import Fields, as_count, as_object, as_objects, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.usage import recorded_call

_RECORDS = (
    *("session_meta", "response_item", "event_msg", "turn_context", "compacted"),
    *("token_usage_record", "inter_agent_communication", "inter_agent_communication_metadata"),
    *("world_state", "retained_context", "security_risk_score"),
)
_ENCRYPTED = (*responses.COMPACTIONS, "context_compaction")
_KEPT_BYTES = 80_000  # of the user's newest messages: Codex's 20,000 tokens, at its 4 bytes each
_BYTES_PER_TOKEN = 4
_RESULT_TOKENS = 10_000  # of a tool's result, for its usual models
_RESULT_MARGIN = 1.2  # which Codex adds to that limit
# Codex wraps what it sends in the user's name in one tag, apart from a few older warnings.
_INJECTED = re.compile(
    r"\s*(?:<(skill|[a-z]+(?:_[a-z]+)+)(?: [^<>]*)?>.*</\1>\s*\Z"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec"
    r"|Your account was flagged))",
    re.DOTALL,
)
_OWN_TAG = re.compile(
    r"skill|user_shell_command|hook_prompt|recommended_plugins|external_\w+|\w*_notification"
    r"|\w+_(?:context|instructions|reminder)"
)


def matches(record: Fields) -> bool:
    return record.get("type") in _RECORDS and "payload" in record


def read(records: Iterable[object]) -> LogDraft:
    rollout = _Rollout()
    rollout.read_each(records, rollout.add_record)
    return rollout


class _Rollout(LogDraft):
    def __init__(self) -> None:
        super().__init__("Codex CLI")
        self.longest_result = round(_RESULT_TOKENS * _BYTES_PER_TOKEN * _RESULT_MARGIN)
        self._reply: int | None = None  # the first block of a reply whose usage is yet to come
        self._total: object = None
        self._turns: list[int] = []  # the first block of each, as a rollback counts them
        self._unpaired = ""  # the kind of record that gave the last call, until the other does
        self._responses: set[str] = set()  # the ids of those with a usage
        self._compaction = ""  # the id of the response that wrote the last summary

    def add_record(self, record: Fields) -> None:
        kind = record.get("type")
        if kind not in _RECORDS:
            self.skip_unknown_record(kind, record)
            return
        payload = as_object(record.get("payload"), "payload")
        if kind == "response_item":
            self._add_item(payload)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "token_usage_record":
            self._add_usage_record(payload)
        elif kind == "compacted":
            self._compact(payload)
        elif kind == "inter_agent_communication":
            self._add_item(payload | {"type": "agent_message"})
        elif kind == "session_meta" and not self.blocks:  # a fork repeats its parent's
            self.starts_late = self.starts_late or bool(payload.get("history_base"))
            base = payload.get("base_instructions")
            if text := as_text(
                base.get("text") if isinstance(base, dict) else base, "base_instructions"
            ):
                self.add("system", text)
        else:
            self._note_limit(payload.get("truncation_policy"))
            self.skip(BOOKKEEPING())

    def _note_limit(self, policy: object) -> None:
        if isinstance(policy, dict) and (limit := as_count(policy.get("limit"))):
            unit = _BYTES_PER_TOKEN if policy.get("mode") == "tokens" else 1
            self.longest_result = as_count(round(limit * unit * _RESULT_MARGIN))

    def _add_item(self, item: Fields) -> None:
        start = len(self.blocks)
        if item.get("type") in ("ghost_snapshot", *_ENCRYPTED):
            self.skip(BOOKKEEPING())
            return
        _add_item(self, item)
        role = self.blocks[start].role if len(self.blocks) > start else ""
        if role == "user":
            self._reply = None
            if item.get("type") == "agent_message" or any(map(_is_typed, self.blocks[start:])):
                self._turns.append(start)
        elif role == "assistant" and self._reply is None:
            self._reply = start

    def _add_event(self, event: Fields) -> None:
        """The other events repeat the items, or are for the screen."""
        kind = event.get("type")
        if kind == "token_count" and (info := as_object(event.get("info"), "info")):
            total = info.get("total_token_usage")
            if total is None or total != self._total:
                self._add_usage("event", info.get("last_token_usage"))
            self._total = total
            window = as_count(info.get("model_context_window")) or 0
            self.context_window = max(window, self.context_window or 0) or None
        elif kind == "thread_rolled_back":
            self._roll_back(as_count(event.get("num_turns")) or 0)
        elif kind == "thread_name_updated":
            self.title = as_text(event.get("thread_name"), "thread_name")
        else:
            self.skip(BOOKKEEPING())

    def _add_usage_record(self, record: Fields) -> None:
        """Only this kind of record has the call that wrote a summary."""
        response = as_text(record.get("response_id"), "response_id")
        if response in self._responses:
            self.skip(BOOKKEEPING())
            return
        self._responses.update(filter(None, [response]))
        last = self.edits[-1] if self.edits and response and response == self._compaction else None
        if last and last.before_call == len(self.calls):  # it was written after its summary
            self.record_call(record.get("usage"), last.at)
            self.edits[-1] = last._replace(before_call=len(self.calls))
        else:
            self._add_usage("record", record.get("usage"))

    def _add_usage(self, source: str, usage: object) -> None:
        """An event and a record can give the same call, in either order."""
        asked = len(self.blocks) if self._reply is None else self._reply
        if (call := recorded_call(usage, asked)) is None:
            return
        is_paired = self._unpaired not in ("", source) and self._reply is None
        if is_paired and self.calls and self.calls[-1].prompt_tokens == call.prompt_tokens:
            self._unpaired = ""
        else:
            self.calls.append(call)
            self._reply, self._unpaired = None, source

    def _roll_back(self, turns: int) -> None:
        """What Codex put just before a turn goes with it, unless that turn is the first."""
        if not (turns and self._turns):
            return
        stop = self._turns[-min(turns, len(self._turns))]
        del self._turns[-turns:]
        least = max(
            self._turns[-1] + 1 if self._turns else stop, *(e.at for e in self.edits[-1:]), 0
        )
        while stop > least and self.blocks[stop - 1].kind == "attachment":
            stop -= 1
        self.rewind(stop)
        self._reply = None

    def _compact(self, payload: Fields) -> None:
        summary = as_text(payload.get("message"), "message")
        self._compaction = as_text(payload.get("compaction_response_id"), "compaction_response_id")
        self._reply = None
        if payload.get("replacement_history") is None:
            self.edit("summary", self.turns_in_context() - self._newest_typed(), summary)
            return
        kept, encrypted = LogDraft(self.app), False
        for item in as_objects(payload["replacement_history"], "replacement_history"):
            encrypted = encrypted or item.get("type") in _ENCRYPTED
            _add_item(kept, item)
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


def _add_item(draft: LogDraft, item: Fields) -> None:
    """What Codex or another agent wrote is an attachment, so that it isn't the user's own."""
    start = len(draft.blocks)
    if item.get("type") != "agent_message":
        responses.add_item(draft, item)
        author = ""
    else:
        responses.add_item(draft, item | {"type": "message", "role": "user"})
        author = as_text(item.get("author"), "author") or caveats.OTHER_AGENT
    for index, block in enumerate(draft.blocks[start:], start):
        if _is_typed(block) and (name := author or _injected(block.text)):
            draft.blocks[index] = replace(block, kind="attachment", name=name)


def _injected(text: str) -> str:
    """The name of the text that Codex added, or nothing for the user's own."""
    if not (found := _INJECTED.match(text)):
        return ""
    if not found[1]:
        return "warning"
    return found[1] if _OWN_TAG.fullmatch(found[1]) else ""


def _is_typed(block: Block) -> bool:
    return (block.role, block.kind, block.origin) == ("user", "message", "imported")
