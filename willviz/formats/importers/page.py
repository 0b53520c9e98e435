"""Tells a pasted chat's own words from what stands around them: a title, or a site's page."""

import re
from collections.abc import Sequence

from willviz.formats.importers.vocabulary import INVISIBLE, PAGE

_ORDER = re.compile(
    r"(?i)(?:your?|be|act|answer|reply|respond|speak|keep|use|always|never|please|\w+ like)\b"
)
_RULE = re.compile(r"-{3,}|={3,}|\*{3,}|_{3,}")
_MARKUP = re.compile(r"</?\w+>|<!--|-->|^[\s>]*- |[*_`>|]")
_FIELD = re.compile(r"([^\W\d][\w -]{0,30}?) ?[:：]")
_DECORATION = re.compile(r"\s*(?:[|<]|> ?\[!|\[?!\[|#{2,6} |>\s*$)")
_FOOTER_LINES = 12  # how far from the end the site's warning is looked for


def is_a(kind: str, line: str) -> bool:
    """Whether a line is in that list of the vocabulary's `page` table."""
    return bool(PAGE[kind].fullmatch(line.strip().strip(INVISIBLE)))


def is_prompt(lines: Sequence[str]) -> bool:
    """Whether lines, of which none is blank, read as a system prompt. No lines at all do."""
    return all(map(_ORDER.match, lines)) or lines[0].startswith(("You are ", "You're ", "Act as "))


def export_notes(lines: Sequence[str]) -> set[int]:
    """The lines above a chat in which its exporter says when and where it was saved."""
    filled = {
        n: line
        for n, line in enumerate(lines)
        if line.strip() and not _RULE.fullmatch(line.strip())
    }
    words = {n: _MARKUP.sub("", line).strip() for n, line in filled.items()}
    fields = {n: found[1] for n, line in words.items() if (found := _FIELD.match(line))}
    titles = {n for n in filled if words[n].lower().startswith(("# ", "title:"))}
    if stamps := {n for n, line in words.items() if is_a("export_stamp", line)}:
        decorations = {n for n, line in filled.items() if _DECORATION.match(line)}
        return (stamps | decorations | fields.keys()) - set(sorted(titles)[:1])
    # A system prompt can have a date too, but it has more than such fields.
    known = {n for n, name in fields.items() if is_a("export_field", name)}
    return known if known | titles == filled.keys() else set()


def has_footer(lines: Sequence[str]) -> bool:
    return footer_start(lines) < len(lines)


def footer_start(lines: Sequence[str]) -> int:
    """Where the message box and the warning under the chat begin, or else the number of lines."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    for at in range(len(filled) - 1, max(0, len(filled) - _FOOTER_LINES) - 1, -1):
        if is_a("footer", lines[filled[at]]):
            while at > 1 and any(is_a(k, lines[filled[at - 1]]) for k in ("controls", "buttons")):
                at -= 1
            return filled[at]
    return len(lines)


def header_end(lines: Sequence[str]) -> int:
    """The number of lines down to the last that is known from a site's menus."""
    return max((n + 1 for n, line in enumerate(lines) if is_a("header", line)), default=0)


def split_title(lines: Sequence[str]) -> tuple[str, str]:
    """A title is a heading, or a few words that stand apart and are neither sentence nor order."""
    text = joined(lines)
    first, _, rest = text.partition("\n")
    line, below = first.strip(), rest.partition("\n")[0].strip()
    is_heading = re.match(r"(?i)#|title:", line) or _RULE.fullmatch(below)
    is_sentence = _ORDER.match(line) or line.endswith(tuple(".!:。！：।"))
    if is_heading or (line and len(line) <= 80 and not below and not is_sentence):
        return line, joined(rest.split("\n"))
    return "", text


def joined(lines: Sequence[str]) -> str:
    """Without the blank lines and rules that set turns apart. Indentation stays."""
    filled = [
        n
        for n, line in enumerate(lines)
        if line.strip(INVISIBLE).strip() and not _RULE.fullmatch(line.strip())
    ]
    text = "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""
    return text.rstrip().strip(INVISIBLE).rstrip()
