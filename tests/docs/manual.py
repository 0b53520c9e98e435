"""The manual's pages, parsed as Markdown."""

import re
import shlex
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MARKDOWN = MarkdownIt().enable("table")


class Page:
    def __init__(self, path):
        self.path = path
        self.name = path.relative_to(ROOT).as_posix()
        self.text = path.read_text("utf-8")
        self.blocks = MARKDOWN.parse(self.text)
        self.spans = [span for block in self.blocks for span in block.children or ()]

    def code(self):
        return [span.content for span in self.spans if span.type == "code_inline"]

    def fences(self, language):
        return [b.content for b in self.blocks if b.type == "fence" and b.info == language]

    def examples(self):
        """Each line of the shell examples, as its words."""
        lines = "".join(self.fences("sh")).replace("\\\n", "").splitlines()
        return [shlex.split(line, comments=True) for line in lines]

    def links(self):
        return [s.attrs[key] for s in self.spans for key in ("href", "src") if key in s.attrs]

    def anchors(self):
        """The headings, as GitHub names them in an address."""
        headings = re.findall(r"^#+ (.*)", self.text, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    def first_column(self, heading):
        """The first cell of each row in the tables under a heading."""
        section = self.text.split(f"# {heading}\n")[1].split("\n#")[0]
        return re.findall(r"^\| (.*?) \|.*$(?!\n\|-)", section, re.MULTILINE)


PAGES = [Page(path) for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))]


def page(name):
    return next(each for each in PAGES if each.name == f"docs/{name}")
