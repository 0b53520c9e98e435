"""What holds for any chat under every overflow policy, with everything switched on or off."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chat.scripted import Scripted, Words, calling, rest_of, turn
from tests.engine.chats import DAY, chat, texts
from tests.fakes import TEMPLATE as WITH_DEFAULT_SYSTEM
from willviz.chat.turn import take_turn
from willviz.core.blocks import Block, exchange_starts
from willviz.core.calls import Ended
from willviz.core.conversation.chat import Chat
from willviz.core.errors import Refusal
from willviz.core.notes import Note
from willviz.core.prompt import tools
from willviz.core.prompt.extras import ExtraInputs, summary_block, tool_extras
from willviz.core.prompt.fitter import Full, PromptFitter, TooLong, summary_room
from willviz.core.prompt.prompt import count
from willviz.core.prompt.source import (
    OPEN,
    SUMMARY,
    SYSTEM,
    TOOLS,
)
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.reasoning import without_reasoning
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings

POLICIES = ["oldest", "middle", "summary", "notes", "stop"]
SUM = tools.write_call(tools.named("calculator").call("6*7"))
TEXT = texts("door code ", "tea ", "a long line about nothing much ")


def rule(prompt, written):
    if "Summarize" in prompt:
        return rest_of(f"Gist {len(prompt)}.", written)
    if "door" in prompt[-60:]:
        return calling(SUM)(prompt, written)
    return "" if len(written) > 3 else "m"


# Long tokens keep the worked examples, and so these tests, short.
ENGINE = Scripted(rule, WITH_DEFAULT_SYSTEM, Words([tools.DESCRIPTION.text, *tools.PLAIN_CALLS]))
LAY_OUT = partial(ENGINE.template.tokenize_blocks, day=DAY)
TOOLS_COST = count(
    LAY_OUT([extra[:2] for extra in tool_extras(Settings(tools=True), ExtraInputs())])
)


@st.composite
def cases(draw, policy):
    blocks = []
    for _ in range(draw(st.sampled_from([0, 1, 3, 5, 7]))):
        blocks.append(Block("user", draw(TEXT)))
        if draw(st.booleans()):
            blocks += [Block("assistant", SUM, "generated", "tool_call"), Block("tool", "42")]
        blocks.append(Block("assistant", draw(TEXT), "generated"))
        if draw(st.integers(0, 9)) == 9:
            blocks.append(Block("system", draw(TEXT)))
    whole = Chat().extend([*blocks, Block("user", draw(TEXT))])
    marks = st.tuples(st.integers(0, len(blocks)), st.sampled_from(["pinned", "left_out"]))
    for source, mark in draw(st.lists(marks, max_size=3)):
        whole = whole.marked(source, mark)
    notes = [Note(i, text, "user", 0) for i, text in enumerate(draw(st.lists(TEXT, max_size=4)))]
    with_tools = draw(st.booleans())
    options = {
        "budget": draw(st.sampled_from([400, 300, 600, 150, 40])) + draw(st.integers(0, 40)),
        "reserve": draw(st.integers(0, 40)),
        "max_tokens": draw(st.integers(1, 60)),
        "system": draw(st.sampled_from([None, Block("system", "Rules.")])),
        "history": draw(st.sampled_from([True, True, True, False])),
        "cache": draw(st.sampled_from(["reuse", "discard"])),
        "memory": draw(st.sampled_from(["off", "all", "recall"])),
        "think": draw(st.booleans()),
        "keep_reasoning": draw(st.booleans()),
        "tools": with_tools,
        "policy": policy,
    }
    options["budget"] += TOOLS_COST * with_tools
    return whole.history, whole.extra_inputs(tuple(notes)), options


def check(prompt, history, extra_inputs, chosen):
    sources = [source for source, _ in prompt.stack]
    assert sources == sorted(set(sources))
    assert sources[-1] == OPEN
    assert b"".join(map(ENGINE.vocabulary.piece, prompt.ids)).decode() == prompt.text
    assert prompt.tokens + chosen.reserve <= chosen.budget
    assert (SYSTEM in sources, TOOLS in sources) == (bool(chosen.system), chosen.tools)
    newest = exchange_starts(history)[-1]
    for source, block in enumerate(history):
        mark, sent = extra_inputs.marks.get(source), source in sources
        if source >= newest:
            assert prompt.parts[source].block == block
        elif mark == "left_out":
            assert not sent
        elif block.role == "system" or (chosen.history and mark == "pinned"):
            assert sent
        elif not chosen.history or chosen.policy == "stop":
            assert sent == chosen.history
        if block.role == "tool":
            assert sent == (source - 1 in sources)
        if sent and source < newest:
            expected = block if chosen.keep_reasoning else without_reasoning(block)
            assert prompt.parts[source].body == expected.text


@pytest.mark.parametrize("policy", POLICIES)
@settings(max_examples=30)
@given(data=st.data())
def test_every_call_of_a_turn_keeps_the_invariants(policy, data):
    history, extra_inputs, options = data.draw(cases(policy))
    try:
        done = turn(ENGINE, history, extra_inputs=extra_inputs, **options)
    except TooLong as refusal:
        assert refusal.needed > options["budget"]
        assert policy == "stop" or not isinstance(refusal, Full)
        return
    except Refusal as refusal:
        assert policy == "summary"
        assert "too small to write a summary" in str(refusal)
        return
    results = iter(done.results)
    for call in done.calls:
        if call.cause != "summary":
            assert not call.prompt.summary_due
            check(call.prompt, history, extra_inputs, call.settings)
        if call.stop == "tool_call":
            history = (*history, call.block, next(results))


@pytest.mark.parametrize("policy", POLICIES)
@settings(max_examples=30)
@given(data=st.data())
def test_a_ruler_makes_the_same_prompt_as_the_template(policy, data):
    history, extra_inputs, options = data.draw(cases(policy))
    extra_inputs = replace(extra_inputs, summaries=dict.fromkeys(range(99), summary_block("Gist.")))
    token_counts = TokenCounts(measure_frame(ENGINE.template.tokenize_blocks, DAY))

    def measured(placed):
        nonlocal token_counts
        new = [block for _, block in placed if block not in token_counts.parts]
        token_counts = token_counts.including(measure(ENGINE.template.tokenize_blocks, new, DAY))
        return token_counts.tokenize_blocks(placed)

    chosen = Settings(**options)
    prompt, refusal = PromptFitter(history, chosen, LAY_OUT, extra_inputs).at(chosen.budget)
    by_ruler, same_refusal = PromptFitter(history, chosen, measured, extra_inputs).at(chosen.budget)
    assert (by_ruler, str(same_refusal)) == (prompt, str(refusal))
    if not refusal:
        check(prompt, history, extra_inputs, chosen)


def long_chat(exchanges):
    lines = [
        f"{role}:{role} line {n:02}" for n in range(exchanges) for role in ("user", "assistant")
    ]
    return chat(*lines, "user:?")


def summed_up(history, extra_inputs=None, budget=400):
    options = {"budget": budget, "reserve": 8, "policy": "summary"}
    *before, last = turn(ENGINE, history, extra_inputs=extra_inputs, **options).calls
    return before, last


def test_a_summary_is_written_in_calls_that_read_every_dropped_line_once():
    history = long_chat(20)
    before, last = summed_up(history)
    assert len(before) > 1
    assert [call.ids for call in last.before] == [call.ids for call in before]
    assert all(len(call.steps) <= summary_room(400) for call in before)
    assert last.prompt.parts[SUMMARY].block == summary_block(before[-1].reply)
    for earlier, later in pairwise(before):
        assert earlier.reply in later.prompt.text
    read = "".join(call.prompt.text for call in [*before, last])
    assert [read.count(block.text) for block in history[:-1]] == [1] * 40


def test_a_summary_is_reused_and_then_rolls_on():
    _, first = summed_up(long_chat(20))
    whole = Chat().extend(long_chat(20)).answered(first)
    assert summed_up(long_chat(20), whole.extra_inputs())[0] == []
    whole = whole.extend(long_chat(2))
    (rolled,), _ = summed_up(whole.history, whole.extra_inputs())
    assert first.prompt.parts[SUMMARY].body in rolled.prompt.text
    assert whole.history[first.prompt.covers].text in rolled.prompt.text
    assert whole.history[first.prompt.covers - 1].text not in rolled.prompt.text


def test_what_is_left_out_by_hand_leaves_the_summary_too():
    _, first = summed_up(long_chat(20))
    whole = Chat().extend(long_chat(20)).answered(first).marked(0, "left_out")
    before, _ = summed_up(whole.history[:-1], whole.extra_inputs())
    assert "assistant line 00" in before[0].prompt.text
    assert "user line 00" not in before[0].prompt.text


def test_a_summary_too_long_for_the_budget_is_written_afresh():
    extra_inputs = ExtraInputs(summaries={2: summary_block("word " * 60)})
    before, last = summed_up(long_chat(20), extra_inputs)
    assert "user line 00" in before[0].prompt.text
    assert SUMMARY in last.prompt.parts


def test_stopping_a_summary_ends_the_turn():
    question = TurnRequest(tuple(long_chat(20)), Settings(400, 8, policy="summary"))
    events = take_turn(ENGINE, question, lambda: True)
    assert [event.stop for event in events if isinstance(event, Ended)] == ["stopped"]
