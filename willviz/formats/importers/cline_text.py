"""Cline sends tools' results, its own notes and the user's words as text in the user's name."""

import re

from willviz.formats.importers.log_draft import LogDraft

# Where a piece begins. The first group names the tool whose result it is.
_PIECE = re.compile(
    r"^(?:\[Tool(?: \(Error\))?\]\n)?"
    r"\[(\w+)(?: (?:for|to|in)\b(?:(?!\n\[)[\s\S]){0,4000}?)?\] Result:"
    r"|^(?:<environment_details>|\[TASK RESUMPTION\]|\[ERROR\] |Files attached by the user:"
    r"|\t*+# (?:task_progress |(?i:todo list) [A-Z(]))",
    re.MULTILINE,
)
_OPENING = re.compile(r"<(task|feedback|answer|user_message)>")
_ASKING = ("ask_followup_question", "plan_mode_respond", "attempt_completion")
_SUMMARY = "This session is being continued from a previous conversation that ran out of context."


def summary_in(text: str) -> str:
    """The summary with which a message opens, after Cline has condensed the task."""
    if (start := text.find(_SUMMARY, 0, 200)) < 0:
        return ""
    end = _PIECE.search(text, start)
    return text[start : end.start() if end else None].strip()


def add_request(draft: LogDraft, text: str, call_id: object = "") -> None:
    """With `call_id`, the text begins as that call's result, whatever it says."""
    if summary := summary_in(text):
        text = text.partition(summary)[2]
    tool, start = None if not call_id else "", 0
    for found in _PIECE.finditer(text):
        _add_piece(draft, text[start : found.start()].strip(), tool, call_id)
        tool, start = found[1], found.start()
    _add_piece(draft, text[start:].strip(), tool, call_id)


def _add_piece(draft: LogDraft, text: str, tool: str | None, call_id: object) -> None:
    before, typed, after = text, "", ""
    if (tag := _OPENING.search(text)) and not text.startswith("<environment_details>"):
        above = text[: tag.start()].rstrip().rpartition("\n")[2]
        # A file that a tool read can have such tags too.
        if tool is None or tool in _ASKING or above.startswith("The user"):
            inside, closed, rest = text[tag.end() :].partition(f"</{tag[1]}>")
            if closed:
                before, typed, after = text[: tag.start()].strip(), inside.strip(), rest.strip()
    if before and tool is not None:
        draft.result(before, tool, call_id)
    elif before:
        draft.attach(before, "environment_details" if before.startswith("<environment_") else "")
    if typed:
        draft.add("user", typed)
    if after:
        draft.attach(after, "")
