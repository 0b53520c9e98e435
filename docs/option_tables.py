"""Writes the tables of options in commands.md from the real commands.

    python docs/option_tables.py

Options that the same commands take share a table, and the rest stand in a last one.
"""

from collections.abc import Iterator
from pathlib import Path

import click

from willviz.cli import root

PAGE = Path(__file__).with_name("commands.md")
START = "<!-- Written from the commands by `python docs/option_tables.py`. -->\n"
END = "<!-- End of the generated tables. -->\n"
FEWEST_IN_A_TABLE = 3


def commands(
    group: click.Group = root.willviz, prefix: str = ""
) -> Iterator[tuple[str, click.Command]]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def _cells(option: click.Option) -> tuple[str, str]:
    value = option.metavar or "|".join(getattr(option.type, "choices", ()))
    usages = (f"{name} {value}".strip() for name in (*option.opts, *option.secondary_opts))
    meaning = f"{option.help} Required." if option.required else f"{option.help}"
    return ", ".join(f"`{usage}`" for usage in usages), meaning


def _listed(names: tuple[str, ...]) -> str:
    """A group's name stands for its commands if all of them are meant."""
    unmeant = {name.split()[0] for name, _ in commands() if name not in names}
    short = {name if name.split()[0] in unmeant else name.split()[0] for name in names}
    return ", ".join(f"`{name}`" for name in sorted(short))


def _table(head: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    first, *rest = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (head, *rows))
    return f"| {first} |\n{'|---' * len(head)}|\n" + "".join(f"| {line} |\n" for line in rest)


def markdown() -> str:
    takers: dict[tuple[str, ...], list[str]] = {}
    for name, command in commands():
        for option in command.params:
            if isinstance(option, click.Option):
                takers.setdefault(_cells(option), []).append(name)
    shared: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for row, names in takers.items():
        shared.setdefault(tuple(names), []).append(row)
    tables, others = [], list[tuple[str, ...]]()
    for taking, rows in shared.items():
        if len(rows) >= FEWEST_IN_A_TABLE:
            tables.append(f"For {_listed(taking)}:\n\n{_table(('Option', 'Meaning'), rows)}")
        else:
            others += [(*row, _listed(taking)) for row in rows]
    last = _table(("Option", "Meaning", "Commands"), sorted(others))
    return "\n".join([*tables, f"The other options:\n\n{last}"])


def updated(page: str) -> str:
    return f"{page[: page.index(START)]}{START}\n{markdown()}\n{page[page.index(END) :]}"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
