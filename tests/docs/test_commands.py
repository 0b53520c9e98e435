"""The manual names the real commands and options, and docs/commands.md names them all."""

import re
import shlex

import click
import pytest

from docs import option_tables
from docs.option_tables import commands
from tests.docs.manual import PAGES, ROOT, page
from tests.storage.recordings import recorded
from willviz.cli import root
from willviz.session import records

PAGE = page("commands.md").text
BUILD = (ROOT / "packaging" / "installers" / "command.py").read_text("utf-8")
BUILD_OPTIONS = set(re.findall(r'option\(\s*"(--[a-z-]+)"', BUILD))


def test_every_command_has_a_row():
    documented = re.findall(r"^\| `willviz ([a-z][a-z ]*[a-z])", PAGE, re.MULTILINE)
    assert sorted(documented) == sorted(name for name, _ in commands())


def test_the_tables_of_options_are_up_to_date():
    assert option_tables.updated(PAGE) == PAGE, "Run: python docs/option_tables.py"


def test_every_option_is_listed_with_its_value_and_the_commands_that_take_it():
    taken = {
        (f"{flag} {option.metavar or '|'.join(getattr(option.type, 'choices', ()))}".strip(), name)
        for name, command in commands()
        for option in command.params
        if isinstance(option, click.Option)
        for flag in (*option.opts, *option.secondary_opts)
    }
    listed, heading = set(), ""
    for line in option_tables.markdown().splitlines():
        if line.startswith("For "):
            heading = line
        elif line.startswith("| `--"):
            usages, _, *own = line.replace("\\|", "|").split(" | ")
            named = set(re.findall(r"`(.*?)`", own[0] if own else heading))
            meant = [name for name, _ in commands() if named & {name, name.split()[0]}]
            listed |= {(usage, name) for usage in re.findall(r"`(.*?)`", usages) for name in meant}
    assert listed == taken


def options(command):
    return {
        "--help",
        *(name for option in command.params for name in (*option.opts, *option.secondary_opts)),
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_line_is_a_real_command_with_its_own_options(page):
    quoted = [shlex.split(code) for code in page.code() if code.startswith("willviz ")]
    for program, *words in (*quoted, *page.examples()):
        if words[:1] == ["packaging/run.py"]:
            program, words = "willviz", words[1:]
        if program != "willviz" or words[:1] in ([], ["test"]):
            continue
        given = {word for word in words if word.startswith("--")}
        if words[0] == "build":
            assert given <= BUILD_OPTIONS
            continue
        command = root.willviz
        if words[0].startswith("--") and words != ["--version"]:
            command = command.commands["open"]
        while isinstance(command, click.Group) and words and not words[0].startswith("--"):
            command = command.commands[words.pop(0)]
        assert given <= options(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_option_that_is_named_alone_exists(page):
    real = BUILD_OPTIONS.union(*(options(command) for _, command in commands()))
    assert {code.split()[0] for code in page.code() if code.startswith("--")} <= real


def test_every_option_of_the_build_has_a_row():
    cells = page("teachers/installer.md").first_column("Steps")
    assert {cell.strip("`").split()[0] for cell in cells} == BUILD_OPTIONS


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def test_every_json_field_is_described():
    document = recorded("Hi")
    call = document.chat.nodes[-1].call
    record = records.call_record(
        call, records.listed_blocks(call.prompt, (), document.token_counts)
    )
    assert {key for key in keys(record) if f'"{key}"' not in PAGE} == set()
