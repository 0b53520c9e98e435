import pytest

from tests.cli.shell import CHAT, as_json, refusal, willviz, write
from tests.docs.test_commands import PAGE, keys
from willviz.experiments.experiment import small_talk

TIGHT = ["--budget", 150, "--reserve", 16, "--max-tokens", 6]


@pytest.fixture
def long_chat(tmp_path):
    talk = [{"role": block.role, "content": block.text} for block in small_talk(2)]
    return write(tmp_path / "long.json", [*CHAT[:2], *talk, CHAT[2]])


def test_every_policy_is_measured(long_chat, model):
    report = as_json(
        "compare", long_chat, "--expect", "Priya", "--stem", "Your name is", *TIGHT, *model
    )
    assert (report["expect"], report["stem"], report["budget"]) == ("Priya", "Your name is", 150)
    rows = {row["policy"]: row for row in report["policies"]}
    assert list(rows) == ["oldest", "middle", "summary", "notes", "stop"]
    assert rows["middle"]["sent"] and not rows["oldest"]["sent"]
    assert rows["middle"]["p"] > 20 * rows["oldest"]["p"] > 0
    assert rows["summary"]["calls"] > 1 and rows["oldest"]["refusal"] is None
    assert rows["stop"]["p"] is None and "window is full" in rows["stop"]["refusal"]
    sent = as_json("inspect", long_chat, *TIGHT, *model)
    assert rows["oldest"]["tokens"] == len(sent["token_ids"])
    assert {key for key in keys(report) if f'"{key}"' not in PAGE} == set()


def test_it_reads_well_and_every_policy_rolls_the_same_dice(chat, model):
    result = willviz("compare", chat, "--expect", "Priya", "--temperature", 2, *TIGHT, *model)
    assert result.stdout.startswith("Probability of “Priya”")
    assert "no policy had anything to do" in " ".join(result.stdout.split())
    answers = [line for line in result.stdout.splitlines() if line.startswith(" " * 9 + "“")]
    assert len(answers) == 5 and len(set(answers)) == 1
    assert ", seed " in result.stderr


def test_bad_input_is_named(chat, model, tmp_path):
    assert "--expect" in willviz("compare", chat, *model, code=2).stderr
    assert "empty" in willviz("compare", chat, "--expect", " ", *model, code=2).stderr
    assert "no such file" in refusal("compare", tmp_path / "none.json", "--expect", "x", *model)
    assert "doesn't fit" in refusal("compare", chat, "--expect", "x", "--budget", 20, *model)
    assert "at most 200" in refusal("compare", chat, "--expect", "x", "--stem", "y" * 201, *model)
