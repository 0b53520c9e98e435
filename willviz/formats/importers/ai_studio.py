"""A prompt that Google's AI Studio saved to Drive."""

from willviz.core.language import tr
from willviz.formats.importers.draft import FILES_WITHOUT_TEXT, Draft
from willviz.formats.importers.fields import (
    Fields,
    as_list,
    as_object,
    as_objects,
    as_role,
    as_text,
)
from willviz.formats.importers.parts import add_content

_MEDIA = ("drive", "inline", "youtube")  # how the keys of a chunk's files begin


def read(chat: Fields) -> Draft:
    draft = Draft(tr("AI Studio prompt"))
    add_content(
        draft, "system", _text(as_object(chat.get("systeminstruction"), "systeminstruction"))
    )
    chunks = as_object(chat["chunkedprompt"], "chunkedprompt").get("chunks")
    draft.read_messages(as_list(chunks, "chunks"), _add_chunk)
    return draft


def _add_chunk(draft: Draft, chunk: Fields) -> None:
    role, text = as_role(chunk.get("role")), _text(chunk)
    draft.skip(FILES_WITHOUT_TEXT(), sum(key.startswith(_MEDIA) for key in chunk))
    if chunk.get("isThought"):
        draft.reasoning(text)
    elif text:
        draft.add(role, text)


def _text(fields: Fields) -> str:
    """The parts repeat the text, in the pieces in which it was streamed."""
    parts = as_objects(fields.get("parts"), "parts")
    pieces = (as_text(part.get("text"), "text") for part in parts)
    return as_text(fields.get("text"), "text") or "".join(pieces)
