"""What the panes say about an attached document."""

from willviz.app.panes.phrases import shortened
from willviz.app.view.display_state import DisplayState
from willviz.core.attachment import Attachment
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import DOCUMENT, Added, Section, Source, section_of

_LONGEST_NAME = 40


def attached_words(attachment: Attachment | None) -> str:
    """The line under the chat. It is empty if nothing is attached."""
    if attachment is None:
        return ""
    name = shortened(" ".join(attachment.name.split()), _LONGEST_NAME)
    if attachment.in_passages:
        return f"{name} is attached, in passages."
    return f"{name} is attached, whole."


def role_word(source: Source) -> str:
    """What the stack calls a block of the document. It is empty for any other."""
    if source == DOCUMENT:
        return "document"
    return "passage" if section_of(source) == Section.PASSAGE else ""


def passage_place(source: Added, attachment: Attachment) -> str:
    return f"{source.number + 1:,} of {len(attachment.passages):,}"


def passages_sent(prompt: Prompt) -> int:
    sent = (source for source in prompt.extra if source in prompt.parts)
    return sum(section_of(source) == Section.PASSAGE for source in sent)


def what_is_retrieved(display: DisplayState) -> str:
    """How much of a document in passages the model gets. It is empty for any other prompt."""
    prompt, attachment = display.prompt, display.prompt.attachment
    if not (attachment and attachment.in_passages and display.counted):
        return ""
    if display.turn is None and not display.state.draft.strip():
        return "Type a message, and the passages that best match it are added."
    if sent := passages_sent(prompt):
        return f"Of the document's passages, the model gets {sent} of {len(attachment.passages):,}."
    if any(section_of(source) == Section.PASSAGE for source in prompt.extra):
        return "No passage fits the budget, so the model gets none of the document."
    return "No passage matches the message, so the model gets none of the document."
