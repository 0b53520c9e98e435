"""Tells which app's format one chat's JSON is in, and reads it."""

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers import (
    ai_studio,
    anthropic,
    chatgpt,
    claude,
    cline,
    gemini_cli,
    gemini_parts,
    grok,
    librechat,
    llama_cpp,
    lmstudio,
    open_webui,
    openai,
    opencode,
    qwen_code,
    responses,
    sharegpt,
    stored_call,
)
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import Fields, lower_keys, parsed

_MESSAGE_KEYS = ("messages", "conversations", "conversation", "contents", "chatmessages")
_WRAPPERS = ("conversation", "request", "body", "chat")  # "body" is a request in a batch file


def unwrapped(value: object) -> Fields:
    """The chat's fields in lower case, with any list of turns under "messages"."""
    if isinstance(value, list):
        return {"messages": value}
    chat = lower_keys(value) if isinstance(value, dict) else {}
    if isinstance(chat.get("conv"), dict):  # llama.cpp keeps the title and the date there
        chat = lower_keys(chat["conv"]) | chat
    for key in _WRAPPERS:
        if "messages" not in chat and isinstance(chat.get(key), dict):
            chat |= lower_keys(chat.pop(key))
    if key := next((key for key in _MESSAGE_KEYS if chat.get(key) is not None), ""):
        chat["messages"] = parsed(chat.pop(key))  # a table's cell holds the list as a string
    return chat


def read_json(value: object, chat: Fields) -> Draft:
    """`chat` is `value` unwrapped."""
    if isinstance(value, Refusal):
        raise value
    if "chunkedprompt" in chat:
        return ai_studio.read(chat)
    if open_webui.matches(chat):
        return open_webui.read(chat)
    if "mapping" in chat:
        return chatgpt.read(chat)
    if "chat_messages" in chat:
        return claude.read(chat)
    if grok.matches(chat):
        return grok.read(chat)
    if opencode.is_export(chat):
        return opencode.read_export(chat)
    if "messagestree" in chat:
        return librechat.read_export(chat)
    if responses.matches(chat):
        response = chat.get("response")  # a request that was saved with it
        return responses.read(response | chat if isinstance(response, dict) else chat)
    if "messages" in chat:
        return _read_messages(chat)
    claude.refuse_manifest(chat)
    opencode.refuse_stored_piece(chat)
    raise Refusal(
        tr(
            'this JSON is not a chat in a format that willviz reads: it has no "messages",'
            ' "mapping", "chat_messages" or "conversations", and no "role"'
        )
    )


def _read_messages(chat: Fields) -> Draft:
    if isinstance(chat.get("conv"), dict):
        return llama_cpp.read(chat)
    listed = chat["messages"] if isinstance(chat["messages"], list) else []
    messages = [lower_keys(message) for message in listed if isinstance(message, dict)]
    if len(messages) == 1 and "content" not in messages[0]:
        opencode.refuse_stored_piece(messages[0])
    if "projecthash" in chat:
        is_qwen = any(message.get("type") == "qwen" for message in messages)
        return qwen_code.read_whole(chat) if is_qwen else gemini_cli.read_whole(chat)
    if any("versions" in message for message in messages):
        return lmstudio.read(chat)
    if any("from" in message and "role" not in message for message in messages):
        return stored_call.counting_the_rest(sharegpt.read(chat), chat)
    if any("iscreatedbyuser" in message for message in messages):
        return librechat.read_export(chat)
    if cline.is_session(chat, messages):
        return cline.read_session(chat)
    if cline.is_history(messages):
        return cline.read_history(chat, messages)
    if gemini_parts.matches(messages):
        return stored_call.counting_the_rest(gemini_parts.read(chat), chat)
    draft = anthropic.read(chat) if anthropic.matches(chat, messages) else openai.read(chat)
    return stored_call.counting_the_rest(draft, chat, stored_call.add_response(draft, chat))
