"""The glossary: the terms that willviz uses, each with a definition of one sentence.

A term is known by its English name in every language.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from willviz.core.language import ENGLISH, current, translation
from willviz.core.lexicon import is_ideographic
from willviz.storage import paths

# The contexts of its entries in a catalog.
NAME, FORMS, DEFINITION = "glossary term", "glossary term in a sentence", "glossary definition"

_QUOTATION = re.compile("“[^”]*”|«[^»]*»|「[^」]*」")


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


def _is_one_word(pair: str) -> bool:
    """Whether two neighbouring characters are letters of a script that has spaces between words."""
    return len(pair) == 2 and pair.isalnum() and not any(map(is_ideographic, pair))


def _first_uses(forms: dict[str, str], text: str) -> dict[str, tuple[int, int]]:
    each = [(form.strip(), term) for term, listed in forms.items() for form in listed.split("|")]
    # Quoted words are the user's or the model's. A longer term comes before one that is inside it.
    taken = [quoted.span() for quoted in _QUOTATION.finditer(text)]
    uses: dict[str, tuple[int, int]] = {}
    for form, term in sorted((pair for pair in each if pair[0]), key=lambda pair: -len(pair[0])):
        for found in re.finditer(re.escape(form), text, re.IGNORECASE):
            start, stop = span = found.span()
            is_cut = any(_is_one_word(text[edge - 1 : edge + 1]) for edge in span if edge)
            if not (is_cut or any(low < stop and start < high for low, high in taken)):
                taken.append(span)
                uses[term] = min(span, uses.get(term, span))
    return uses


def places_of(terms: tuple[str, ...], text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start, the end and the term for the first use of each of these terms in a text.

    The text's author names the terms, since only they know that "memory" isn't meant as RAM.
    A text may have stayed English, so a term that isn't found is looked for in English too.
    """
    if not terms:
        return
    english = {term: english_forms(term) for term in terms}
    uses, end = _first_uses(english, text), 0
    if current() is not ENGLISH:
        own = {term: f"{name(term)}|{translation(FORMS, forms)}" for term, forms in english.items()}
        uses |= _first_uses(own, text)
    for term, (start, stop) in sorted(uses.items(), key=lambda use: (use[1][0], -use[1][1])):
        if start >= end:
            end = stop
            yield start, stop, term
