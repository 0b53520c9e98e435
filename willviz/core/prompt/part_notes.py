"""What a template had to do to a block. A saved chat holds these in English."""

from willviz.core.language import Later

FOLDED = Later("folded into a user block")
JOINED = Later("joined to the block before")
AFTER_EMPTY = Later("an empty user block is put before it")
OWN_FORMAT = Later("in the template's own format")
LEFT_OUT = Later("the template leaves this out")
_BY_ENGLISH = {each.message: each for each in (FOLDED, JOINED, AFTER_EMPTY, OWN_FORMAT, LEFT_OUT)}


def in_words(note: str) -> str:
    """A part's note in the current language. One that a file made up stays as it is."""
    return str(_BY_ENGLISH.get(note, note))
