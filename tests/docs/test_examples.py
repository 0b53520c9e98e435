"""The manual's examples run as they are written."""

import json
import shutil

import pytest

from docs import option_tables
from tests.cli.shell import CHAT, willviz, write
from tests.docs.manual import PAGES, ROOT, page
from tests.lessons.handed_in import hand_in
from willviz.cli import root
from willviz.core.errors import Refusal
from willviz.formats import importers
from willviz.lessons.format import library

(LESSON,) = page("teachers/writing-lessons.md").fences("toml")
WITH_A_MODEL = {
    name.split()[0]
    for name, command in option_tables.commands()
    if any("--model" in option.opts for option in command.params)
}


def commands(page):
    """Its examples that need no window. test_commands.py checks the options of the others."""
    examples = [words[1:] for words in page.examples() if words[0] == "willviz"]
    ending = set(root.willviz.commands) - {"open", "serve"}  # those two run until they are closed
    return [words for words in examples if words and words[0] in ending]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The files that the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "chat.json", CHAT)
    for name in ("chat.willviz", "seen.willviz"):  # the second stands for what `serve` saves
        shutil.copy(ROOT / "tests" / "samples" / "chat-v1.willviz", name)
    shutil.copy(ROOT / "tests/formats/importers/fixtures/claude_code.jsonl", "session.jsonl")
    (tmp_path / "colour.toml").write_text(LESSON, "utf-8")
    hand_in(tmp_path / "handed-in" / "answers.json", "Ann")


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_run_in_order(page, model_path):
    for words in commands(page):
        recorded = "--recorded" in words or words[1:2] in (["export"], ["course"], ["answers"])
        takes_model = words[0] in WITH_A_MODEL and not recorded
        model = ["--model", str(model_path)] if takes_model else []
        short = ["--max-tokens", "8"] if words[0] in {"ask", "explain", "compare"} else []
        willviz(*words, *model, *short)


def test_the_readmes_python_forgets_the_name(model_path, capsys):
    (code,) = PAGES[0].fences("python")
    exec(code.replace("Session()", f"Session(model={str(model_path)!r})"), {})
    assert "was dropped" in capsys.readouterr().out


def test_the_mistake_in_a_lesson_is_reported_as_quoted(tmp_path):
    path = tmp_path / "colour.toml"
    path.write_text(LESSON.replace("prompt_tokens", "promt_tokens"), "utf-8")
    with pytest.raises(Refusal) as refusal:
        library.find(path)
    assert str(refusal.value) in page("teachers/writing-lessons.md").code()


def test_the_backup_of_notes_can_be_imported(tmp_path):
    backup = page("reference/file-formats.md").fences("json")[0]
    (tmp_path / "notes.json").write_text(backup, "utf-8")
    assert json.loads(willviz("memory", "import", "notes.json", "--json").stdout) == {"added": 1}


def test_the_marked_transcript_has_two_turns(tmp_path):
    (text,) = page("reference/importing.md").fences("text")
    (tmp_path / "chat.txt").write_text(text, "utf-8")
    blocks = importers.read_chat(tmp_path / "chat.txt").blocks
    assert [block.role for block in blocks] == ["user", "assistant"]
