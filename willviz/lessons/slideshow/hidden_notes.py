"""Hides the user's notes in a chat that is about to be shown to others."""

from dataclasses import replace

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.prompt.prompt import Part, Placed
from willviz.core.prompt.source import Section, Source, section_of
from willviz.core.prompt.token_counts import TokenCounts

HIDDEN = "(a private note, hidden)"
_MASK = Block("system", HIDDEN, "memory", "memory")


def without_notes(document: Document) -> Document:
    """Each note that a call was sent keeps its size, and loses its words and ids.

    What the user and the model said to each other stays as it is.
    """
    chat, token_counts = document.chat, document.token_counts
    nodes = tuple(replace(n, call=_masked(n.call)) if n.call else n for n in chat.nodes)
    own = {node.block for node in nodes}
    parts = {b: part for b, part in token_counts.parts.items() if b.origin != "memory" or b in own}
    return replace(
        document,
        chat=Chat(nodes, chat.head),
        token_counts=TokenCounts(token_counts.frame, parts),
        draft="",
        log=None,  # it holds turns that the branch on stage may not
    )


def has_notes(call: Call) -> bool:
    return any(map(_is_note, call.prompt.extra))


def _is_note(source: Source) -> bool:
    return section_of(source) == Section.NOTE


def _masked(call: Call) -> Call:
    prompt = call.prompt
    if not has_notes(call):
        return call
    stack = tuple(Placed(s, _blank(part) if _is_note(s) else part) for s, part in prompt.stack)
    extras = tuple(e._replace(block=_MASK) if _is_note(e.source) else e for e in prompt.extras)
    return replace(call, prompt=replace(prompt, stack=stack, extras=extras))


def _blank(part: Part) -> Part:
    start, stop = part.head, part.tokens - part.tail
    return replace(
        part,
        block=_MASK,
        body=HIDDEN,
        ids=(*part.ids[:start], *[0] * part.content, *part.ids[stop:]),
        pieces=(*part.pieces[:start], *["•".encode()] * part.content, *part.pieces[stop:]),
    )
