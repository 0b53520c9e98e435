"""Finds and loads a language. A `.po` file in the home adds one, or corrects a shipped one."""

import hashlib
import io
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from gettext import GNUTranslations
from pathlib import Path

from willviz import __version__
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Language, Numerals
from willviz.storage import home, paths
from willviz.storage.writing import write_atomically

# The catalog "zh" is in Simplified Chinese, which these users didn't ask for.
_TRADITIONAL = {"Hant", "TW", "HK", "MO"}


def _folders() -> tuple[Path, Path]:
    return paths.bundled("resources/languages"), paths.languages()


def codes() -> list[str]:
    found = {file.stem for folder in _folders() for file in folder.glob("[a-z]*.po")}
    return [ENGLISH.code, *sorted(found - {ENGLISH.code})]


def files(code: str) -> list[Path]:
    """A later file's entries replace an earlier one's."""
    return [file for folder in _folders() for file in folder.glob("*.po") if file.stem == code]


def _parts(tag: str) -> list[str]:
    """Of a tag as any system writes it, such as "es-MX" or "es_MX.UTF-8"."""
    return tag.partition(".")[0].partition("@")[0].replace("-", "_").split("_")


def _code_for(tag: str, known: list[str]) -> str | None:
    base, *rest = _parts(tag)
    exact = [f"{base}_{part}" for part in rest]
    is_traditional = base == "zh" and "Hans" not in rest and not _TRADITIONAL.isdisjoint(rest)
    return next((c for c in (exact if is_traditional else [*exact, base]) if c in known), None)


def choose(wanted: str, system: Iterable[str]) -> Language:
    """The wanted language, or else the first of the system's that willviz has, or else English.

    The system's region decides how numbers are written: 2.048 in Spain, and 2,048 in Mexico.
    """
    known = codes()
    offers = [(code, tag) for tag in system if (code := _code_for(tag, known))]
    if wanted in known:
        offers = [*(offer for offer in offers if offer[0] == wanted), (wanted, wanted)]
    return load(offers[0][0], "_".join(_parts(offers[0][1]))) if offers else ENGLISH


def load(code: str, tag: str = "") -> Language:
    """It never fails: whatever is broken or missing stays English, and is among the `faults`."""
    if code == ENGLISH.code:
        return ENGLISH
    catalog, faults = _catalog(code)
    return Language(code, tag or code, catalog, _numerals(tag or code), faults)


def _catalog(code: str) -> tuple[GNUTranslations, tuple[str, ...]]:
    """Parsing a catalog takes half as long as opening the window, so its compiled form is kept."""
    sources, kept = files(code), None
    with suppress(OSError, ValueError, LookupError, struct.error):
        state = hashlib.sha256(b"".join([__version__.encode(), *map(Path.read_bytes, sources)]))
        kept = paths.languages() / "compiled" / f"{code}-{state.hexdigest()[:16]}.mo"
        return GNUTranslations(io.BytesIO(kept.read_bytes())), ()

    from willviz.storage.languages.compiling import compiled

    data, faults = compiled(sources)
    if kept and not faults:  # a broken one is read again each time, and so reported again
        with suppress(OSError, Refusal):
            for older in kept.parent.glob(f"{code}-*.mo"):
                older.unlink()
            home.make_folder(kept.parent)
            write_atomically(kept, data)
    return GNUTranslations(io.BytesIO(data)), tuple(faults)


def _numerals(tag: str) -> Numerals | None:
    from babel import Locale, UnknownLocaleError, numbers  # English starts without it

    for name in (tag, _parts(tag)[0]):
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(name)
            return Numerals(
                numbers.get_group_symbol(locale),
                numbers.get_decimal_symbol(locale),
                numbers.format_percent(0, locale=locale).replace("0", ""),
                partial(
                    numbers.format_compact_decimal,
                    format_type="long",
                    locale=locale,
                    fraction_digits=1,
                ),
            )
    return None
