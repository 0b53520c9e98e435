"""Cline's ui_messages.json: what it showed, with each request's new text, size and cut."""

from collections import defaultdict
from collections.abc import Iterable

from willviz.core import caveats
from willviz.core.errors import Refusal
from willviz.core.language import sentences, tr
from willviz.formats.importers import limits
from willviz.formats.importers.cline import ClineTask
from willviz.formats.importers.cline_text import add_request, summary_in
from willviz.formats.importers.draft import BOOKKEEPING, ERRORS
from willviz.formats.importers.fields import Fields, as_count, as_object, as_text, parsed
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.split_usage import COUNTED_TWICE, SplitUsage, overlap

_REQUEST = "api_req_started"
_SAID = ("text", "completion_result", "plan_completion_result", "followup", "plan_mode_respond")
_TOOLS = {
    **{name: name for name in ("tool", "condense", "new_task", "use_subagents", "browser_action")},
    "command": "execute_command",
    "use_mcp_server": "use_mcp_tool",
    "browser_action_launch": "browser_action",
    "task_progress": "task_progress",
    "load_mcp_documentation": "load_mcp_documentation",
}
_REPLY = {"reasoning", *_SAID, *_TOOLS}
_TYPED = ("task", "user_feedback")
_OUTPUTS = ("command_output", "mcp_server_response", "browser_action_result")
_ERRORS = ("error", "api_req_failed", "diff_error", "error_retry")
# The same file of Roo Code or Kilo Code counts its tokens otherwise, and has no request's text.
_OF_FORKS = ("checkpoint_saved", "condense_context", "sliding_window_truncation")
_MARKER = "HAS_CHANGES"  # tells the screen to show a button under a result


def matches(record: Fields) -> bool:
    return record.get("type") in ("say", "ask") and record["type"] in record and "ts" in record


def read(records: Iterable[object]) -> LogDraft:
    screen = _Screen()
    screen.read_each(records, screen.index)
    if any(_kind(row) in _OF_FORKS or "apiProtocol" in row["request"] for row in screen.rows):
        raise Refusal(
            tr(
                "it is what Roo Code or Kilo Code showed on screen, which lacks the requests."
                " Open the api_conversation_history.json beside it"
            )
        )
    screen.note_overlaps()
    screen.read_each(screen.rows, screen.add_row)
    screen.add_waiting()
    return screen


class _Screen(ClineTask):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Fields] = []
        self._request: Fields | None = None  # the newest, until its reply begins
        self._overlapping: set[str] = set()  # providers
        self._waiting: list[Fields] = []  # rows that the next request's text may repeat
        self._condensed = ""  # the summary that the last reply offered

    def index(self, row: Fields) -> None:
        is_request = _kind(row) == _REQUEST
        row["request"] = as_object(parsed(row.get("text") or None), "text") if is_request else {}
        if is_request:
            self._request = row
        elif self._request and _kind(row) in _REPLY:
            # Cline cuts the history after it has written the request's row.
            self._request["conversationHistoryDeletedRange"] = row.get(
                "conversationHistoryDeletedRange"
            )
            self._request = None
        self.rows.append(row)
        limits.check(len(self.rows), limits.LOG_LINES, "lines")

    def note_overlaps(self) -> None:
        usages = defaultdict(list)
        for row in self.rows:
            usages[_provider(row)].append(_usage(row["request"]))
        self._overlapping = {name for name, listed in usages.items() if overlap(listed)}
        self.assumption = tr(
            "Its tool calls are as Cline showed them, not as the model wrote them."
        )
        if self._overlapping:
            self.assumption = sentences(self.assumption, COUNTED_TWICE())

    def add_row(self, row: Fields) -> None:
        kind, text = _kind(row), as_text(row.get("text"), "text")
        if kind == _REQUEST:
            self._add_request(row)
        elif text and (kind in (*_TYPED, *_OUTPUTS) or row is self.rows[0]):
            self._waiting.append(row)
        elif kind == "reasoning":
            self.reasoning(text)
        elif kind in _SAID and text:
            self.add("assistant", _words(text) if "ask" in row else text.removesuffix(_MARKER))
        elif kind in _TOOLS:
            self._add_call(kind, text)
        elif kind == "compaction" and '"completed"' in text:
            self.doubt(caveats.COMPACTED.format(app=self.app))
        else:
            self.skip(ERRORS() if kind in _ERRORS else BOOKKEEPING())

    def add_waiting(self) -> None:
        for row in self._waiting:
            text = as_text(row.get("text"), "text")
            if _kind(row) in _OUTPUTS:
                self.result(text)
            else:
                self.add("user", text)
        self._waiting.clear()

    def _add_request(self, row: Fields) -> None:
        text = as_text(row["request"].get("request"), "request").removesuffix("\n\nLoading...")
        last = row.get("conversationHistoryIndex")
        number = last + 1 if type(last) is int else 2 * (len(self.starts) // 2)
        if number in self.starts:  # it failed, and this one takes its place
            self.rewind(min(self.starts[number], len(self.blocks)))
            self.starts = {key: start for key, start in self.starts.items() if key < number}
        self.starts[number] = len(self.blocks)
        cut = row.get("conversationHistoryDeletedRange")
        end = as_count(cut[1]) if isinstance(cut, list) and len(cut) == 2 else None
        if summary := summary_in(text):
            self.cut(number, summary)
        elif end is not None and end + 1 in self.starts:
            self.cut(number if self._condensed and end > self.cut_to else end + 1, self._condensed)
        self._condensed = ""
        if text:
            self.skip(BOOKKEEPING(), len(self._waiting))
            self._waiting.clear()
            add_request(self, text)
        self.add_waiting()
        self.starts[number + 1] = len(self.blocks)
        usage = _usage(row["request"]).spelt(_provider(row) in self._overlapping)
        self.record_call(usage, len(self.blocks))

    def _add_call(self, kind: str, text: str) -> None:
        shown = parsed(text)
        if kind == "tool" and isinstance(shown, dict):
            name = shown.pop("tool", kind)
            shown.pop("operationIsLocatedInWorkspace", None)
            if name not in ("editedExistingFile", "newFileCreated", "summarizeTask"):
                shown.pop("content", None)  # the result, which the next request holds
            self.call(name, shown)
            return
        self._condensed = text if kind == "condense" else self._condensed
        self.call(
            _TOOLS[kind], shown if isinstance(shown, dict) else {kind: text.removesuffix("REQ_APP")}
        )


def _kind(row: Fields) -> str:
    return str(row.get("say") or row.get("ask"))


def _provider(row: Fields) -> str:
    return str(info.get("providerId")) if isinstance(info := row.get("modelInfo"), dict) else ""


def _usage(request: Fields) -> SplitUsage:
    return SplitUsage.of(*map(request.get, ("tokensIn", "cacheReads", "cacheWrites", "tokensOut")))


def _words(text: str) -> str:
    """A question or a plan is stored as JSON, with the answers that it offers."""
    if not isinstance(asked := parsed(text), dict):
        return text
    options = asked["options"] if isinstance(asked.get("options"), list) else []
    words = [asked.get("question") or asked.get("response"), *options]
    return "\n".join(as_text(each, "question") for each in words)
