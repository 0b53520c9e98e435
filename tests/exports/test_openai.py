import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from willviz.core.blocks import Block
from willviz.exports.openai import to_openai
from willviz.formats.importers import read_text


def call(name, arguments, call_id=""):
    text = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    text = f"<tool_call>{text}</tool_call>"
    return Block("assistant", text, kind="tool_call", name=name, call_id=call_id)


def test_a_plain_message_is_a_role_and_its_content():
    blocks = [
        Block("system", "Has a cat.", kind="memory"),
        Block("user", " Hi "),
        Block("assistant", ""),
    ]
    assert to_openai(blocks) == [{"role": b.role, "content": b.text} for b in blocks]


def test_reasoning_reply_and_calls_share_a_message():
    blocks = [
        Block("assistant", "Look it up.", kind="reasoning"),
        Block("assistant", "Wait."),
        call("weather", {"city": "Orléans"}, "c1"),
        Block("tool", "Rain", call_id="c1"),
    ]
    function = {"name": "weather", "arguments": '{"city": "Orléans"}'}
    assert to_openai(blocks) == [
        {
            "role": "assistant",
            "content": "Wait.",
            "reasoning_content": "Look it up.",
            "tool_calls": [{"id": "c1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "Rain"},
    ]


def test_missing_ids_are_made_up_and_matched():
    calls = [call("a", {}), call("b", {}), call("c", {}, "call_1")]
    results = [Block("tool", "", name="b"), Block("tool", ""), Block("tool", "", call_id="call_1")]
    asked, *answers = to_openai(calls + results)
    assert [each["id"] for each in asked["tool_calls"]] == ["call_2", "call_3", "call_1"]
    assert [each["tool_call_id"] for each in answers] == ["call_3", "call_2", "call_1"]


def test_a_result_does_not_answer_a_call_from_an_earlier_turn():
    messages = to_openai([call("a", {}), Block("user", "Again"), call("a", {}), Block("tool", "")])
    assert messages[3]["tool_call_id"] == messages[2]["tool_calls"][0]["id"]


@pytest.mark.parametrize(
    "text", ["add(1, 2)", "<tool_call>{</tool_call>", "<tool_call>{}</tool_call>"]
)
def test_a_malformed_call_goes_out_as_text(text):
    block = Block("assistant", text, kind="tool_call")
    assert to_openai([block]) == [{"role": "assistant", "content": text}]


texts = st.text(max_size=12) | st.sampled_from(["", "1", '"1"', "null", "{}", "User: x"])
ids = st.sampled_from(["", "c1", "call_1"])
arguments = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
blocks = st.one_of(
    st.builds(Block, st.sampled_from(["system", "user", "assistant"]), texts),
    st.builds(Block, st.just("system"), texts, kind=st.sampled_from(["instructions", "memory"])),
    st.builds(Block, st.just("user"), texts, kind=st.just("attachment"), name=texts),
    st.builds(Block, st.just("assistant"), texts, kind=st.sampled_from(["reasoning", "tool_call"])),
    st.builds(Block, st.just("tool"), texts, name=texts, call_id=ids),
    st.builds(call, st.text(min_size=1, max_size=5), arguments, ids),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(blocks, min_size=1, max_size=8))
def test_importing_an_export_gives_the_same_roles_and_texts(original):
    messages = to_openai(original)
    again = read_text(json.dumps({"messages": messages})).blocks
    assert [(b.role, b.text) for b in again] == [(b.role, b.text) for b in original]
    for message in messages:
        assert isinstance(message["content"], str) or message["tool_calls"]
        assert (message["role"] == "tool") == bool(message.get("tool_call_id"))
