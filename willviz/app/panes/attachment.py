"""What the panes say about an attached document."""

from willviz.app.panes.phrases import shortened
from willviz.app.view.display_state import DisplayState
from willviz.core.attachment import Attachment
from willviz.core.language import tr
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import Added, Section, section_of

_LONGEST_NAME = 40


def attached_words(attachment: Attachment | None) -> str:
    """The line under the chat. It is empty if nothing is attached."""
    if attachment is None:
        return ""
    name = shortened(" ".join(attachment.name.split()), _LONGEST_NAME)
    if attachment.in_passages:
        return tr("{name} is attached, in passages.", name=name)
    return tr("{name} is attached, whole.", name=name)


def passage_place(source: Added, attachment: Attachment) -> str:
    return tr(
        "{passage:,} of {passages:,}", passage=source.number + 1, passages=len(attachment.passages)
    )


def passages_sent(prompt: Prompt) -> int:
    sent = (source for source in prompt.extra if source in prompt.parts)
    return sum(section_of(source) == Section.PASSAGE for source in sent)


def what_is_retrieved(display: DisplayState) -> str:
    """How much of a document in passages the model gets. It is empty for any other prompt."""
    prompt, attachment = display.prompt, display.prompt.attachment
    if not (attachment and attachment.in_passages and display.counted):
        return ""
    if display.turn is None and not display.state.draft.strip():
        return tr("Type a message, and the passages that best match it are added.")
    if sent := passages_sent(prompt):
        return tr(
            "Of the document's passages, the model gets {sent:,} of {passages:,}.",
            sent=sent,
            passages=len(attachment.passages),
        )
    if any(section_of(source) == Section.PASSAGE for source in prompt.extra):
        return tr("No passage fits the budget, so the model gets none of the document.")
    return tr("No passage matches the message, so the model gets none of the document.")
