"""Builds HTML. Any string that wasn't built here is text, and is escaped."""

from html import escape

from willviz.exports.branch import printable


class Html(str):
    __slots__ = ()


def join(*children: str) -> Html:
    return Html("".join(c if isinstance(c, Html) else escape(printable(c)) for c in children))


def tag(selector: str, *children: str, **attributes: object) -> Html:
    """`selector` is a name and its classes, as in CSS: "div.block.user"."""
    name, *classes = selector.split(".")
    if any(classes):
        attributes["class"] = " ".join(filter(None, classes))
    pairs = (f' {key.replace("_", "-")}="{join(str(v))}"' for key, v in attributes.items())
    return Html(f"<{name}{''.join(pairs)}>{join(*children)}</{name}>")
