"""A note that the chat never sent is no part of it, so nothing derived from one is stored.

“Why?” can still put such a note back, to show that it was missing. What it finds that way lasts
only as long as the window shows it.
"""

from collections.abc import Iterable
from dataclasses import replace

from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.notes import Note
from willviz.core.prompt.extras import notes_offered
from willviz.why.findings import Kept, Point, Verdict, is_whole
from willviz.why.forms import forms
from willviz.why.keys import FROM_A_NOTE


def is_only_in_an_unsent_note(fact: str, notes: Iterable[Note], chat: Chat) -> bool:
    if not any(forms(note.text, fact) for note in notes if note.text not in chat.notes):
        return False
    told = (block.text for block in chat.history if block.role != "assistant")
    return not any(forms(text, fact) for text in (*chat.notes, *told))


def only_those_sent(notes: Iterable[Note], chat: Chat) -> tuple[Note, ...]:
    """The others are blank, because a note's place in the store is also its place in a prompt."""
    return tuple(note if note.text in chat.notes else replace(note, text="") for note in notes)


def storable(document: Document) -> dict[str, Kept]:
    """The findings that a file may hold. Everything that writes findings takes them from here."""
    return {
        key: finding
        for key, finding in document.findings.items()
        if isinstance(finding, Kept)
        and (is_whole(finding) or isinstance(finding, Point))
        and not owes_to_an_unsent_note(key, finding, document.chat)
    }


def owes_to_an_unsent_note(key: str, finding: object, chat: Chat) -> bool:
    match finding:
        case Verdict(used_an_unsent_note=True):
            return True
        case Point(call=call) if call and not chat.notes.issuperset(notes_offered(call.prompt)):
            return True
    return key.startswith(FROM_A_NOTE)
