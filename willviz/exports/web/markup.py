"""Builds HTML. Any string that wasn't built here is text, and is escaped."""

from html import escape

from willviz.exports.branch import printable

_VOID = ("input", "link", "meta")


class Html(str):
    __slots__ = ()


def join(*children: str) -> Html:
    return Html("".join(c if isinstance(c, Html) else escape(printable(c)) for c in children))


def tag(selector: str, *children: str, **attributes: object) -> Html:
    """`selector` is a name and its classes, as in CSS: "div.block.user". None is no attribute."""
    name, *classes = selector.split(".")
    if any(classes):
        attributes["class"] = " ".join(filter(None, classes))
    given = ((key, value) for key, value in attributes.items() if value is not None)
    pairs = (f' {key.replace("_", "-")}="{join(str(v))}"' for key, v in given)
    end = "/>" if name in _VOID else f">{join(*children)}</{name}>"
    return Html(f"<{name}{''.join(pairs)}{end}")


def placed(**shares: float) -> str:
    """Classes that set --x, --y or --w to a share, since a page allows no inline style."""
    return "".join(f".{axis}{round(1000 * min(1, max(0, s)))}" for axis, s in shares.items())
