"""What a catalog's header says of it. Listing the languages parses none of their entries."""

import re
from contextlib import suppress
from dataclasses import dataclass

from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH
from willviz.storage import text
from willviz.storage.languages import shelf

_A_MODEL = "A language model"
_NEXT_ENTRY = re.compile(r'^msgid "[^"]', re.MULTILINE)


@dataclass(frozen=True)
class Credit:
    code: str
    name: str  # in the language's own words
    by_a_model: bool = False


def of(code: str) -> Credit:
    """A file of corrections doesn't rename the catalog that it corrects."""
    if code == ENGLISH.code:
        return Credit(code, "English")
    header = ""
    with suppress(OSError, ValueError, IndexError, Refusal):
        header = _NEXT_ENTRY.split(text.decode(shelf.files(code)[0].read_bytes()), 1)[0]
    name, translator = _field(header, "Language-Team"), _field(header, "Last-Translator")
    return Credit(code, name or code, translator == _A_MODEL)


def _field(header: str, name: str) -> str:
    """Without the address that may follow a name."""
    found = re.search(rf'"{name}:([^<\\"\n]*)', header)
    return found[1].strip() if found else ""
