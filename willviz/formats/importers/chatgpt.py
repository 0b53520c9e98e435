"""A conversation from ChatGPT's data export, with the context that its window hides."""

import re

from willviz.core.blocks import Role
from willviz.formats.importers.draft import FILES_WITHOUT_TEXT, OTHER_BRANCHES, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_list,
    as_object,
    as_role,
    as_text,
    as_time,
    as_word,
    for_each_message,
    parsed,
)
from willviz.formats.importers.tree import active_branch

_KINDS = {
    *("", "text", "multimodal_text", "thoughts", "user_editable_context", "model_editable_context"),
    *("code", "execution_output", "tether_quote", "tether_browsing_display", "sonic_webpage"),
}
_CITATION = re.compile("【[^【】†]*†[^【】]*】|\ue200([^\ue200\ue201]*)\ue201")
_HIGHLIGHT = re.compile("[\ue203\ue204\ue206]")  # these bracket the words that a citation backs


def read(chat: Fields) -> Draft:
    draft = Draft("ChatGPT export")
    parents, messages = {}, {}
    for key, value in as_object(chat["mapping"], '"mapping"').items():
        node = as_object(value, 'an entry of "mapping"')
        parents[key] = as_text(node.get("parent"), "a message's parent")
        if message := as_object(node.get("message"), "a message"):
            messages[key] = message
    leaf = as_text(chat.get("current_node"), '"current_node"')
    branch = active_branch(
        draft, parents, leaf, lambda key: as_time(messages.get(key, {}).get("create_time"))
    )
    shown = [messages[key] for key in branch if key in messages]
    draft.skip(OTHER_BRANCHES, len(messages) - len(shown))
    reader = _MessageReader(draft)
    for_each_message(shown, reader.add)
    reader.end_reply()
    return draft


class _MessageReader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._reply: list[str] = []  # cut off at the length limit, so the next may continue it

    def add(self, message: Fields) -> None:
        draft = self._draft
        author = as_object(message.get("author"), "the author")
        content = as_object(message.get("content"), "the content")
        metadata = as_object(message.get("metadata"), "the metadata")
        role = as_role(author.get("role"))
        kind = as_word(content.get("content_type"), "the content type")
        recipient = as_text(message.get("recipient"), "the recipient") or "all"
        text = _text(draft, content)
        if role == "assistant" and recipient == "all" and kind == "text" and text:
            self._reply.append(_without_citations(draft, text))
            finish = metadata.get("finish_details")
            if not (isinstance(finish, dict) and finish.get("type") == "max_tokens"):
                self.end_reply()
            return
        self.end_reply()
        draft.skip(FILES_WITHOUT_TEXT, _count_documents(metadata))
        if kind == "reasoning_recap":
            draft.skip("labels of thinking time")
        elif kind == "user_editable_context" and text:
            draft.add("system", text, "instructions")
        elif kind == "model_editable_context" and text:
            draft.add("system", text, "memory")
        elif kind == "thoughts" and text:
            draft.reasoning(text)
        elif not text and kind not in _KINDS:
            draft.skip_unknown(kind)
        elif role == "assistant" and recipient != "all":
            draft.call(recipient, text)
        elif role == "tool":
            draft.result(text, author.get("name"))
        else:
            self._add_plain(role, text, metadata)

    def end_reply(self) -> None:
        if self._reply:
            self._draft.add("assistant", "".join(self._reply))
            self._reply.clear()

    def _add_plain(self, role: Role, text: str, metadata: Fields) -> None:
        draft = self._draft
        if role == "system" and (instructions := _older_instructions(metadata)):
            draft.add("system", instructions, "instructions")
            if not text:
                return
        if text:
            draft.add(role, _without_citations(draft, text) if role == "assistant" else text)
        elif role == "user" and metadata.get("attachments"):
            draft.add(role, "[file]")
        else:
            draft.skip("empty messages")


def _text(draft: Draft, content: Fields) -> str:
    pieces = [
        as_text(content.get(key), f'"{key}"')
        for key in ("user_profile", "user_instructions", "model_set_context", "text", "result")
    ]
    for value in as_list(content.get("thoughts"), '"thoughts"'):
        thought = as_object(value, "a thought")
        lines = (as_text(thought.get(key), "a thought") for key in ("summary", "content"))
        pieces.append("\n".join(filter(None, lines)))
    parts = (_part(draft, part) for part in as_list(content.get("parts"), '"parts"'))
    pieces.append("\n".join(filter(None, parts)))
    return "\n\n".join(filter(None, pieces))


def _part(draft: Draft, part: object) -> str:
    if not isinstance(part, dict):
        return as_text(part, "a part")
    if "text" in part:  # the words of a voice message
        return as_text(part["text"], "a part's text")
    kind = as_text(part.get("content_type"), "a part's type")
    for medium in ("image", "audio", "video"):
        if medium in kind:
            return f"[{medium}]"
    draft.skip_unknown(kind)
    return ""


def _older_instructions(metadata: Fields) -> str:
    """Early exports keep custom instructions in the metadata of an empty system message."""
    data = as_object(metadata.get("user_context_message_data"), "the custom instructions")
    keys = ("about_user_message", "about_model_message")
    return "\n\n".join(filter(None, (as_text(data.get(key), f'"{key}"') for key in keys)))


def _count_documents(metadata: Fields) -> int:
    """Pictures are listed as attachments too, but they have a placeholder in the text."""
    listed = as_list(metadata.get("attachments"), '"attachments"')
    types = (as_object(file, "an attachment").get("mime_type") for file in listed)
    return sum(not as_text(mime, "a file's type").startswith("image/") for mime in types)


def _without_citations(draft: Draft, text: str) -> str:
    if "†" not in text and "\ue200" not in text:
        return text
    text, count = _CITATION.subn(_shown, text)
    draft.skip("citation marks", count)
    return _HIGHLIGHT.sub("", text)


def _shown(citation: re.Match[str]) -> str:
    """An entity mark stands for words of the sentence: ["city", "Paris", ...] shows as Paris."""
    kind, _, rest = (citation[1] or "").partition("\ue202")
    match parsed(rest) if kind == "entity" else None:
        case [_, str(name), *_]:
            return name
    return ""
