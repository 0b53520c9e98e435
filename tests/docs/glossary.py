"""Writes the glossary page from its data file: python -m tests.docs.glossary"""

import tomllib

from tests.docs.manual import ROOT

PAGE = ROOT / "docs" / "reference" / "glossary.md"
ENTRIES = tomllib.loads((ROOT / "resources" / "glossary.toml").read_text("utf-8"))["entry"]
HEAD = """\
<!-- Written from resources/glossary.toml by `python -m tests.docs.glossary`. -->
# Glossary

| Term | Definition |
|---|---|
"""


def markdown():
    return HEAD + "".join(f"| {entry['term']} | {entry['definition']} |\n" for entry in ENTRIES)


if __name__ == "__main__":
    PAGE.write_text(markdown(), "utf-8")
