"""Cline's messages: api_conversation_history.json, or the <session>.messages.json of its CLI."""

from collections import defaultdict

from willviz.core.language import Later, sentences
from willviz.formats.importers import gemini_parts
from willviz.formats.importers.cline_text import add_request, summary_in
from willviz.formats.importers.fields import Fields, as_object, as_role, as_text
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.parts import add_content, result_text
from willviz.formats.importers.split_usage import COUNTED_TWICE, SplitUsage, overlap

_OF_FORKS = {"issummary", "condenseparent", "truncationparent"}  # Roo Code and Kilo Code
_SEE_SCREEN = Later(
    "What Cline cut from each call is recorded only in the ui_messages.json beside it."
)


class ClineTask(LogDraft):
    """Cline cuts its history by the numbers of the messages, and always keeps the first two."""

    def __init__(self) -> None:
        super().__init__("Cline")
        self.starts: dict[int, int] = {}  # each message's first block
        self.cut_to = 0  # the last message that was cut

    def cut(self, kept: int, summary: str = "") -> None:
        """A notice takes the place of the first reply's text, and a summary of the task's too."""
        if kept - 1 <= self.cut_to:
            return
        self.cut_to, stop = kept - 1, self.starts[kept]
        reply, rest = (min(self.starts.get(number, stop), stop) for number in (1, 2))
        said = [index for index in range(rest) if self.blocks[index].kind == "message"]
        replaced = [index for index in said if index >= reply][:1]
        if summary:
            replaced += [index for index in said if index < reply][:1]
        self.edit("summary" if summary else "dropped", [*replaced, *range(rest, stop)], summary)


def is_session(chat: Fields, messages: list[Fields]) -> bool:
    if {"agent", "sessionid", "updated_at"} <= chat.keys():
        return True
    return any("modelinfo" in each and "inputTokens" in _metrics(each) for each in messages)


def is_history(messages: list[Fields]) -> bool:
    opening = str(messages[0].get("content")) if messages else ""
    is_fork = "<slug>" in opening or any(_OF_FORKS & message.keys() for message in messages)
    is_measured = any("modelinfo" in each and "tokens" in _metrics(each) for each in messages)
    return is_measured or (
        "<task>" in opening and "<environment_details>" in opening and not is_fork
    )


def read_session(chat: Fields) -> LogDraft:
    draft = LogDraft("Cline")
    add_content(draft, "system", chat.get("system_prompt"))
    draft.read_messages(chat["messages"], _add_to_session)
    return draft


def _add_to_session(draft: LogDraft, message: Fields) -> None:
    role, content = as_role(message.get("role")), message.get("content")
    if as_object(message.get("metadata"), "metadata").get("kind") == "compaction_summary":
        draft.edit("summary", draft.turns_in_context(), result_text(content))
        return
    keys = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
    usage = SplitUsage.of(*map(_metrics(message).get, keys))
    # Its input is the whole prompt, unless it is too small to be.
    draft.record_call(usage.spelt(usage.fresh >= usage.read + usage.written), len(draft.blocks))
    for part in gemini_parts.listed(content):
        if part.get("type") == "file" and "content" in part:
            draft.attach(part["content"], part.get("path"))
        else:
            add_content(draft, role, [part])


def read_history(chat: Fields, messages: list[Fields]) -> LogDraft:
    usages = defaultdict(list)
    for message in messages:
        usages[_provider(message.get("modelinfo"))].append(_usage(message))
    overlapping = {name for name, listed in usages.items() if overlap(listed)}

    def add(task: ClineTask, message: Fields) -> None:
        task.starts[number := len(task.starts)] = len(task.blocks)
        if as_role(message.get("role")) != "assistant":
            _add_input(task, number, message.get("content"))
            return
        usage = _usage(message)
        # "cached" adds up reads and writes, so what the cache saved isn't known.
        cached = 0 if _provider(message.get("modelInfo")) in overlapping else usage.read
        size = {"prompt_tokens": usage.fresh + cached, "completion_tokens": usage.output}
        task.record_call(size, len(task.blocks))
        add_content(task, "assistant", message.get("content"))

    task = ClineTask()
    task.assumption = sentences(_SEE_SCREEN(), COUNTED_TWICE()) if overlapping else _SEE_SCREEN()
    task.read_messages(chat["messages"], add)
    return task


def _add_input(task: ClineTask, number: int, content: object) -> None:
    for part in gemini_parts.listed(content):
        if part.get("type") == "tool_result":
            text = result_text(part.get("content"))
        elif "text" in part:
            text = as_text(part["text"], "text")
        else:
            add_content(task, "user", [part])
            continue
        if summary := summary_in(text):
            task.cut(number, summary)
        add_request(task, text, part.get("tool_use_id"))


def _metrics(message: Fields) -> Fields:
    return metrics if isinstance(metrics := message.get("metrics"), dict) else {}


def _provider(info: object) -> str:
    return str(info.get("providerId")) if isinstance(info, dict) else ""


def _usage(message: Fields) -> SplitUsage:
    get = as_object(_metrics(message).get("tokens"), "tokens").get
    return SplitUsage.of(get("prompt"), get("cached"), 0, get("completion"))
