"""The text that Claude Code adds to a conversation: files, instructions, reminders and hooks."""

import json
from collections.abc import Iterator

from willviz.core.conversation.kinds import SYSTEM_PROMPT, TOOL_DEFINITIONS
from willviz.formats.importers.fields import Fields, as_objects, as_text
from willviz.formats.importers.parts import result_text

# Those that are sent, for versions that don't record what they rendered.
_SENT = {
    *("file", "directory", "nested_memory", "edited_text_file", "selected_lines_in_ide"),
    *("instructions", "relevant_memories", "invoked_skills", "skill_listing"),
    *("plan_file_reference", "todo_reminder", "task_reminder", "critical_system_reminder"),
    *("hook_additional_context", "hook_blocking_error"),
    *("deferred_tools_delta", "agent_listing_delta", "mcp_instructions_delta"),
}
_HOOKS_THAT_SPEAK = ("SessionStart", "UserPromptSubmit")  # the others' output is for the screen
_TEXT_KEYS = (
    *("content", "file", "files", "memories", "snippet", "skills", "planContent", "subject"),
    *("blockingError", "addedLines", "addedBlocks"),
)


def sent_text(line: Fields, attachment: Fields) -> tuple[str, str]:
    """Its name, and what the model got of it. The text is empty if that isn't known."""
    kind = as_text(attachment.get("type"), "type")
    name = as_text(attachment.get("filename") or attachment.get("path"), "filename") or kind
    if rendered := line.get("rendered") or attachment.get("rendered"):
        if not isinstance(rendered, list):
            return name, result_text(rendered)
        messages = as_objects(rendered, "rendered")
        return name, "\n".join(result_text(each.get("content", each)) for each in messages)
    hook = str(attachment.get("hookEvent") or attachment.get("hookName"))
    if kind in _SENT or (kind == "hook_success" and hook.startswith(_HOOKS_THAT_SPEAK)):
        return name, "\n".join(_texts(attachment))
    return name, ""


def snapshot_texts(snapshot: Fields) -> Iterator[tuple[str, str]]:
    """What every call is sent ahead of the messages, by name."""
    if prompt := "\n\n".join(_texts(snapshot.get("systemPrompt"))):
        yield SYSTEM_PROMPT, prompt
    if tools := snapshot.get("tools"):
        yield TOOL_DEFINITIONS, json.dumps(tools, ensure_ascii=False)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, dict | list):
        for inner in map(value.get, _TEXT_KEYS) if isinstance(value, dict) else value:
            yield from _texts(inner)
