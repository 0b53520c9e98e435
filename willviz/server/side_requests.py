"""Tells an app's own errands, such as asking for a title, from the user's conversation."""

import re
from collections.abc import Sequence

from willviz.core.blocks import Block

_ASK = r"\b(generate|create|write|provide|suggest|give|make|produce)\b.{0,60}"
_OF_THE_CHAT = r".{0,160}\b(conversation|chat|dialog|thread)"
# Open WebUI begins each with "### Task:", but also the user's own message when it adds documents.
_PURPOSES = {
    "title": rf"{_ASK}\btitle\b{_OF_THE_CHAT}|\btitle[ -]generator",
    "tags": rf"{_ASK}\btags\b{_OF_THE_CHAT}",
    "follow-ups": rf"{_ASK}\bfollow-up questions\b{_OF_THE_CHAT}",
    "search queries": r"\A### Task:.{0,200}\bsearch queries",
    "autocompletion": r"\A### Task:.{0,80}\bautocomplet",
    "summary": r"\A### Task:.{0,80}\bsummar",
    "task": r"\A### Task:(?!\s*Respond to the user).*<chat_history>",
}
_SUM_UP = re.compile(r"\bsummari[sz]e\b.{0,60}\b(conversation|chat|dialog)", re.IGNORECASE)
_TRANSCRIPT = re.compile(r"\b(assistant|ai)\W{0,2}:", re.IGNORECASE)


def purpose_of(blocks: Sequence[Block]) -> str:
    """What a side request is for, judged by its wording. It is empty for any other request."""
    last = blocks[-1]
    # With a system prompt and one message, the instruction can be in either.
    texts = [block.text[:4000] for block in (blocks if len(blocks) == 2 else [last])]
    for purpose, pattern in _PURPOSES.items():
        openings = texts if purpose == "task" else [text[:400] for text in texts]
        if any(re.search(pattern, text, re.IGNORECASE | re.DOTALL) for text in openings):
            return purpose
    # In a chat of several messages, this is as likely to be the user's own wish.
    if sum(block.role != "system" for block in blocks) == 1:
        asks = any(_SUM_UP.search(text[:400]) for text in texts)
        return "summary" if asks and _TRANSCRIPT.search(last.text) else ""
    return ""
