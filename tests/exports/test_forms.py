import csv
import json
from dataclasses import replace

import pytest

from tests.storage.recordings import SETTINGS, branching, imported, recorded
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.exports import FORMATS, export
from willviz.exports.markdown import to_markdown


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("make", [Document, branching])
def test_every_form_is_written_in_any_letter_case(tmp_path, suffix, make):
    export(make(), path := tmp_path / f"out{suffix.upper()}")
    assert path.read_text("utf-8")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["out.pdf", "out"])
def test_an_unknown_ending_is_refused_with_the_known_ones(tmp_path, name):
    with pytest.raises(Refusal, match=r"\.html, \.md, \.json or \.csv"):
        export(Document(), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_json_is_the_whole_branch_in_view_whatever_the_budget(tmp_path):
    document = replace(branching(), settings=replace(SETTINGS, budget=20, history=False))
    assert export(document, tmp_path / "out.json") == ""
    messages = json.loads((tmp_path / "out.json").read_bytes())["messages"]
    assert [(message["role"], message["content"]) for message in messages] == [
        ("system", "Be brief."),
        ("system", "Has a cat."),
        ("user", "My name is Ann."),
        ("assistant", "OK."),
        ("user", "Say é🙂"),
        ("assistant", "è🙂"),
    ]


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("Hi, snake_case! It's 3.5 (or so) - fine.", "Hi, snake_case! It's 3.5 (or so) - fine."),
        ("<script>&amp;", "&lt;script&gt;&amp;amp;"),
        ("![x](https://a.b) *b* _i_ `c`", r"!\[x\](https\://a.b) \*b\* \_i\_ \`c\`"),
        ("## User\n- a\n1. b\n===", "\\#\\# User  \n\\- a  \n1\\. b  \n\\==="),
        ("a\r\n\r\nb\x1b\r", "a\n\nb␛␍"),
        ("```\n  <b>\n```", "````text\n```\n  <b>\n```\n````"),
    ],
)
def test_markdown_keeps_text_as_text(said, written):
    document = Document(Chat().extend([Block("user", said)]), title="<T>")
    assert to_markdown(document) == f"# &lt;T&gt;\n\n## User\n\n{written}\n"


def test_markdown_labels_hidden_blocks():
    assert "## System · saved memories · bio\n\nHas a cat." in to_markdown(branching())


def table(document, tmp_path):
    note = export(document, path := tmp_path / "out.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfturn,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)), note


def test_csv_has_each_step_of_the_branch_with_its_alternatives(tmp_path):
    document = branching()
    rows, note = table(document, tmp_path)
    steps = [s for n in document.chat.path if (c := document.chat.nodes[n].call) for s in c.steps]
    assert [(int(row["id"]), float(row["p"]), float(row["top10_p"])) for row in rows] == [
        (step.chosen.id, step.chosen.p, step.top[9].p) for step in steps
    ]
    forced = [(r["turn"], r["position"], r["token"]) for r in rows if r["forced"] == "yes"]
    assert (forced, note) == ([("2", "2", "“\\xa8”")], "")


def test_no_csv_token_can_be_taken_for_a_formula_or_a_number(tmp_path):
    rows, _ = table(recorded('Say =+-@7,"\t\n'), tmp_path)
    assert "".join(row["token"] for row in rows[:-1]) == '“=”“+”“-”“@”“7”“,”“"”“⇥”“↵”'
    texts = [cell for row in rows for key, cell in row.items() if key.endswith(("token", "model"))]
    assert {cell[0] for cell in texts} == {"“"}


def test_csv_of_an_import_is_a_header_and_says_so(tmp_path):
    rows, note = table(Document(imported(2)), tmp_path)
    assert rows == []
    assert "only its header" in note
