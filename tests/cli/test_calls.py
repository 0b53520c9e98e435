"""willviz calls and willviz trace, which need no model."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from willviz.cli.root import willviz

FIXTURES = Path(__file__).parents[1] / "formats/importers/fixtures"


def run(command, name, *more):
    result = CliRunner().invoke(willviz, [command, str(FIXTURES / name), *more])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in more else " ".join(result.stdout.split())


def test_calls_gives_the_files_own_figures_and_what_was_lost():
    record = run("calls", "claude_code.jsonl", "--json")
    assert [*record["calls"][1].values()][:3] == [12305, 12000, False]
    (compaction,) = record["compactions"]
    assert (compaction["before_call"], compaction["summary"][:8]) == (2, "Summary:")
    assert [tuple(detail.values()) for detail in compaction["lost"]] == [
        ("instruction", "Never touch db/schema.sql"),
        ("name", "Zoë"),
        ("number", "8443"),
        ("path", "db/schema.sql"),
    ]
    words = run("calls", "claude_code.jsonl")
    assert "as Claude Code recorded" in words
    assert "The prompt went from 12,305 tokens to 9,005." in words
    assert "A paraphrase may survive. 3 9,005 0 0%" in words
    assert "cache miss What filled the last call" in words


def test_calls_prices_the_prompts_and_refuses_what_is_no_price():
    cost = run("calls", "claude_code.jsonl", "--price", "3, 0.30", "--json")["cost"]
    assert cost["total"] == pytest.approx((21_315 * 3 + 12_000 * 0.3) / 1e6)
    assert cost["cache_saved"] == pytest.approx(12_000 * 2.7 / 1e6)
    assert "cost 0.068, of which about 0.031" in run(
        "calls", "claude_code.jsonl", "--price", "3,.3"
    )
    for price in ("3", "3,x", "-1,0", "nan,1", "inf,1", "1,2,3", ""):
        result = CliRunner().invoke(willviz, ["calls", "a.jsonl", f"--price={price}"])
        assert (result.exit_code, "two prices" in result.output) == (2, True)


def test_calls_says_what_it_cannot_know():
    (compaction,) = run("calls", "codex.jsonl", "--json")["compactions"]
    assert (compaction["summary"], compaction["lost"]) == (None, None)
    assert "encrypted, so what it kept can't be known" in run("calls", "codex.jsonl")
    assert run("calls", "openai.json") == "This file recorded no calls."


@pytest.mark.parametrize(
    ("name", "phrase", "fate", "words"),
    [
        ("claude_code.jsonl", "INVOICES", "in_context", "the last call, number 3"),
        ("claude_code.jsonl", "Heron", "in_summary", "only the summary holds it"),
        ("claude_code.jsonl", "port  8443", "lost_in_compaction", "Call 2 was the last"),
        ("claude_code.jsonl", "844", "never_said", "never said"),
        ("claude_code.jsonl", "subagent's task", "in_file", "at line"),
        ("claude_code.jsonl", "Done", "in_context", "at the end of the file"),
        ("codex.jsonl", "tariff", "unknown", "encrypted"),
        ("codex.jsonl", "café test", "in_context", "sent in call 1"),
        ("codex.jsonl", "zebra", "never_said", "never said"),
        ("gemini_cli.jsonl", "soup", "in_context", "sent in call 3"),
        ("sillytavern.jsonl", "Thorn", "lost_in_compaction", "paraphrase"),
        ("sillytavern.jsonl", "sword", "in_summary", "summary"),
        ("sillytavern.jsonl", "aside", "lost_in_compaction", "hidden"),
        ("ai_studio.json", "café", "in_context", "end of the file"),
    ],
)
def test_trace_says_where_a_phrase_stands(name, phrase, fate, words):
    record = run("trace", name, "--expect", phrase, "--json")
    assert record["fate"] == fate
    assert words in record["sentence"]
