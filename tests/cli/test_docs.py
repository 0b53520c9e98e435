"""docs/commands.md says what the commands really take."""

import re
from pathlib import Path

import click

from tests.storage.recordings import recorded
from willviz.cli import json_output, root

PAGE = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")


def commands(group=root.willviz, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_has_a_row():
    documented = re.findall(r"^\| `willviz ([a-z][a-z ]*[a-z])", PAGE, re.MULTILINE)
    assert sorted(documented) == sorted(name for name, _ in commands())


def test_every_option_is_listed_with_its_value_and_the_commands_that_take_it():
    taken = {}
    for name, command in commands():
        for option in command.params:
            if isinstance(option, click.Option):
                value = option.metavar or "|".join(getattr(option.type, "choices", ()))
                usage = f"{option.opts[0]} {value}".strip()
                taken.setdefault(usage, set()).add(name.split()[0])
    rows = re.findall(r"^\| `(--[^`]+)` \| ([a-z, ]+) \|", PAGE, re.MULTILINE)
    assert {usage.replace("\\", ""): set(names.split(", ")) for usage, names in rows} == taken


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def test_every_json_field_is_described():
    document = recorded("Hi")
    call = document.chat.nodes[-1].call
    record = json_output.call_record(call, json_output.rows(call.prompt, (), document.token_counts))
    assert {key for key in keys(record) if f'"{key}"' not in PAGE} == set()
