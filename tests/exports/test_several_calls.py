"""Every form, for a chat with tools, a scratchpad, notes, marks and a summary."""

import re
from dataclasses import replace

import pytest

from tests.exports.test_forms import table
from tests.exports.test_handout import body, having, sums, words
from tests.storage.recordings import CALL, SETTINGS, crowded, imported, measured
from willviz.core.blocks import Block
from willviz.core.prompt.fitter import fit
from willviz.exports.branch import calls_of
from willviz.exports.handout.scenes import scenes
from willviz.exports.markdown import to_markdown
from willviz.exports.openai import to_openai
from willviz.session.turns import as_sent


@pytest.fixture(scope="module")
def document():
    return crowded()


def test_json_has_the_call_its_result_and_the_reasoning(document):
    called, result, _, _, thought = to_openai(document.chat.history)[3:8]
    [call] = called["tool_calls"]
    assert call["function"] == {"name": "calculator", "arguments": '{"expression": "6 * 7"}'}
    assert (called["content"], result["tool_call_id"], result["content"]) == (
        None,
        call["id"],
        "42",
    )
    assert thought["reasoning_content"]
    assert "think>" not in thought["content"]


@pytest.mark.parametrize(
    "call",
    [
        '<tool_call>\n{"name": "clock", "arguments": {"zone": "UTC"}}\n</tool_call>',
        '{"name": "clock", "parameters": {"zone": "UTC"}}',
        '[TOOL_CALLS] [{"name": "clock", "arguments": {"zone": "UTC"}, "id": "trial0001"}]',
    ],
)
def test_a_generated_call_is_parted_from_its_scratchpad_and_words_in_any_format(call):
    text = f"<think>\nHmm.\n</think>\nWait. {call}"
    [message] = to_openai([Block("assistant", text, "generated", "tool_call")])
    assert (message["reasoning_content"], message["content"]) == ("Hmm.", "Wait.")
    assert message["tool_calls"][0]["function"] == {"name": "clock", "arguments": '{"zone": "UTC"}'}


def test_a_broken_call_stays_text_and_an_unclosed_scratchpad_is_all_reasoning():
    broken = Block("assistant", CALL[:40], "generated", "tool_call")
    assert to_openai([broken, Block("assistant", "<think>Hm", "generated")]) == [
        {"role": "assistant", "content": CALL[:40]},
        {"role": "assistant", "content": "", "reasoning_content": "Hm"},
    ]


def test_markdown_labels_each_kind_and_mark(document):
    assert set(re.findall("^## (.* · .*)", to_markdown(document), re.MULTILINE)) == {
        "User · pinned",
        "Assistant · tool call · calculator",
        "Tool · calculator",
        "Assistant · reasoning",
        "Assistant · dropped by hand",
        "System · summary",
    }


def test_csv_numbers_the_calls_of_each_turn(document, tmp_path):
    rows, _ = table(document, tmp_path)
    calls = [(row["turn"], row["call"], row["cause"]) for row in rows if row["position"] == "1"]
    assert calls[:4] == [(t, c, "send") for t, c in ("11", "21", "22", "31")]
    before = len(document.chat.nodes[-1].call.before)
    assert calls[-2:] == [("15", str(before), "summary"), ("15", str(before + 1), "send")]
    steps = [step for _, call in calls_of(document) for step in call.steps]
    assert [(row["forced"] == "yes", row["constrained"] == "yes") for row in rows] == [
        (step.forced, step.constrained) for step in steps
    ]


def test_the_handout_has_a_card_for_each_call_and_says_why_blocks_are_missing(document):
    page = body(document)
    assert [title.text for title in page.iter("h2")][:4] == [
        *("Turn 1", "Turn 2, call 1 of 2", "Turn 2, call 2 of 2", "Turn 3")
    ]
    assert "15 turns" in words(page)
    for said in ("by the model", "score ", "pinned", "dropped by you", "and summed up"):
        assert said in words(page)
    assert not any("<think>\n" in words(seen) for seen in having(page, "seen"))


def test_a_call_for_a_summary_is_not_said_to_drop_turns(document):
    cards = zip(scenes(document), body(document).iter("article"), strict=True)
    said = [words(card) for scene, card in cards if scene.display.main]
    assert said and not any("never gets" in text or "turn 1" in text for text in said)


def riddled():
    chat = imported(30)
    for source in range(1, 40, 4):
        chat = chat.marked(source, "left_out" if source % 8 == 1 else "pinned")
    return measured(chat, replace(SETTINGS, budget=900, policy="middle"))


@pytest.mark.parametrize("make", [crowded, riddled])
def test_every_card_adds_up(make):
    document = make()
    for scene, card in zip(scenes(document), body(document).iter("article"), strict=True):
        prompt = scene.display.prompt
        history = as_sent(scene.display.history, scene.display.settings)  # as `inspect` counts it
        offered = [*enumerate(history), *((extra.source, extra.block) for extra in prompt.extras)]
        dropped = sum(
            document.token_counts.part(b).tokens for s, b in offered if s not in prompt.parts
        )
        assert sums(card) == {"sent": prompt.tokens, "dropped": dropped}
        [budget] = (pane for pane in card if pane.get("data-pane") == "budget")
        added = budget.find("header/span").text.partition(" = ")[0].replace(",", "")
        terms = [int(term.split()[0]) for term in added.split(" + ")]
        written = len(scene.call.steps) if scene.call else 0
        assert sum(terms) == prompt.tokens + max(scene.display.settings.reserve, written)


def test_counted_turns_follow_the_policy_and_the_marks():
    document = riddled()
    chat, tokenize_blocks = document.chat, document.token_counts.tokenize_blocks
    assert [scene.display.prompt for scene in scenes(document)] == [
        fit(chat.history[: turn.asked], document.settings, tokenize_blocks, chat.extra_inputs())
        for turn in chat.turns
    ]


def test_a_turn_whose_extras_were_never_measured_is_not_counted():
    document = measured(imported(1), replace(SETTINGS, tools=True))
    assert [scene.display for scene in scenes(document)] == [None]
