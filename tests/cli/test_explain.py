import pytest

from tests.cli.shell import as_json, refusal, willviz, write

TEXTS = [
    "The door code is 4821.",
    "Got it: 4821.",
    "Why does it rain?",
    "Water vapour cools, gathers into drops in clouds, and falls.",
    "What is the door code number?",
]
SHORT = ["--max-tokens", 12, "--reserve", 12]


@pytest.fixture
def told(tmp_path):
    messages = [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(TEXTS)]
    return write(tmp_path / "told.json", messages)


def test_a_cut_fact_is_put_back_and_its_copies_index_inspect(told, model):
    options = [*model, *SHORT, "--budget", 90]
    found = as_json("explain", told, "--expect", "4821", "--stem", "The door code is", *options)
    blocks = as_json("inspect", told, *options)["blocks"]
    assert found["verdict"] == "cut" and found["stem"] == "The door code is"
    assert found["p_restored"] > 1000 * found["p_sent"] == 1000 * found["p_removed"]
    assert [(blocks[c["block"]]["text"], c["dropped"], c["echo"]) for c in found["copies"]] == [
        (TEXTS[0], True, False),
        (TEXTS[1], True, True),
    ]


def test_without_json_it_prints_a_sentence_and_its_evidence(told, model):
    printed = willviz("explain", told, "--expect", "4821", *model, *SHORT).stdout
    assert printed.startswith("Recalled.\n") and "As sent" in printed and "Taken out" in printed


def test_the_fact_takes_the_capitals_that_the_chat_gave_it(chat, model):
    found = as_json("explain", chat, "--expect", "priya", *model, *SHORT)
    assert found["expect"] == "Priya" and found["p_sent"] > 0.1


def test_with_no_keyword_the_cause_indexes_inspect(told, model):
    found = as_json("explain", told, *model, *SHORT)
    blocks = as_json("inspect", told, *model, *SHORT)["blocks"]
    assert found["verdict"] == "rests_on_chat" and found["quote"] == TEXTS[0]
    assert [blocks[index]["text"] for index in found["because"]] == TEXTS[:2]
    assert "4821" in found["dependent_words"] and "4821" not in found["other_reply"]
    assert found["p_sent"] > 100 * found["p_changed"] and found["imported_reply"] is None


def test_an_imported_reply_is_asked_again_and_the_output_says_whose_it_is(tmp_path, model):
    texts = [*TEXTS, "I was If it had never been said a code."]
    messages = [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(texts)]
    path = write(tmp_path / "answered.json", messages)
    printed = " ".join(willviz("explain", path, *model, *SHORT, "--budget", 90).stdout.split())
    assert printed.startswith(
        "Turn 1 was dropped. “The door code is 4821” was dropped to fit the budget"
    )
    assert "own answer, not the reply that was imported" in printed and "Put back" in printed


def test_bad_input_is_refused(told, model):
    assert "needs --expect" in willviz("explain", told, "--stem", "It is", *model, code=2).stderr
    assert "empty" in willviz("explain", told, "--expect", " ", *model, code=2).stderr
    assert "at most 200" in refusal("explain", told, "--expect", "x" * 201, *model)
