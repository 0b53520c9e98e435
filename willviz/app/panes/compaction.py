"""The words of the compaction pane."""

from willviz.core.conversation.log import ContextEdit
from willviz.core.language import Later
from willviz.core.units import plural
from willviz.why.losses import Detail, unreadable

TITLE = Later("What compaction lost")
SUMMARY = Later("The summary")
NONE = Later("No summary has taken the place of any turn.")


def replaced_words(edit: ContextEdit) -> str:
    return f"It replaced {plural(len(edit.removed), 'block')}"


def lost_words(edit: ContextEdit, lost: tuple[Detail, ...] | None) -> str:
    if unreadable(edit):
        return ""
    if lost is None:
        return "Looking for what it lost…"
    if lost:
        return f"No longer there: {len(lost):,} of your details"
    return "No instruction, name, number or path is missing"
