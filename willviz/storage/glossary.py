"""The glossary: the terms that willviz uses, each with a definition of one sentence."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from willviz.storage import paths


@cache
def definitions() -> dict[str, str]:
    entries = tomllib.loads(paths.bundled("resources/glossary.toml").read_text("utf-8"))["entry"]
    return {entry["term"]: entry["definition"] for entry in entries}


@cache
def _pattern(terms: tuple[str, ...]) -> tuple[dict[str, str], re.Pattern[str]]:
    """Returns the term behind each singular and plural, and a pattern that finds them."""
    forms = {
        form.lower(): term
        for term in terms
        for form in (f"{term}s", re.sub("y$", "ies", term), term)
    }
    longest_first = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    # Quoted words are the user's or the model's, so they are matched only to be passed over.
    return forms, re.compile(rf"“[^”]*”|\b({longest_first})\b", re.IGNORECASE)


def places_of(terms: tuple[str, ...], text: str) -> Iterator[tuple[int, int, str]]:
    """Yields the start, the end and the term for the first use of each of these terms in a text.

    The text's author names the terms, since only they know that "memory" isn't meant as RAM.
    """
    (forms, pattern), seen = _pattern(terms), set()
    for found in pattern.finditer(text) if terms else ():
        if (term := forms.get((found[1] or "").lower())) and term not in seen:
            seen.add(term)
            yield *found.span(), term
