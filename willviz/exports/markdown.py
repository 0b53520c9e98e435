"""The chat as Markdown. Only the headings are markup: whatever was said stays text."""

import re
from collections.abc import Iterator

from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.prompt.source import SUMMARY
from willviz.exports.branch import MARKS, labels, leading_blocks, printable, reasoning_apart

# Older renderers don't know the backslash before these.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# Each pattern begins with the characters that it is about, so that a search skips all others.
_INLINE = re.compile(
    r"""[\\`*\[\]|~$#{&<>@_:.] (?: (?<![_:.])
    | (?<=_) (?: (?<![^\W_]_) | (?![^\W_]) )
    | (?<=:) (?=//|[\w+-]+:)
    | (?<=[wW]{3}\.) )""",
    re.VERBOSE,
)
_LINE_START = re.compile(r"\n(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+=:])")
_LAID_OUT = re.compile(r"\n(?: +\S|```)")


def to_markdown(document: Document) -> str:
    sections = [f"# {_inline(document.name)}"]
    for block, mark in _sections(document):
        heading = " · ".join([block.role.capitalize(), *labels(block), *filter(None, [mark])])
        sections += [f"## {_inline(heading)}", _body(printable(block.text))]
    return "\n\n".join(filter(None, sections)) + "\n"


def _sections(document: Document) -> Iterator[tuple[Block, str]]:
    """Each block with its mark. A summary stands where it was written."""
    chat = document.chat
    attachment = document.settings.attachment
    for block in leading_blocks(document):
        in_passages = attachment and attachment.in_passages and block == attachment.block
        yield block, "sent only in passages" if in_passages else ""
    for node in (chat.nodes[index] for index in chat.path):
        if node.call and node.call.before and (summary := node.call.prompt.extra.get(SUMMARY)):
            yield summary.block, ""
        caveat = node.call.cache.caveat if node.call else ""
        for block in reasoning_apart(node.block):
            yield block, " · ".join(filter(None, [MARKS.get(node.mark), caveat]))


def _body(text: str) -> str:
    if "\t" in text or _LAID_OUT.search(f"\n{text}"):
        # Code needs its indentation, which only a fence keeps.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}text\n{text}\n{fence}"
    paragraphs = re.split(r"\n\s*\n", text.strip())
    return "\n\n".join(map(_paragraph, paragraphs))


def _paragraph(text: str) -> str:
    lines = _escape("\n".join(map(str.strip, text.split("\n"))))
    return _LINE_START.sub(r"\n\1\\\2", f"\n{lines}")[1:].replace("\n", "  \n")


def _inline(text: str) -> str:
    return _escape(printable(" ".join(text.split())))


def _escape(text: str) -> str:
    return _INLINE.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)
