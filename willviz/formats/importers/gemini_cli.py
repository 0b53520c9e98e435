"""A session of Gemini CLI: messages, and records that overwrite, rewind or replace them."""

from collections.abc import Iterable

from willviz.core.blocks import Role
from willviz.core.language import tr
from willviz.formats.importers import gemini_parts, limits
from willviz.formats.importers.draft import NOTICES, OTHER_BRANCHES
from willviz.formats.importers.fields import Fields, as_list, as_object, as_objects, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_user_text

_ROLES: dict[str, Role] = {"user": "user", "gemini": "assistant"}
_SNAPSHOT = "<state_snapshot>"  # the only sign of a compaction


def matches(record: Fields) -> bool:
    is_header = "sessionId" in record and "projectHash" in record and "messages" not in record
    return is_header or record.get("type") == "gemini" or "$set" in record


def read(records: Iterable[object]) -> LogDraft:
    session = _Session()
    session.read_each(records, session.add_record)
    session.read_each(session.events, session.replay)
    return session


def read_whole(chat: Fields) -> LogDraft:
    """An older file, which is one object."""
    return read(
        [{"$set": {"summary": chat.get("summary")}}, *as_list(chat["messages"], "messages")]
    )


class _Session(LogDraft):
    """A later record can change any message, so none is read until all are known."""

    def __init__(self) -> None:
        super().__init__("Gemini CLI")
        self.events: list[Fields] = []  # {"id"}, {"history"} or {"results"}, in order
        self._messages: dict[str, Fields] = {}
        self._history: dict[str, None] = {}  # the ids in the context, in order

    def add_record(self, record: Fields) -> None:
        if "$rewindTo" in record:
            self._rewind(as_text(record["$rewindTo"], "$rewindTo"))
        elif "$set" in record:
            fields = as_object(record["$set"], "$set")
            self.title = as_text(fields.get("summary"), "summary") or self.title
            if fields.get("messages") is not None:
                self._replace(_objects(fields, "messages"))
        elif "$patch" in record:
            self._patch(as_object(record["$patch"], "$patch"))
        elif "projectHash" not in record:
            self._add_message(record)
        limits.check(len(self.events), limits.LOG_LINES, "lines")

    def _add_message(self, message: Fields) -> None:
        kind = as_text(message.get("type"), "type")
        if kind in _ROLES:
            key = message["id"] = _id(message) or f"event {len(self.events)}"
            if key not in self._messages:
                self.events.append({"id": key})
                self._history[key] = None
            self._messages[key] = message
        elif kind in ("info", "error", "warning"):
            self.skip(NOTICES())
        else:
            self.skip_unknown_record(kind, message)

    def _rewind(self, key: str) -> None:
        if key not in self._history:
            self.skip(tr("links to messages that are not in the file"))
        while key in self._history:
            self._messages.pop(self._history.popitem()[0], None)
            self.skip(OTHER_BRANCHES())

    def _replace(self, listed: list[Fields]) -> None:
        messages = [message for message in listed if str(message.get("type")) in _ROLES]
        keys = dict.fromkeys(map(_id, messages))
        if keys.keys() >= self._history.keys():  # the history only grew
            for message in messages:
                if _id(message) not in self._messages:
                    self._add_message(message)
        else:
            self._drop_copies(set(keys))
        for message in messages:
            self._messages.setdefault(_id(message), message)
        self._history = keys
        self.events.append({"history": messages})

    def _drop_copies(self, kept: set[str]) -> None:
        """To change its history, the app first writes all of the new one, under new ids.

        Those messages have no usage, and are read with that history, not as further turns.
        """
        start = len(self.events)
        while start and (key := self.events[start - 1].get("id")) in kept:
            message = self._messages.get(key, {})
            if message.get("tokens") or message.get("thoughts"):
                break
            start -= 1
        del self.events[start:]

    def _patch(self, patch: Fields) -> None:
        if removed := {str(key) for key in as_list(patch.get("removeIds"), "removeIds")}:
            self._drop_copies(self._history.keys() - removed)
            self._history = {key: None for key in self._history if key not in removed}
            kept = (self._messages.get(key) for key in self._history)
            self.events.append({"history": list(filter(None, kept))})
        for update in _objects(patch, "updates"):
            self.events.append({"results": _results(update)})

    def replay(self, event: Fields) -> None:
        if message := self._messages.get(event.get("id", "no id")):
            if message["type"] == "gemini":
                self.record_call(message.get("tokens"), len(self.blocks))
            _add_blocks(self, message)
        elif "history" in event:
            self._replay_history([m for m in event["history"] if _id(m) in self._messages])
        for call in event.get("results", ()):
            old, text = self.results.get(_id(call)), _result(call)
            if old is not None and self.blocks[old].text != text:
                self.edit("cleared", [old])
                self.result(text, "", _id(call))

    def _replay_history(self, messages: list[Fields]) -> None:
        new = LogDraft("")
        for message in messages:
            _add_blocks(new, message)
        held = {self.blocks[index].text for index in self.context}
        fresh = (block for block in new.blocks if block.role == "user" and block.text not in held)
        summary = next((block for block in fresh if _SNAPSHOT in block.text), None)
        # The app keeps thoughts for the screen, and doesn't always write them again.
        blocks = [b for b in new.blocks if b is not summary and b.kind != "reasoning"]
        if summary:
            self.replace_context("summary", blocks, summary.text)
        else:
            thoughts = (b for i in self.context if (b := self.blocks[i]).kind == "reasoning")
            self.replace_context("dropped", [*blocks, *thoughts])


def _add_blocks(draft: LogDraft, message: Fields) -> None:
    role, calls = _ROLES[message["type"]], _objects(message, "toolCalls")
    for thought in _objects(message, "thoughts"):
        words = (as_text(thought.get(key), key) for key in ("subject", "description"))
        draft.reasoning("\n".join(filter(None, words)))
    for part in gemini_parts.listed(message.get("content")):
        if text := as_text(part.get("text"), "text"):
            if part.get("thought"):
                draft.reasoning(text)
            elif role == "user":
                add_user_text(draft, text)
            else:
                draft.add(role, text)
        elif (call := as_object(part.get("functionCall"), "functionCall")) and not calls:
            draft.call(call.get("name"), call.get("args"), call.get("id"))
        elif answer := as_object(part.get("functionResponse"), "functionResponse"):
            if _id(answer) not in draft.results:  # the call's own record may hold it too
                draft.result(gemini_parts.output(answer), answer.get("name"), _id(answer))
        elif "inlineData" in part or "fileData" in part:
            draft.add(role, "[file]")
    for call in calls:
        draft.call(call.get("name"), call.get("args"), call.get("id"))
    for call in calls:
        if call.get("result") is not None:
            draft.result(_result(call), call.get("name"), call.get("id"))


def _results(update: Fields) -> list[Fields]:
    """The tool results of a changed message, whether in its calls or in its own parts."""
    answers = (part.get("functionResponse") for part in gemini_parts.listed(update.get("content")))
    own = (
        {"id": answer.get("id"), "result": {"functionResponse": answer}}
        for answer in answers
        if isinstance(answer, dict)
    )
    return [*_objects(update, "toolCalls"), *own]


def _result(call: Fields) -> str:
    texts = []
    for part in gemini_parts.listed(call.get("result")):
        answer = as_object(part.get("functionResponse"), "functionResponse")
        if not answer:
            texts.append(as_text(part.get("text"), "text") or "[file]")
        elif _id(answer) in ("", _id(call)):  # a patch lists parallel calls' results too
            texts.append(gemini_parts.output(answer))
    return "\n".join(texts)


def _objects(fields: Fields, key: str) -> list[Fields]:
    return list(as_objects(fields.get(key) or None, key))


def _id(fields: Fields) -> str:
    return as_text(fields.get("id"), "id")
