"""A prompt that Google's AI Studio saved to Drive."""

from functools import partial

from willviz.formats.importers.draft import FILES_WITHOUT_TEXT, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_list,
    as_object,
    as_role,
    as_text,
    for_each_message,
)
from willviz.formats.importers.parts import add_content

_MEDIA = ("drive", "inline", "youtube")  # how the keys of a chunk's files begin


def read(chat: Fields) -> Draft:
    draft = Draft("AI Studio prompt")
    add_content(draft, "system", _text(as_object(chat.get("systeminstruction"), "the prompt")))
    chunks = as_object(chat["chunkedprompt"], '"chunkedPrompt"').get("chunks")
    for_each_message(as_list(chunks, '"chunks"'), partial(_add_chunk, draft))
    return draft


def _add_chunk(draft: Draft, value: object) -> None:
    chunk = as_object(value, "it")
    role, text = as_role(chunk.get("role")), _text(chunk)
    draft.skip(FILES_WITHOUT_TEXT, sum(key.startswith(_MEDIA) for key in chunk))
    if chunk.get("isThought"):
        draft.reasoning(text)
    elif text:
        draft.add(role, text)


def _text(fields: Fields) -> str:
    """The parts repeat the text, in the pieces in which it was streamed."""
    parts = (as_object(part, "a part") for part in as_list(fields.get("parts"), '"parts"'))
    pieces = (as_text(part.get("text"), "the text") for part in parts)
    return as_text(fields.get("text"), "the text") or "".join(pieces)
