"""A session that OpenCode exported. Version 1 has messages of parts, and version 2 typed ones."""

import base64
from collections.abc import Iterable
from contextlib import suppress

from willviz.core import caveats
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import BOOKKEEPING, ERRORS, OTHER_BRANCHES
from willviz.formats.importers.fields import (
    Fields,
    as_count,
    as_list,
    as_object,
    as_objects,
    as_text,
    as_time,
)
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import result_text
from willviz.formats.importers.split_usage import COUNTED_TWICE, SplitUsage, overlap

_SILENT_PARTS = ("step-start", "snapshot", "patch", "agent", "retry", "compaction")
_SILENT_MESSAGES = ("agent-switched", "model-switched", "location-switched", "idle")
_AS_TEXT = ("text/plain", "application/x-directory")  # such files are sent as text


def matches(record: Fields) -> bool:
    """Whether it is one of the bare messages that OpenCode's server lists."""
    return isinstance(info := record.get("info"), dict) and "role" in info and "parts" in record


def is_export(chat: Fields) -> bool:
    info, messages = chat.get("info"), chat.get("messages")
    if not isinstance(messages, list):
        return False
    is_named = isinstance(info, dict) and str(info.get("id")).startswith("ses_")
    return is_named or any(isinstance(each, dict) and matches(each) for each in messages[:1])


def refuse_stored_piece(fields: Fields) -> None:
    if str(fields.get("id")).startswith(("ses_", "msg_", "prt_")) and (
        not fields.keys().isdisjoint(("sessionid", "projectid", "time"))
    ):
        raise Refusal(
            tr(
                "it is one piece of a session in OpenCode's storage."
                " Save the whole session with `opencode export`"
            )
        )


def read(records: Iterable[object]) -> LogDraft:
    return read_export({"messages": list(records)})


def read_export(chat: Fields) -> LogDraft:
    info, messages = as_object(chat.get("info"), "info"), as_list(chat["messages"], "messages")
    session = _Session()
    session.title = as_text(info.get("title"), "title")
    infos = [_info(message) for message in messages]
    undone = as_object(info.get("revert"), "revert").get("messageID")
    stop = next((n for n, each in enumerate(infos) if undone and each.get("id") == undone), None)
    session.note_overlaps(infos)
    session.read_each(messages[:stop], session.add_message)
    session.skip(OTHER_BRANCHES(), len(messages) - len(messages[:stop]))
    session.clear_results(float("inf"))
    return session


class _Session(LogDraft):
    def __init__(self) -> None:
        super().__init__("OpenCode")
        self._starts: dict[str, int] = {}  # each message's first block
        self._tail: object = None  # the first message that the coming compaction keeps
        self._pruned: list[tuple[float, int]] = []  # when a result was cleared, and its block
        self._overlapping: set[str] = set()  # providers

    def note_overlaps(self, infos: list[Fields]) -> None:
        """Before it recorded a total, OpenCode passed on each provider's own idea of the input."""
        usages: dict[str, list[SplitUsage]] = {}
        for info in infos:
            if isinstance(tokens := info.get("tokens"), dict) and "total" not in tokens:
                usages.setdefault(str(info.get("providerID")), []).append(_usage(tokens))
        self._overlapping = {name for name, listed in usages.items() if overlap(listed)}
        self.assumption = COUNTED_TWICE() if self._overlapping else ""

    def clear_results(self, now: float) -> None:
        if due := [index for time, index in self._pruned if time <= now]:
            self._pruned = [(time, index) for time, index in self._pruned if time > now]
            self.edit("cleared", due)

    def add_message(self, message: Fields) -> None:
        info = _info(message)
        kind = info.get("role") or info.get("type")
        self._starts[str(info.get("id"))] = len(self.blocks)
        if kind == "assistant":
            self.clear_results(as_time(as_object(info.get("time"), "time").get("created")) or 0)
            parts = message.get("parts", message.get("content"))
            self._add_reply(info, list(as_objects(parts, "parts")))
        elif kind == "user" and "parts" in message:
            for part in as_objects(message["parts"], "parts"):
                self._add_input(part)
        else:
            self._add_typed(kind, message)

    def _add_input(self, part: Fields) -> None:
        kind, start = as_text(part.get("type"), "type"), len(self.blocks)
        if kind == "compaction":
            self._tail = part.get("tail_start_id")
        if kind == "text" and part.get("synthetic"):
            self.attach(part.get("text"), "")
        elif kind == "text":
            self.add("user", as_text(part.get("text"), "text"))
        elif kind == "file" and part.get("mime") not in _AS_TEXT:
            self.add("user", "[image]" if str(part.get("mime")).startswith("image") else "[file]")
        elif kind in (*_SILENT_PARTS, "file", "subtask"):  # a later part holds their text
            self.skip(BOOKKEEPING())
        else:
            self.skip_unknown(kind, part)
        if part.get("ignored"):
            self.edit("hidden", range(start, len(self.blocks)))

    def _add_typed(self, kind: object, message: Fields) -> None:
        if kind == "user":
            for skill in as_objects(message.get("skills"), "skills"):
                self.attach(skill.get("text"), skill.get("name"))
            self.add("user", as_text(message.get("text"), "text"))
            for file in as_objects(message.get("files"), "files"):
                self.attach(_file_text(file), file.get("name"))
        elif kind in ("synthetic", "skill"):
            self.attach(message.get("text"), message.get("name"))
        elif kind == "system":
            self.add("system", as_text(message.get("text"), "text"))
        elif kind == "shell":
            output = message.get("output")
            words = (
                message.get("command"),
                output.get("output") if isinstance(output, dict) else output,
            )
            self.attach(
                "\n".join(as_text(each, "command") for each in words), caveats.SHELL_COMMAND
            )
        elif kind == "compaction" and message.get("status", "completed") == "completed":
            words = message.get("summary"), message.get("recent")
            summary = "\n\n".join(filter(None, (as_text(each, "summary") for each in words)))
            self.edit("summary" if summary else "encrypted", self.context, summary)
        elif kind in (*_SILENT_MESSAGES, "compaction"):
            self.skip(BOOKKEEPING())
        else:
            self.skip_unknown_record(kind, message)

    def _add_reply(self, info: Fields, parts: list[Fields]) -> None:
        start, error = len(self.blocks), as_object(info.get("error"), "error")
        overlaps = str(info.get("providerID")) in self._overlapping
        if info.get("summary") is True and not error:
            self.record_call(_usage(info.get("tokens")).spelt(overlaps), start)
            self._compact(parts)
            return
        steps: list[list[Fields]] = [[]]
        for part in parts:
            steps[-1].append(part)
            if part.get("type") == "step-finish":
                steps.append([])
        for step in steps:  # each is a call
            finished = (part.get("tokens") for part in step if part.get("type") == "step-finish")
            tokens = next(finished, info.get("tokens") if len(steps) == 1 else None)
            self.record_call(_usage(tokens).spelt(overlaps), len(self.blocks))
            self._add_step(step)
        self.skip(ERRORS(), bool(error))
        # Version 1 sends a failed reply again only if the user stopped it.
        if "role" in info and error and error.get("name") != "MessageAbortedError":
            self.edit("hidden", range(start, len(self.blocks)))

    def _add_step(self, parts: list[Fields]) -> None:
        tools = []
        for part in parts:
            kind = as_text(part.get("type"), "type")
            if kind == "reasoning":
                self.reasoning(as_text(part.get("text"), "text"))
            elif kind == "text":
                if text := as_text(part.get("text"), "text"):
                    self.add("assistant", text)
            elif kind == "tool":
                state, call = (
                    as_object(part.get("state"), "state"),
                    part.get("callID", part.get("id")),
                )
                self.call(part.get("tool") or part.get("name"), state.get("input"), call)
                tools.append((call, state))
            elif kind in _SILENT_PARTS:
                self.skip(BOOKKEEPING())
            elif kind != "step-finish":
                self.skip_unknown(kind, part)
        for call, state in tools:
            if state.get("status") in ("completed", "error"):
                if time := as_time(as_object(state.get("time"), "time").get("compacted")):
                    self._pruned.append((time, len(self.blocks)))
                output = state.get("output") or state.get("error") or state.get("content")
                self.result(result_text(output), "", call)

    def _compact(self, parts: list[Fields]) -> None:
        texts = (as_text(p.get("text"), "text") for p in parts if p.get("type") == "text")
        first = (
            self._starts.get(str(self._tail), len(self.blocks)) if self._tail else len(self.blocks)
        )
        older = [i for i in self.context if i < first or self.blocks[i].origin == "summary"]
        self.edit("summary", older, "\n".join(texts))
        self.skip(
            BOOKKEEPING(), sum(part.get("type") not in ("text", "step-finish") for part in parts)
        )
        self._tail = None


def _info(message: object) -> Fields:
    info = message.get("info", message) if isinstance(message, dict) else None
    return info if isinstance(info, dict) else {}


def _usage(value: object) -> SplitUsage:
    tokens = value if isinstance(value, dict) else {}
    cache = tokens["cache"] if isinstance(tokens.get("cache"), dict) else {}
    counts = tokens.get("input"), cache.get("read"), cache.get("write"), tokens.get("output")
    usage = SplitUsage.of(*counts)
    # Some versions leave the reasoning out of the output, but not out of the total.
    rest = (as_count(tokens.get("total")) or 0) - usage.fresh - usage.read - usage.written
    return usage._replace(output=max(usage.output, rest))


def _file_text(file: Fields) -> str:
    if file.get("mime") in _AS_TEXT:
        with suppress(ValueError):
            return base64.b64decode(as_text(file.get("data"), "data")).decode()
    return ""
