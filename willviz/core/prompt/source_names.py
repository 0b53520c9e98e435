"""How a block's source is stored in a file or a key: an index, a name, or both, as in "note:3"."""

from willviz.core.prompt.source import Added, Section, Source

_NAMES = {
    Section.TEMPLATE: "template",
    Section.SYSTEM: "system",
    Section.TOOLS: "tools",
    Section.DOCUMENT: "document",
    Section.PASSAGE: "passage",
    Section.NOTE: "note",
    Section.SUMMARY: "summary",
    Section.RECALLED: "recalled",
    Section.EXAMPLE: "example",
    Section.OPEN: "open",
}
_NUMBERED = (Section.PASSAGE, Section.NOTE, Section.RECALLED, Section.EXAMPLE)
_SECTIONS = {name: section for section, name in _NAMES.items()}


def spell(source: Source) -> int | str:
    if isinstance(source, int):
        return source
    name = _NAMES[source.section]
    return f"{name}:{source.number}" if source.number or source.section in _NUMBERED else name


def read(spelled: int | str) -> Source:
    if isinstance(spelled, int):
        return spelled
    name, _, number = spelled.partition(":")
    return Added(_SECTIONS[name], int(number or 0))
