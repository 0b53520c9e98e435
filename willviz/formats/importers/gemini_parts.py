"""Gemini's messages, as a role and parts. Qwen Code and iFlow store them too."""

from willviz.core.blocks import Role
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import Fields, as_object, as_role, as_text
from willviz.formats.importers.parts import add_user_text, result_text
from willviz.formats.importers.results import MESSAGES


def matches(messages: list[Fields]) -> bool:
    return any("parts" in message for message in messages) and not any(
        "content" in message for message in messages
    )


def read(chat: Fields) -> Draft:
    draft = Draft(MESSAGES(app="Gemini"))
    prompt = chat.get("systeminstruction") or chat.get("system_instruction")
    add_parts(draft, "system", prompt.get("parts") if isinstance(prompt, dict) else prompt)
    draft.read_messages(chat["messages"], add_message)
    return draft


def add_message(draft: Draft, message: Fields, by_app: bool = False) -> None:
    role = as_role(message.get("role") or "user")
    add_parts(draft, "user" if role == "tool" else role, message.get("parts"), by_app)


def add_parts(draft: Draft, role: Role, parts: object, by_app: bool = False) -> None:
    for part in listed(parts):
        if "text" in part:
            text = as_text(part["text"], "text")
            if part.get("thought") or part.get("type") == "reasoning":
                draft.reasoning(text)
            elif text and role == "user":
                add_user_text(draft, text, by_app)
            elif text:
                draft.add(role, text)
        elif call := as_object(part.get("functionCall"), "functionCall"):
            draft.call(call.get("name"), call.get("args"), call.get("id"))
        elif answer := as_object(part.get("functionResponse"), "functionResponse"):
            draft.result(output(answer), answer.get("name"), answer.get("id"))
        elif "inlineData" in part or "fileData" in part:
            draft.add(role, "[file]")
        else:
            draft.skip_unknown(str(part.get("type") or next(iter(part), "")), part)


def output(answer: Fields) -> str:
    """The text of a `functionResponse`."""
    response = answer.get("response")
    if isinstance(response, dict) and response.keys() == {"output"}:
        return result_text(response["output"])
    return result_text(response)


def listed(parts: object) -> list[Fields]:
    """One part needn't be in a list, and a bare string is a part of text."""
    return [
        part if isinstance(part, dict) else {"text": part}
        for part in (parts if isinstance(parts, list) else [parts])
    ]
