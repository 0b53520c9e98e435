"""A conversation file that LM Studio keeps."""

from willviz.core.blocks import Role
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import OTHER_BRANCHES, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_list,
    as_object,
    as_objects,
    as_role,
    as_text,
    as_word,
)
from willviz.formats.importers.parts import add_content
from willviz.formats.importers.results import CHAT


def read(chat: Fields) -> Draft:
    draft = Draft(CHAT(app="LM Studio"))
    if prompt := _system_prompt(chat):
        draft.add("system", prompt)
    draft.read_messages(chat["messages"], _add_message)
    return draft


def _system_prompt(chat: Fields) -> str:
    if prompt := as_text(chat.get("systemprompt"), "systemprompt"):
        return prompt
    config = as_object(chat.get("perchatpredictionconfig"), "perchatpredictionconfig")
    for field in as_objects(config.get("fields"), "fields"):
        if field.get("key") == "llm.prediction.systemPrompt":
            return as_text(field.get("value"), "value")
    return ""


def _add_message(draft: Draft, message: Fields) -> None:
    versions = as_list(message.get("versions"), "versions")
    selected = as_text(message.get("currentlySelected"), "currentlySelected") or "0"
    selected = selected.removesuffix(".0")
    by_number = {str(number): version for number, version in enumerate(versions)}
    if selected not in by_number:
        raise Refusal(
            tr(
                "the selected version, {version}, is not among its {count}",
                version=selected[:20],
                count=len(versions),
            )
        )
    draft.skip(OTHER_BRANCHES(), len(versions) - 1)
    version = as_entry(by_number[selected], "versions")
    role = as_role(version.get("role"))
    before = len(draft.blocks)
    _add_parts(draft, role, version.get("content"))
    for step in as_objects(version.get("steps"), "steps"):
        if as_word(step.get("type"), "type") != "contentblock":
            draft.skip(tr("status and debug steps"))
            continue
        thinking = as_object(step.get("style"), "style").get("type") == "thinking"
        _add_parts(draft, role, step.get("content"), thinking=thinking)
    if len(draft.blocks) == before:
        draft.add(role, "")


def _add_parts(draft: Draft, role: Role, content: object, *, thinking: bool = False) -> None:
    parts = as_objects(content, "content")
    add_content(draft, role, [_in_common_form(part, thinking) for part in parts])


def _in_common_form(part: Fields, thinking: bool) -> Fields:
    """LM Studio's parts under the names that the shared reader knows."""
    call_id = part.get("toolCallRequestId") or part.get("toolCallId") or part.get("callId")
    match as_word(part.get("type"), "type"):
        case "text" if thinking:
            return {**part, "type": "thinking"}
        case "file" if part.get("fileType") == "image":
            return {"type": "image"}
        case "toolcallrequest":
            request = as_object(part.get("toolCallRequest"), "toolCallRequest")
            return {**part, "id": call_id, **request, "type": "tool_use"}
        case "toolcallresult":
            return {**part, "type": "tool_result", "tool_use_id": call_id}
    return part
