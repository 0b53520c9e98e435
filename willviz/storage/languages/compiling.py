"""Reads `.po` files, and leaves out each entry that would fail or mislead when it is shown."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from gettext import c2py
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po

from willviz.core.errors import Refusal
from willviz.storage import text

_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
_BRACE = re.compile("[{}]")
_COUNTS_TRIED = 200


def read(path: Path) -> Catalog:
    """Its messages are in English, since they are for someone whose language is broken."""
    try:
        catalog = read_po(io.StringIO(text.decode(path.read_bytes())), abort_invalid=True)
        form_for = c2py(catalog.plural_expr)
        if not {form_for(n) for n in range(_COUNTS_TRIED)} <= set(range(catalog.num_plurals)):
            raise ValueError("its Plural-Forms chooses a form that it doesn't have")
    except PoFileError as error:
        where = f"line {error.lineno + 1} isn't part of a .po entry: {error.line[:80]}"
        raise Refusal(f"{path} wasn't used, because {where}") from None
    except Exception as error:  # Babel fails in many ways on a damaged header
        raise Refusal(f"{path} wasn't used: {error}.") from None
    return catalog


def forms(value: str | Iterable[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def is_translated(message: Message) -> bool:
    return bool(message.id) and any(forms(message.string)) and not message.fuzzy


def fault_in(message: Message, plural_forms: int) -> str:
    """Says what is wrong with a translated entry, if anything is."""
    english, translated = forms(message.id), forms(message.string)
    if not all(translated) or len(translated) != (plural_forms if message.pluralizable else 1):
        return f"it needs {plural_forms} plural forms"
    offered = [set(_PLACEHOLDER.findall(form)) for form in english]
    for number, form in enumerate(translated, 1):
        used, needed = set(_PLACEHOLDER.findall(form)), offered[-1]
        if number < len(translated):  # "one turn" may do without its count
            needed = {each for each in offered[0] & needed if not each.startswith("{count")}
        if unknown := used.difference(*offered):
            return f"the English has no {min(unknown)}"
        if lost := needed - used:
            return f"the translation lacks {min(lost)}"
        if _loose_braces(form) != _loose_braces(english[-1]):
            return "a brace is missing or one too many"
    return ""


def _loose_braces(form: str) -> Counter[str]:
    return Counter(_BRACE.findall(_PLACEHOLDER.sub("", form)))


def entry_name(path: Path, message: Message) -> str:
    line = f", line {message.lineno}" if message.lineno else ""
    return f"{path}{line}: “{forms(message.id)[0][:80]}”"


def compiled(sources: Iterable[Path]) -> tuple[bytes, list[str]]:
    """Returns the files as one `.mo`, and a sentence for each fault. The first sets the plurals."""
    whole, faults, entries = None, [], {}
    for path in sources:
        try:
            catalog = read(path)
        except Refusal as refusal:
            faults.append(str(refusal))
            continue
        whole = catalog if whole is None else whole
        for message in filter(is_translated, list(catalog)):
            if fault := fault_in(message, whole.num_plurals):
                faults.append(f"{entry_name(path, message)} wasn't used, because {fault}.")
            else:
                entries[message.context, forms(message.id)[0]] = message
    # A new header, so that nothing else in a damaged one can reach gettext.
    sound = Catalog("en")
    if whole is not None:
        sound.mime_headers = [("Plural-Forms", whole.plural_forms)]
    for message in entries.values():
        sound[message.id] = message
    write_mo(data := io.BytesIO(), sound)
    return data.getvalue(), faults
