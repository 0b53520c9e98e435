"""A reply's Markdown as paragraphs. Qt parses it, and no HTML, image or link comes alive."""

from typing import NamedTuple

from PySide6.QtGui import QTextBlock, QTextDocument, QTextFormat, QTextListFormat

from willviz.core.language import tr
from willviz.ui.drawing.sketch import Highlight

_PROPERTY = QTextFormat.Property
_AMPERSAND = "\ufdd2"  # a noncharacter stands in for it, or Qt would read “&amp;” as HTML


class Passage(NamedTuple):
    """One line of a message before wrapping: a paragraph, a list item or a line of code."""

    text: str
    styles: tuple[Highlight, ...] = ()
    bullet: str = ""
    depth: int = 0
    code: bool = False


def passages(markdown: str) -> tuple[Passage, ...]:
    # Markdown joins a paragraph's lines unless they end in two spaces, and a chat app doesn't.
    lines = _read(markdown.replace("\n", "  \n"))
    found = [passage for _, passage in lines]
    if "\n" in markdown and any(passage.bullet for passage in found):
        # Qt then numbers each line of an item as an item, so the numbers come from joined lines.
        bullets = {at: passage.bullet for at, passage in _read(markdown)}
        found = [p._replace(bullet=bullets.get(at, "")) if p.bullet else p for at, p in lines]
    if not any(passage.text.strip() for passage in found):  # such as "42.", an empty list
        return (Passage(markdown),)
    kept = (each for each in found if each.text or each.code or each.bullet)
    return tuple(each._replace(text=each.text.replace(_AMPERSAND, "&")) for each in kept)


def _read(markdown: str) -> list[tuple[int, Passage]]:
    """Each passage, after the number of visible characters that stand before it."""
    document, found, before = QTextDocument(), [], 0
    source = markdown.replace("&", _AMPERSAND)
    document.setMarkdown(source, QTextDocument.MarkdownFeature.MarkdownNoHTML)
    for block in map(document.findBlockByNumber, range(document.blockCount())):
        found.append((before, _passage(block)))
        before += sum(map(len, block.text().split()))
    return found


def _passage(block: QTextBlock) -> Passage:
    form, items = block.blockFormat(), block.textList()
    if form.hasProperty(_PROPERTY.BlockCodeLanguage) or form.nonBreakableLines():
        return Passage(block.text().rstrip(), code=True)
    text, styles, units = "", [], block.text().encode("utf-16-le")
    for run in block.textFormats():
        look = run.format
        words = units[2 * run.start : 2 * (run.start + run.length)].decode("utf-16-le", "replace")
        if look.isImageFormat():
            words = tr(
                "[image: {description}]", description=look.stringProperty(_PROPERTY.ImageAltText)
            )
        elif look.anchorHref() and not look.anchorHref().endswith(words):
            words += f" ({look.anchorHref()})"
        style = look.fontWeight() > 500, look.fontItalic(), look.fontFixedPitch()
        if any(style):
            styles.append(Highlight(len(text), len(text) + len(words), "", "", *style))
        text += words
    depth = form.intProperty(_PROPERTY.BlockQuoteLevel) + form.indent()
    if not items:
        return Passage(text, tuple(styles), depth=depth)
    numbered = items.format().style() == QTextListFormat.Style.ListDecimal
    bullet = items.itemText(block) if numbered else "•"
    return Passage(text, tuple(styles), bullet, depth + items.format().indent())
