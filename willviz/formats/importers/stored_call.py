"""A request that was saved with its response: the reply and the usage stand beside the messages."""

from willviz.core.language import tr
from willviz.formats.importers import openai
from willviz.formats.importers.draft import OTHER_BRANCHES, Draft
from willviz.formats.importers.fields import Fields, as_object, as_objects, lower_keys, parsed
from willviz.formats.importers.log_draft import LogDraft
from willviz.formats.importers.unread import weigh

_WRAPPERS = ("response", "response_body", "completion", "output", "reply", "body")
_READ = {
    *("messages", "system", "tools", "functions", "title", "name"),
    *("response_format", "tool_choice", "thinking", "stop"),
    *("systeminstruction", "system_instruction"),
}


def add_response(draft: LogDraft, chat: Fields) -> str:
    """Returns the name of the field that held the reply, if one did."""
    asked, (key, replies, response) = len(draft.blocks), _response(chat)
    if replies:
        openai.add_message(draft, {"role": "assistant"} | replies[0])
        draft.skip(OTHER_BRANCHES(), len(replies) - 1)
        reply = draft.blocks[asked:]
        if draft.blocks[:asked][-len(reply) :] == reply:  # it was added to the messages too
            del draft.blocks[asked:]
            asked -= len(reply)
        draft.record_call(response.get("usage") or chat.get("usage") or response, asked)
    elif chat.get("usage"):  # it may be one call's or a whole chat's
        draft.skip(tr("token counts that name no call"))
    return key


def counting_the_rest(draft: Draft, chat: Fields, *read: str) -> Draft:
    """Counts the other fields beside the messages that have words in them."""
    for name, value in chat.items():
        if name not in read and name not in _READ and _has_words(name, value):
            draft.skip(tr("fields beside the messages, named {name}", name=repr(name[:40])))
    return draft


def _response(chat: Fields, depth: int = 0) -> tuple[str, list[Fields], Fields]:
    """The field that holds the replies, the replies, and the object that has their usage."""
    if isinstance(chat.get("choices"), list) and all(isinstance(c, dict) for c in chat["choices"]):
        choices = as_objects(chat["choices"], "choices")
        replies = (each.get("message") or {"content": each.get("text")} for each in choices)
        return "choices", [as_object(reply, "message") for reply in replies], chat
    if isinstance(reply := chat.get("message"), dict) and "role" in reply:  # Ollama
        return "message", [reply], chat
    if chat.get("role") == "assistant":  # Anthropic
        return "content", [chat], chat
    for key in _WRAPPERS if depth < 2 else ():
        value = parsed(chat.get(key))
        if isinstance(value, dict) and (found := _response(lower_keys(value), depth + 1))[1]:
            return key, *found[1:]
        if isinstance(text := chat.get(key), str) and text and key != "body":
            return key, [{"content": text}], chat
    return "", [], chat


def _has_words(name: str, value: object) -> bool:
    """A model's name or an id has none."""
    return " " in value if isinstance(value, str) else weigh({name: value})[0] > 0
