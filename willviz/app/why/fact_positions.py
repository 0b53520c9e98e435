"""Finds the blocks and tokens that mention the watched fact."""

from functools import lru_cache

from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.prompt.prompt import Prompt
from willviz.why.facts import mentions, token_mentions


@cached_on_first
def blocks_with(chat: Chat, fact: str) -> tuple[int, ...]:
    """Returns the indices of the history's blocks that mention the fact."""
    history = chat.history if fact else ()
    return tuple(source for source, block in enumerate(history) if _holds(block.text, fact))


@lru_cache(maxsize=32_768)  # a what-if can hold thousands of blocks, at each step of the slider
def _holds(text: str, fact: str) -> bool:
    return bool(mentions(text, fact))


@lru_cache(maxsize=1024)
def _offsets(pieces: tuple[bytes, ...], head: int, tail: int, fact: str) -> list[int]:
    return token_mentions(pieces[: len(pieces) - tail], fact, head)


def positions(prompt: Prompt, call: Call | None, fact: str) -> list[int]:
    """Returns the positions of the prompt's and the reply's tokens that spell the fact."""
    if not fact:
        return []
    found = [
        prompt.starts[source] + offset
        for source, part in prompt.stack
        if _holds(part.body, fact)
        for offset in _offsets(part.pieces, part.head, part.tail, fact)
    ]
    reply = [step.chosen.piece for step in call.steps] if call else []
    return found + [prompt.tokens + step for step in token_mentions(reply, fact)]
