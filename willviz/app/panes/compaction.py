"""The words of the compaction pane."""

from willviz.core import amounts
from willviz.core.conversation.log import ContextEdit
from willviz.core.language import Later, tr, tr_as
from willviz.why.losses import Detail, unreadable

TITLE = Later("What compaction lost")
SUMMARY = Later("The summary")
NONE = Later("No summary has taken the place of any turn.")


def replaced_words(edit: ContextEdit) -> str:
    return tr_as("a summary", "It replaced {blocks}", blocks=amounts.blocks(len(edit.removed)))


def lost_words(edit: ContextEdit, lost: tuple[Detail, ...] | None) -> str:
    if unreadable(edit):
        return ""
    if lost is None:
        return tr_as("a summary", "Looking for what it lost…")
    if lost:
        return tr("No longer there: {lost:,} of your details", lost=len(lost))
    return tr("No instruction, name, number or path was found missing")
