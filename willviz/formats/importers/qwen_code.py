"""A session of Qwen Code: a tree of lines like Claude Code's, which hold Gemini's messages."""

from collections.abc import Iterable

from willviz.core.blocks import Block
from willviz.formats.importers import gemini_cli, gemini_parts
from willviz.formats.importers.draft import BOOKKEEPING, SUBAGENTS, Draft
from willviz.formats.importers.fields import Fields, as_count, as_object, as_objects, as_text
from willviz.formats.importers.linked_lines import LinkedLines
from willviz.formats.importers.log_draft import UNREADABLE, LogDraft
from willviz.formats.importers.results import LOG
from willviz.formats.importers.split_usage import SplitUsage

_APP = "Qwen Code"
_SPOKEN = ("user", "assistant", "tool_result")
_NEVER_SENT = ("realtime_message", "code_mode_tool_result")
_TYPED = (None, "mid_turn_user_message")  # the subtypes of what the user wrote
_GREETING = "This is the Qwen Code"  # how the app opens a history, above any summary


def matches(record: Fields) -> bool:
    message = record.get("message")
    return "parentUuid" in record and (
        "systemPayload" in record
        or record.get("type") == "tool_result"
        or (isinstance(message, dict) and "parts" in message)
    )


def read(records: Iterable[object]) -> LogDraft:
    session = _Session()
    session.read_each(records, session.index)
    if session.has_own_turns:
        session.skip(SUBAGENTS(), len(session.side))
    else:  # a subagent's own file
        session.read_each(session.side, session.lines.add)
    session.lines.replay(session.add_line)
    return session


def read_whole(chat: Fields) -> LogDraft:
    """An older file is Gemini CLI's, with another name for the replies."""
    messages = as_objects(chat["messages"], "messages")
    renamed = [
        each | {"type": "gemini"} if each.get("type") == "qwen" else each for each in messages
    ]
    draft = gemini_cli.read_whole(chat | {"messages": renamed})
    draft.app, draft.format = _APP, LOG(app=_APP)
    return draft


class _Session(LogDraft):
    def __init__(self) -> None:
        super().__init__(_APP)
        self.lines = LinkedLines(self, "uuid", "parentUuid")
        self.side: list[Fields] = []
        self.has_own_turns = False
        self._reply: tuple[object, int] = (None, 0)  # its line's id, and its first block

    def index(self, line: Fields) -> None:
        line.pop("toolCallResult", None)  # a second copy, for the screen
        if line.get("subtype") == "custom_title":
            self.title = as_text(_payload(line).get("customTitle"), "customTitle")
        if line.get("isSidechain"):
            self.side.append(line)
        else:
            self.lines.add(line)
            self.has_own_turns = self.has_own_turns or line.get("type") in _SPOKEN

    def add_line(self, line: Fields) -> None:
        kind, subtype = line.get("type"), line.get("subtype")
        if subtype == "chat_compression":
            self._replace_history(_payload(line).get("compressedHistory"))
        elif subtype == "agent_bootstrap":
            for message in as_objects(_payload(line).get("history"), "history"):
                gemini_parts.add_message(self, message)
        elif kind == "system" or subtype in _NEVER_SENT:
            self.skip(BOOKKEEPING())
        elif kind not in _SPOKEN:
            self.skip_unknown_record(kind, line)
        elif "parts" not in (message := as_object(line.get("message"), "message")):
            self._record(line)
            self.skip_unread(UNREADABLE(), line)
        elif kind == "assistant":
            self._record(line)
            gemini_parts.add_parts(self, "assistant", message["parts"])
        else:
            gemini_parts.add_parts(self, "user", message["parts"], subtype not in _TYPED)

    def _record(self, line: Fields) -> None:
        if not line.get("uuid") or line["uuid"] != self._reply[0]:
            self._reply = line.get("uuid"), len(self.blocks)
        elif line.get("usageMetadata") and self.calls and self.calls[-1].asked == self._reply[1]:
            self.calls.pop()  # a reply in several lines has the usage of its last
        get = as_object(line.get("usageMetadata"), "usageMetadata").get
        counts = get("promptTokenCount"), get("cachedContentTokenCount"), 0
        usage = SplitUsage.of(*counts, get("candidatesTokenCount"))
        self.record_call(usage.spelt(overlaps=True), self._reply[1])
        self.context_window = as_count(line.get("contextWindowSize")) or self.context_window

    def _replace_history(self, history: object) -> None:
        """A summary opens the new history. Without one, old results were cleared."""
        if history is None:  # the compression failed
            self.skip(BOOKKEEPING())
            return
        new = Draft("")
        for message in as_objects(history, "history"):
            gemini_parts.add_message(new, message)
        held = {self.blocks[index].text for index in self.context}
        first = next(filter(_could_be_summary, new.blocks), None)
        summary = first if first and first.text not in held else None
        # What else is new in the user's name is the app's: files that it read again, reminders.
        blocks = [
            Block("user", block.text, "imported", "attachment")
            if block.role == "user" and block.text not in held
            else block
            for block in new.blocks
            if block is not summary
        ]
        if summary:
            self.replace_context("summary", blocks, summary.text)
        else:
            self.replace_context("dropped", blocks)


def _could_be_summary(block: Block) -> bool:
    return (block.role, block.kind) == ("user", "message") and not block.text.startswith(_GREETING)


def _payload(line: Fields) -> Fields:
    return as_object(line.get("systemPayload"), "systemPayload")
