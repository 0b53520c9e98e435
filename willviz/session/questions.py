"""What a session puts to the model: the question, the notes beside it, and any fact to look for."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from willviz.core.blocks import Block, encodable
from willviz.core.calls import Cause
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.notes import Author, Note
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.session.files import remarks
from willviz.session.options import checked
from willviz.storage.notes import store
from willviz.why import facts


def at_the_question(chat: Chat, text: str | None, file: Path | None) -> tuple[Chat, Cause]:
    if text is not None:
        if not checked("text", text).strip():
            raise Refusal("The message is empty.")
        return chat.add(chat.head, Block("user", text)), "send"
    history, name = chat.history, file.name if file else "The chat"
    if not any(block.role in ("user", "tool") for block in history):
        raise Refusal(f"{name} has no message to answer. Give one as TEXT.")
    if history[-1].role != "assistant":
        return chat, "send"
    remarks.info(f"{name} ends with a reply, so its last question is asked again.")
    # A result that willviz's own tool gave is part of the reply, unless it is all there is.
    asked = (i for i, block in enumerate(history) if block.role != "assistant")
    question = max(asked, key=lambda i: (history[i].origin != "tool", i))
    return chat.at(chat.path[question]), "again"


def named_fact(expect: str, stem: str | None, request: TurnRequest) -> tuple[str, str | None]:
    """The fact as the chat spells it, and its stem."""
    if not checked("expect", expect).strip():
        raise Refusal("The expected text is empty.")
    fact = facts.checked(encodable(expect))
    if stem is not None and len(stem := encodable(checked("stem", stem))) > facts.LONGEST:
        raise Refusal(
            f"A stem is a few words: at most {facts.LONGEST} characters, not {len(stem):,}."
        )
    texts = [block.text for block in request.history]
    return facts.as_spelt(fact, texts + [note.text for note in request.extra_inputs.notes]), stem


class Notes:
    """Unless it is told otherwise, it reads the user's store only for Memory, and never writes."""

    def __init__(self, given: Sequence[str] | Literal["store"] | None) -> None:
        self.saves = isinstance(given, str) and given == "store"
        self._reads = self.saves or given is None
        self._own: list[Note] = []
        if not (self._reads or isinstance(given, list | tuple)):
            raise Refusal(
                f"Invalid value for 'notes': {given!r} is not a list of texts or 'store'."
            )
        for text in () if self._reads else given or ():
            self.keep(checked("notes", text), "user")

    def keep(self, text: str, author: Author = "model") -> None:
        if (text := encodable(text).strip()) and all(note.text != text for note in self._own):
            self._own.append(Note(len(self._own) + 1, text, author, time.time()))

    def for_a_call(self, settings: Settings) -> tuple[Note, ...]:
        """Trouble with the store is a warning: the turn goes on without its notes."""
        # With tools, damage is better reported now than in place of the result of `remember`.
        wanted = settings.memory != "off" or (settings.tools and self.saves)
        try:
            return (*(store.load() if self._reads and wanted else ()), *self._own)
        except Refusal as refusal:
            remarks.warning(f"{refusal} No notes are sent.")
            return ()
