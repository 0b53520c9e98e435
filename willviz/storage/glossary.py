"""The glossary: the terms that willviz uses, each with a definition of one sentence.

A term is known by its English name in every language.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from willviz.core.language import translation
from willviz.storage import paths

# The contexts of its entries in a catalog.
NAME, FORMS, DEFINITION = "glossary term", "glossary term in a sentence", "glossary definition"

# A letter of a script that puts spaces between its words, as Thai, Chinese and Japanese don't.
_SPACED = r"[^\W\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff]"
_QUOTATION = "“[^”]*”|«[^»]*»|「[^」]*」"


@cache
def in_english() -> dict[str, str]:
    entries = tomllib.loads(paths.bundled("resources/glossary.toml").read_text("utf-8"))["entry"]
    return {entry["term"]: entry["definition"] for entry in entries}


def definitions() -> dict[str, str]:
    return {term: translation(DEFINITION, text) for term, text in in_english().items()}


def name(term: str) -> str:
    return translation(NAME, term)


def english_forms(term: str) -> str:
    """The singular and the plural. A translator gives as many forms as their language needs."""
    return f"{term}|{re.sub('y$', 'ie', term)}s".lower()


def _whole(form: str) -> str:
    before = f"(?<!{_SPACED})" if re.match(_SPACED, form[0]) else ""
    after = f"(?!{_SPACED})" if re.match(_SPACED, form[-1]) else ""
    return f"{before}({re.escape(form)}){after}"


def _first_uses(forms: dict[str, str], text: str) -> dict[str, tuple[int, int]]:
    each = [(form.strip(), term) for term, listed in forms.items() for form in listed.split("|")]
    longest_first = sorted((pair for pair in each if pair[0]), key=lambda pair: -len(pair[0]))
    # Quoted words are the user's or the model's, so they are matched only to be passed over.
    pattern = "|".join([_QUOTATION, *(_whole(form) for form, _ in longest_first)])
    uses: dict[str, tuple[int, int]] = {}
    for found in re.finditer(pattern, text, re.IGNORECASE):
        if found.lastindex:
            uses.setdefault(longest_first[found.lastindex - 1][1], found.span())
    return uses


def places_of(terms: tuple[str, ...], text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start, the end and the term for the first use of each of these terms in a text.

    The text's author names the terms, since only they know that "memory" isn't meant as RAM.
    A text may have stayed English, so a term that isn't found is looked for in English too.
    """
    if not terms:
        return
    english = {term: english_forms(term) for term in terms}
    own = {term: f"{name(term)}|{translation(FORMS, forms)}" for term, forms in english.items()}
    uses, end = _first_uses(english, text) | _first_uses(own, text), 0
    for term, (start, stop) in sorted(uses.items(), key=lambda use: (use[1][0], -use[1][1])):
        if start >= end:
            end = stop
            yield start, stop, term
