"""Tools, the scratchpad, notes and summaries, end to end on SmolLM2 135M."""

import pytest

from tests.chat.scripted import turn
from tests.engine.chats import chat, llama_ids
from willviz.chat.tools.grammar import Grammar
from willviz.core.notes import Note
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.prompt.source import SUMMARY, Added, Section
from willviz.core.prompt.tools import PLAIN_CALLS
from willviz.core.settings import Sampling
from willviz.engine.llama.model import load

FILLER = ["user:Name a fruit that grows on trees.", "assistant:An apple grows on a tree."] * 8
DOOR = chat("user:The door code is 4417.", "assistant:OK.", *FILLER, "user:What is the door code?")
STEM = "The door code is"


@pytest.fixture(scope="module")
def engine(model_path):
    with load(model_path, 1024) as engine:
        yield engine


@pytest.mark.parametrize("sampling", [Sampling(), Sampling(1.0, seed=1)])
def test_a_begun_call_is_valid_and_its_result_is_read(engine, sampling):
    options = {"start": "<tool_call>", "max_tokens": 100, "sampling": sampling}
    done = turn(engine, "What is 348 * 27?", tools=True, **options)
    first, second = done.calls[:2]
    tool, _ = Grammar(PLAIN_CALLS).parse(first.reply)
    assert first.tool == tool.name
    assert second.prompt.parts[2].block == done.results[0]
    assert second.prompt.ids == llama_ids(engine.vocabulary, second.prompt.text)
    assert second.cache.reused >= first.prompt.tokens


@pytest.mark.parametrize("most", [20, 48])
def test_the_scratchpad_is_closed_in_time_for_an_answer(engine, most):
    (call,) = turn(engine, "How do I bake bread?", think=True, max_tokens=most).calls
    forced = b"".join(step.chosen.piece for step in call.steps if step.forced).decode()
    assert forced.startswith("<think>")
    assert forced.endswith("</think>\nAnswer:")
    assert call.reply.removeprefix("Answer:").strip()


@pytest.mark.parametrize("mode", ["off", "all", "recall"])
def test_a_planted_note_is_believed(engine, mode):
    extra_inputs = ExtraInputs(notes=(Note(1, "The door code is 4417.", "user", 0),))
    done = turn(
        engine, DOOR[-1:], extra_inputs=extra_inputs, memory=mode, start=STEM, max_tokens=12
    )
    assert ("4417" in done.reply) == (mode != "off")


@pytest.mark.parametrize("policy", ["oldest", "middle", "notes"])
def test_which_policies_keep_the_door_code(engine, policy):
    done = turn(engine, DOOR, budget=160, reserve=12, max_tokens=12, policy=policy, start=STEM)
    assert ("4417" in done.reply) == (policy != "oldest")
    assert (Added(Section.RECALLED) in done.calls[0].prompt.parts) == (policy == "notes")


def test_the_model_writes_the_summary_that_it_is_then_sent(engine):
    *before, last = turn(engine, DOOR, budget=192, reserve=8, max_tokens=4, policy="summary").calls
    assert {call.cause for call in before} == {"summary"}
    assert before[-1].reply.strip()
    assert last.prompt.parts[SUMMARY].body.endswith(before[-1].reply.strip())
