"""A made-up language, which shows up text that wasn't translated or doesn't fit.

Every ASCII letter becomes an accented one, so plain letters on screen bypassed the catalog. A text
grows by about as much as Spanish does.
"""

import io
import re
import sys
from functools import cache
from pathlib import Path
from string import ascii_letters

from babel.messages import Catalog
from babel.messages.pofile import write_po

from willviz.storage import paths
from willviz.storage.languages import compiling, shelf

sys.path.insert(0, str(Path(__file__).parents[1] / "packaging"))
import catalogs

CODE = "qps"
_ACCENTED = str.maketrans(ascii_letters, "áƀçđéƒĝĥíĵķĺɱñóƥʠŕšťúṽŵẋýžÁƁÇĐÉƑĜĤÍĴĶĹṀÑÓƤǪŔŠŤÚṼŴẊÝŽ")
_KEPT = re.compile(r"(\{[^{}]*\}|&\w)")  # a placeholder, or a menu's key


def _longer(word):
    return word[0] + word[0][: round(len(word[0]) / 4)].lower()


def disguised(english):
    parts = _KEPT.split(english)
    parts[::2] = [re.sub("[A-Za-z]+", _longer, words).translate(_ACCENTED) for words in parts[::2]]
    return "".join(parts)


@cache
def _po():
    catalog = Catalog("en", fuzzy=False)
    for message in list(catalogs.template())[1:]:
        forms = [disguised(form) for form in compiling.forms(message.id)]
        catalog.add(message.id, forms if forms[1:] else forms[0], context=message.context)
    write_po(data := io.BytesIO(), catalog, width=0)
    return data.getvalue()


def install():
    """Puts it in the test's home, where child processes find it too, and returns it."""
    paths.languages().mkdir(parents=True, exist_ok=True)
    (paths.languages() / f"{CODE}.po").write_bytes(_po())
    return shelf.load(CODE)


def plain_words(text):
    """The words of two letters or more that have no accent."""
    return re.findall(r"(?<![\w&])[A-Za-z]{2,}(?!\w)", text)
