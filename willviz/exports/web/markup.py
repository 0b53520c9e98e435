"""Builds HTML. Any string that wasn't built here is text, and is escaped."""

import re
from html import escape

from willviz.exports.branch import printable

_VOID = ("input", "link", "meta")
_NOT_AS_IT_IS = re.compile(r"""[&<>"'\x00-\x1f\x7f-\x9f]""")


class Html(str):
    __slots__ = ()


def _written(text: str) -> str:
    """A long handout has millions of texts, and looking is much quicker than replacing."""
    if type(text) is Html or not _NOT_AS_IT_IS.search(text):
        return text
    return escape(printable(text))


def join(*children: str) -> Html:
    return Html("".join(map(_written, children)))


def filled(message: str, **children: str) -> Html:
    """A translated message, with text or markup in the place of each of its placeholders."""
    parts = re.split(r"\{(\w+)\}", message)
    parts[1::2] = [children[name] for name in parts[1::2]]
    return join(*parts)


def tag(selector: str, *children: str, **attributes: object) -> Html:
    """`selector` is a name and its classes, as in CSS: "div.block.user". None is no attribute."""
    name, _, classes = selector.partition(".")
    start = f"<{name}"
    for key, value in attributes.items():
        if value is not None:
            start += f' {key.replace("_", "-")}="{_written(str(value))}"'
    if classes and (names := classes.replace(".", " ").split()):
        start += f' class="{_written(" ".join(names))}"'
    if name in _VOID:
        return Html(f"{start}/>")
    return Html(f"{start}>{''.join(map(_written, children))}</{name}>")


def placed(**shares: float) -> str:
    """Classes that set --x, --y or --w to a share, since a page allows no inline style."""
    return "".join([f".{axis}{thousandths(share)}" for axis, share in shares.items()])


def thousandths(share: float) -> int:
    return 0 if share < 0 else 1000 if share > 1 else round(1000 * share)
