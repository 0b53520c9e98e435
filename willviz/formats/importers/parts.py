"""Message content as a string or a list of typed parts, as OpenAI and Anthropic both write it."""

import json
import re

from willviz.core.blocks import Role
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_object,
    as_text,
    as_word,
    lower_keys,
    parsed,
)

_TEXT = {"text", "input_text", "output_text", "refusal", "voice_note", "knowledge"}
_TEXT |= {"summary_text", "reasoning_text"}
_OWN_BLOCK = {"thinking", "reasoning", "redacted_thinking", "tool_call", "toolcall", "document"}
_MEDIA = {
    **dict.fromkeys(("image", "image_url", "input_image"), "[image]"),
    **dict.fromkeys(("audio", "audio_url", "input_audio"), "[audio]"),
    **dict.fromkeys(("video", "video_url"), "[video]"),
    **dict.fromkeys(("file", "input_file", "document"), "[file]"),
}
# How the text begins that coding agents send in the user's name.
_FROM_APP = re.compile(
    r"\s*(?:<(system-reminder|local-command-\w+|task-notification|ide_\w+|bash-std\w+"
    r"|environment_context|user_instructions|session_context|turn_aborted"
    r"|qwen:[\w-]+)>|# (AGENTS\.md))"
)


def add_user_text(draft: Draft, text: str, by_app: bool = False) -> None:
    """What the app wrote is an attachment, so that it isn't taken for the user's own words."""
    found = _FROM_APP.match(text)
    closed = found and found[1] and text.rpartition(f"</{found[1]}>")
    if by_app or (found and not (closed and closed[1] and closed[2].strip())):
        draft.add("user", text, "attachment", found[found.lastindex or 0] if found else "")
    else:
        draft.add("user", text)


def add_content(draft: Draft, role: Role, content: object) -> None:
    """Neighbouring text and media make one block, a line each. Empty content makes none."""
    run: list[str] = []

    def end_run() -> None:
        if text := "\n".join(filter(None, run)):
            draft.add(role, text)
        run.clear()

    for part in _parts(content):
        if (text := _inline(part)) is not None:
            run.append(text)
        elif _kind(part) == "injected_prompt_block":
            _add_injected(draft, part)  # above the message, which stays whole
        elif _kind(part) in _OWN_BLOCK or _kind(part).endswith(("tool_use", "tool_result")):
            end_run()
            _add_block(draft, part)
        else:
            draft.skip_unknown(_kind(part), part)
    end_run()


def result_text(content: object) -> str:
    """What a tool returned. Data that isn't in parts is shown as JSON."""
    if not isinstance(content, (dict, list)):
        return as_text(content, "content")
    listed = content if isinstance(content, list) else [content]
    if len(listed) == 1 and isinstance(only := listed[0], dict) and only.get("type") == "text":
        return as_text(_first(only, "text", "value", "content"), "text")
    if not all(isinstance(part, dict) and isinstance(part.get("type"), str) for part in listed):
        return json.dumps(content, ensure_ascii=False)
    texts = [(_inline(part), part) for part in _parts(content)]
    return "\n".join(
        json.dumps(part, ensure_ascii=False) if text is None else text for text, part in texts
    )


def add_call(draft: Draft, call: object) -> None:
    """A call as {name, arguments}, bare or under "function", or as that in a JSON string."""
    outer = lower_keys(as_entry(parsed(call), "tool_calls"))
    inner = outer.get("function") or outer.get("custom") or outer
    inner = lower_keys(as_object(inner, "function"))
    arguments = _first(inner, "arguments", "input", "parameters", "args")
    draft.call(inner.get("name"), arguments, outer.get("id"))


def skip_tools(draft: Draft, chat: Fields) -> None:
    for key in ("tools", "functions"):
        if tools := parsed(chat.get(key)):
            draft.skip(tr("tool definitions"), len(tools) if isinstance(tools, list) else 1)


def _add_block(draft: Draft, part: Fields) -> None:
    kind = _kind(part)
    if kind in ("thinking", "reasoning"):
        draft.reasoning(as_text(_first(part, kind, "text", "value"), "thinking"))
    elif kind == "redacted_thinking":
        draft.skip(tr("pieces of encrypted reasoning"))
    elif kind == "document":
        text = as_text(part["source"].get("data"), "data")
        draft.add("user", text, "attachment", as_text(part.get("title"), "title"))
    elif kind.endswith("tool_result"):
        text = result_text(part.get("content"))
        draft.result(text, part.get("name"), part.get("tool_use_id"))
    else:
        add_call(draft, part.get("value", part))


def _add_injected(draft: Draft, part: Fields) -> None:
    """Claude's app adds the user's memories and the date to a message, and doesn't show them."""
    source = as_text(part.get("injection_source"), "injection_source")
    if text := as_text(part.get("prompt"), "prompt"):
        is_memory = source.startswith(("memory", "melange"))
        draft.add("system", text, "memory" if is_memory else "instructions", source)


def _parts(content: object) -> list[Fields]:
    listed = content if isinstance(content, list) else [content]
    return [
        lower_keys(part) if isinstance(part, dict) else {"text": as_text(part, "content")}
        for part in listed
    ]


def _kind(part: Fields) -> str:
    kind = as_word(part.get("type"), "type")
    if not kind and "text" not in part:
        raise Refusal(tr("a part of its content has neither a type nor text"))
    return kind or "text"


def _inline(part: Fields) -> str | None:
    """The text or placeholder of a part that belongs in the message's own block."""
    kind = _kind(part)
    if kind in _TEXT:
        return as_text(_first(part, "text", "value", "refusal", "content"), "text")
    source = part.get("source")
    if kind == "document" and isinstance(source, dict) and source.get("type") == "text":
        return None
    return _MEDIA.get(kind)


def _first(fields: Fields, *keys: str) -> object:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)
