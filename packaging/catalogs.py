"""Keeps the translation catalogs in step with the source.

python3 packaging/run.py catalogs [CODE…]   updates the template and the catalogs, or starts one
python3 packaging/run.py check              fails on a stale catalog or a mismatched placeholder
"""

import ast
import io
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import write_po

from willviz.core.errors import Refusal
from willviz.storage.languages import compiling

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "resources" / "languages"
TEMPLATE = "willviz.pot"
_NOTE = "# Translators:"

Key = tuple[str | None, tuple[str, ...]]  # a context, and a message's English forms


def _calls(path: Path) -> Iterator[tuple[Key, list[str]]]:
    """Babel's own reader of Python misses calls inside calls and f-strings."""
    source = path.read_text("utf-8")
    lines = source.splitlines()
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = call.func.id if isinstance(call.func, ast.Name) else ""
        if name not in ("tr", "tr_as", "tr_count", "Later"):
            continue
        given = call.args[:2] + [k.value for k in call.keywords if name == "Later"]
        texts = [a.value for a in given if isinstance(a, ast.Constant) and isinstance(a.value, str)]
        if len(texts) < len(given):
            if path.name == "language.py":
                continue
            raise Refusal(f"{path}, line {call.lineno}: {name} needs its message as a literal.")
        above = lines[call.lineno - 2].strip()
        notes = [above.removeprefix(_NOTE).strip()] if above.startswith(_NOTE) else []
        if name == "tr_as":
            yield (texts[0], (texts[1],)), notes
        elif name == "Later":
            yield (texts[1] if texts[1:] else None, (texts[0],)), notes
        else:
            yield (None, tuple(texts)), notes


def template() -> Catalog:
    """Every message, with the files that use it. Lines would change with every edit."""
    from willviz.lessons.format.translatable import data_texts

    found = Catalog(project="willviz", header_comment="# The words of willviz.", fuzzy=False)
    for text in data_texts():
        found.add(text.text, None, [(text.file, 0)], (), text.notes, context=text.context)
    for path in sorted((ROOT / "willviz").rglob("*.py")):
        place = [(path.relative_to(ROOT).as_posix(), 0)]
        for (context, forms), notes in _calls(path):
            found.add(forms if forms[1:] else forms[0], None, place, (), notes, context=context)
    for message in found:
        message.flags.discard("python-format")  # "50% of" isn't one
    return found


def _keys(catalog: Catalog) -> set[Key]:
    return {(each.context, tuple(compiling.forms(each.id))) for each in catalog if each.id}


def problems(folder: Path, wanted: Catalog) -> Iterator[str]:
    for path in [folder / TEMPLATE, *sorted(folder.glob("*.po"))]:
        try:
            catalog = compiling.read(path)
        except Refusal as refusal:
            yield str(refusal)
            continue
        if stale := _keys(catalog) ^ _keys(wanted):
            example = min(forms[0] for _, forms in stale)
            yield (
                f"{path} is stale in {len(stale)} of its entries, such as “{example[:60]}”. "
                "Run: python3 packaging/run.py catalogs"
            )
        for message in filter(compiling.is_translated, list(catalog)):
            if fault := compiling.fault_in(message, catalog.num_plurals):
                yield f"{compiling.entry_name(path, message)}: {fault}."


def write(path: Path, catalog: Catalog) -> None:
    for message in catalog:
        message.flags.discard("python-format")
    write_po(data := io.BytesIO(), catalog, width=0, ignore_obsolete=True, include_lineno=False)
    # Dates and the like would change with every run, or name people who don't exist.
    unwanted = (
        b'"Project-',
        b'"POT-',
        b'"PO-Rev',
        b'"Report-',
        b'"Generated-',
        b'"Last-Translator: FULL',
    )
    lines = data.getvalue().replace(b" <LL@li.org>", b"").splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if not line.startswith(unwanted)))


def update(folder: Path, wanted: Catalog, new: list[str]) -> None:
    """A reworded message keeps its old translation as a suggestion, which isn't shown."""
    write(folder / TEMPLATE, wanted)
    for path in sorted({*folder.glob("*.po"), *(folder / f"{code}.po" for code in new)}):
        catalog = compiling.read(path) if path.exists() else Catalog(path.stem, fuzzy=False)
        catalog.project, catalog.header_comment = wanted.project, wanted.header_comment
        catalog.update(wanted)
        write(path, catalog)


def main(arguments: list[str]) -> str | None:
    try:
        if arguments == ["--check"]:
            return "\n".join(problems(FOLDER, template())) or None
        update(FOLDER, template(), arguments)
    except (Refusal, ValueError) as error:
        return str(error)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
