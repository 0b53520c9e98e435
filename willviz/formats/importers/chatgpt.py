"""A conversation from ChatGPT's data export, with the context that its window hides."""

import re

from willviz.core.blocks import Role
from willviz.core.language import tr
from willviz.formats.importers.draft import FILES_WITHOUT_TEXT, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_entry,
    as_list,
    as_object,
    as_objects,
    as_role,
    as_text,
    as_word,
    parsed,
)
from willviz.formats.importers.results import EXPORT
from willviz.formats.importers.tree import active_branch

_KINDS = {
    *("", "text", "multimodal_text", "thoughts", "user_editable_context", "model_editable_context"),
    *("code", "execution_output", "tether_quote", "tether_browsing_display", "sonic_webpage"),
}
_CITATION = re.compile("【[^【】†]*†[^【】]*】|\ue200([^\ue200\ue201]*)\ue201")
_HIGHLIGHT = re.compile("[\ue203\ue204\ue206]")  # these bracket the words that a citation backs


def read(chat: Fields) -> Draft:
    draft = _Chat()
    parents, messages = {}, {}
    for key, value in as_object(chat["mapping"], "mapping").items():
        node = as_entry(value, "mapping")
        parents[key] = as_text(node.get("parent"), "parent")
        if message := as_object(node.get("message"), "message"):
            messages[key] = message
    leaf = as_text(chat.get("current_node"), "current_node")
    branch = active_branch(draft, messages, parents, leaf, "create_time")
    draft.read_messages(branch, _Chat.add_message)
    draft.end_reply()
    return draft


class _Chat(Draft):
    def __init__(self) -> None:
        super().__init__(EXPORT(app="ChatGPT"))
        self._reply: list[str] = []  # cut off at the length limit, so the next may continue it

    def add_message(self, message: Fields) -> None:
        author = as_object(message.get("author"), "author")
        content = as_object(message.get("content"), "content")
        metadata = as_object(message.get("metadata"), "metadata")
        role = as_role(author.get("role"))
        kind = as_word(content.get("content_type"), "content_type")
        recipient = as_text(message.get("recipient"), "recipient") or "all"
        text = _text(self, content)
        if role == "assistant" and recipient == "all" and kind == "text" and text:
            self._reply.append(_without_citations(self, text))
            finish = metadata.get("finish_details")
            if not (isinstance(finish, dict) and finish.get("type") == "max_tokens"):
                self.end_reply()
            return
        self.end_reply()
        self.skip(FILES_WITHOUT_TEXT(), _count_documents(metadata))
        if kind == "reasoning_recap":
            self.skip(tr("labels of thinking time"))
        elif kind == "user_editable_context" and text:
            self.add("system", text, "instructions")
        elif kind == "model_editable_context" and text:
            self.add("system", text, "memory")
        elif kind == "thoughts" and text:
            self.reasoning(text)
        elif not text and kind not in _KINDS:
            self.skip_unknown(kind, content)
        elif role == "assistant" and recipient != "all":
            self.call(recipient, text)
        elif role == "tool":
            self.result(text, author.get("name"))
        else:
            self._add_plain(role, text, metadata)
        if report := _report(self, metadata):
            self.add("assistant", report)

    def end_reply(self) -> None:
        if self._reply:
            self.add("assistant", "".join(self._reply))
            self._reply.clear()

    def _add_plain(self, role: Role, text: str, metadata: Fields) -> None:
        if role == "system" and (instructions := _older_instructions(metadata)):
            self.add("system", instructions, "instructions")
            if not text:
                return
        if text:
            self.add(role, _without_citations(self, text) if role == "assistant" else text)
        elif role == "user" and metadata.get("attachments"):
            self.add(role, "[file]")
        else:
            self.skip(tr("empty messages"))


def _text(draft: Draft, content: Fields) -> str:
    pieces = [
        as_text(content.get(key), key)
        for key in ("user_profile", "user_instructions", "model_set_context", "text", "result")
    ]
    for thought in as_objects(content.get("thoughts"), "thoughts"):
        lines = (as_text(thought.get(key), key) for key in ("summary", "content"))
        pieces.append("\n".join(filter(None, lines)))
    parts = (_part(draft, part) for part in as_list(content.get("parts"), "parts"))
    pieces.append("\n".join(filter(None, parts)))
    return "\n\n".join(filter(None, pieces))


def _part(draft: Draft, part: object) -> str:
    if not isinstance(part, dict):
        return as_text(part, "parts")
    if "text" in part:  # the words of a voice message
        return as_text(part["text"], "text")
    kind = as_text(part.get("content_type"), "content_type")
    for medium in ("image", "audio", "video"):
        if medium in kind:
            return f"[{medium}]"
    draft.skip_unknown(kind, part)
    return ""


def _report(draft: Draft, metadata: Fields) -> str:
    """Deep research keeps its report in the state of the widget that shows it."""
    value: object = metadata
    for key in ("chatgpt_sdk", "widget_state", "report_message", "content"):
        value = parsed(value.get(key)) if isinstance(value, dict) else None
    return _without_citations(draft, _text(draft, value)) if isinstance(value, dict) else ""


def _older_instructions(metadata: Fields) -> str:
    """Early exports keep custom instructions in the metadata of an empty system message."""
    data = as_object(metadata.get("user_context_message_data"), "user_context_message_data")
    keys = ("about_user_message", "about_model_message")
    return "\n\n".join(filter(None, (as_text(data.get(key), key) for key in keys)))


def _count_documents(metadata: Fields) -> int:
    """Pictures are listed as attachments too, but they have a placeholder in the text."""
    files = as_objects(metadata.get("attachments"), "attachments")
    return sum(not as_text(f.get("mime_type"), "mime_type").startswith("image/") for f in files)


def _without_citations(draft: Draft, text: str) -> str:
    if "†" not in text and "\ue200" not in text:
        return text
    text, count = _CITATION.subn(_shown, text)
    draft.skip(tr("citation marks"), count)
    return _HIGHLIGHT.sub("", text)


def _shown(citation: re.Match[str]) -> str:
    """An entity mark stands for words of the sentence: ["city", "Paris", ...] shows as Paris."""
    kind, _, rest = (citation[1] or "").partition("\ue202")
    match parsed(rest) if kind == "entity" else None:
        case [_, str(name), *_]:
            return name
    return ""
