"""A session of iFlow CLI. Its lines look like Claude Code's, but their links mean no branches."""

import re
from collections.abc import Iterable

from willviz.formats.importers import gemini_parts
from willviz.formats.importers.draft import SUBAGENTS
from willviz.formats.importers.fields import Fields, as_object, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, add_user_text, result_text

_SESSION = re.compile(r"session-[0-9a-f]{8}-")


def matches(record: Fields) -> bool:
    session = str(record.get("sessionId"))
    is_named = session.startswith("session-") and record.get("version") == "1.0.0"
    return "parentUuid" in record and (is_named or bool(_SESSION.match(session)))


def read(records: Iterable[object]) -> LogDraft:
    session = _Session()
    session.read_each(records, session.add_line)
    return session


class _Session(LogDraft):
    def __init__(self) -> None:
        super().__init__("iFlow CLI")
        self._called: set[str] = set()  # a reply's lines repeat its tool calls
        self._asked = 0

    def add_line(self, line: Fields) -> None:
        kind = line.get("type")
        if kind not in ("user", "assistant"):
            self.skip_unknown_record(kind, line)
            return
        message = as_object(line.get("message"), "message")
        if line.get("isSidechain"):
            self.skip(SUBAGENTS())
        elif line.get("isCompactSummary"):
            self.add_summary(result_text(message.get("content")))
        elif kind == "user":
            for part in gemini_parts.listed(message.get("content")):
                self._add_input(part, bool(line.get("isMeta")))
        else:
            self._add_reply(message)
            return
        self._asked = len(self.blocks)

    def _add_reply(self, message: Fields) -> None:
        if not self.calls or self.calls[-1].asked != self._asked:
            self.record_call(message.get("usage"), self._asked)
        for part in gemini_parts.listed(message.get("content")):
            call = as_text(part.get("id"), "id") if part.get("type") == "tool_use" else ""
            if not call or call not in self._called:
                self._called.add(call)
                add_content(self, "assistant", [part])

    def _add_input(self, part: Fields, by_app: bool) -> None:
        content = part.get("content")
        if isinstance(content, dict) and "responseParts" in content:
            gemini_parts.add_parts(self, "user", content["responseParts"], by_app=True)
        elif text := as_text(part.get("text"), "text"):
            add_user_text(self, text, by_app)
        else:
            add_content(self, "user", [part])
