"""A conversation in Grok's export, prod-grok-backend.json."""

import re

from willviz.core.language import tr
from willviz.formats.importers.draft import ERRORS, FILES_WITHOUT_TEXT, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_list,
    as_object,
    as_objects,
    as_text,
    as_time,
)
from willviz.formats.importers.results import EXPORT
from willviz.formats.importers.tree import active_branch

_CARD = re.compile(r"<grok:render\b[^<>]*+>(?:[^<]++|</?argument\b)*+</grok:render>")


def matches(chat: Fields) -> bool:
    listed = chat["responses"] if isinstance(chat.get("responses"), list) else [None]
    if not listed:
        return "modify_time" in chat or "create_time" in chat
    message = listed[0].get("response", listed[0]) if isinstance(listed[0], dict) else None
    return isinstance(message, dict) and "sender" in message


def read(chat: Fields) -> Draft:
    draft = Draft(EXPORT(app="Grok"))
    entries = as_objects(chat["responses"], "responses")
    unwrapped = (as_object(each.get("response", each), "response") for each in entries)
    listed = [each | {"time": _time(each.get("create_time"))} for each in unwrapped]
    if all(each["time"] for each in listed):
        listed.sort(key=lambda each: each["time"] or 0)
    is_tree = any(each.get("parent_response_id") for each in listed)
    messages: dict[str, Fields] = {}
    parents: dict[str, str] = {}
    for message in listed:
        key = (
            as_text(message.get("_id") or message.get("response_id"), "_id") or f"#{len(messages)}"
        )
        # Older chats have no links. Where there are some, an edited first message has none.
        above = "" if is_tree and _is_users(message) else next(reversed(messages), "")
        parents[key] = as_text(message.get("parent_response_id"), "parent_response_id") or above
        messages[key] = message
    leaf = as_text(chat.get("leaf_response_id"), "leaf_response_id")
    if leaf in parents.values():  # it has since been answered
        leaf = ""
    draft.read_messages(active_branch(draft, messages, parents, leaf, "time"), _add_message)
    return draft


def _add_message(draft: Draft, message: Fields) -> None:
    text, cards = _CARD.subn("", as_text(message.get("message"), "message"))
    draft.skip(tr("citation marks"), cards)
    draft.skip(
        FILES_WITHOUT_TEXT(), len(as_list(message.get("file_attachments"), "file_attachments"))
    )
    draft.skip(
        tr("search results"), len(as_list(message.get("web_search_results"), "web_search_results"))
    )
    draft.skip(tr("steps of research"), len(as_list(message.get("steps"), "steps")))
    traces = [message, *as_objects(message.get("agent_thinking_traces"), "agent_thinking_traces")]
    for trace in dict.fromkeys(
        as_text(each.get("thinking_trace"), "thinking_trace") for each in traces
    ):
        draft.reasoning(trace)
    keys = ("image_attachments", "generated_image_urls")
    images = ["[image]" for key in keys for _ in as_list(message.get(key), key)]
    if message.get("error") and not text:
        draft.skip(ERRORS())
    else:
        text = "\n".join(filter(None, [text, *images]))
        draft.add("user" if _is_users(message) else "assistant", text)


def _is_users(message: Fields) -> bool:
    """A reply's sender can be the model's name."""
    return str(message.get("sender")).lower() in ("human", "user")


def _time(value: object) -> float | None:
    """MongoDB spells a time as {"$date": {"$numberLong": "…"}}."""
    for key in ("$date", "$numberLong"):
        value = value.get(key) if isinstance(value, dict) else value
    return as_time(value)
