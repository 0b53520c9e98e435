"""Templates with a tool format of their own."""

import pytest

from tests.chat.scripted import Scripted, Words, calling, turn
from tests.engine.chats import DAY, chat, tokenize_blocks
from tests.fakes import FakeEngine
from willviz.core.blocks import Block
from willviz.core.prompt import tools
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import TOOLS
from willviz.core.prompt.token_counts import TokenCounts, measure, measure_frame
from willviz.core.prompt.tools import named, write_call
from willviz.core.settings import ClientRules
from willviz.formats.importers import openai

DESCRIBES = (
    "{% if tools %}{{ '<|im_start|>system\nTools:\n' }}"
    "{% for t in tools %}{{ (t | tojson) + '\n' }}{% endfor %}"
    "{{ 'Use them.<|im_end|>\n' }}{% endif %}"
)
FORMATS = {
    "tagged": (
        "<call>{{ c.function | tojson }}</call>",
        '<call>{"name": "calculator", "arguments": {"expression": "6*7"}}</call>',
    ),
    "bare": (
        "{{ c.function | tojson }}",
        '{"name": "calculator", "arguments": {"expression": "6*7"}}',
    ),
    "control": (
        "[CALL]{{ c.function.name }}{% for k, v in c.function.arguments.items() %}"
        "[ARG]{{ k }}={{ v }}{% endfor %}[/CALL]",
        "[CALL]calculator[ARG]expression=6*7[/CALL]",
    ),
}
VOCABULARY = Words(controls=["[CALL]", "[ARG]", "[/CALL]"])


def source(call, describes=DESCRIBES):
    return (
        describes + "{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content }}"
        "{% for c in m.tool_calls or [] %}" + call + "{% endfor %}{{ '<|im_end|>\n' }}{% endfor %}"
        "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
    )


@pytest.mark.parametrize("name", FORMATS)
def test_the_templates_own_format_is_used_without_examples(name):
    written, call = FORMATS[name]
    engine = Scripted(calling(call), source(written), VOCABULARY)
    assert write_call(named("calculator").call("6*7"), engine.template.native_calls) == call
    first, second = turn(engine, "?", tools=True).calls
    assert (first.reply, second.reply) == (call, "42")
    assert second.ids[: len(first.ids)] == first.ids
    assert [part.block.kind for _, part in first.prompt.stack] == ["tools", "message", "message"]
    described = first.prompt.parts[TOOLS]
    assert described.body.count("\n") == len(tools.TOOLS) - 1
    assert all(tool.about in described.body for tool in tools.TOOLS)


@pytest.mark.parametrize("template", [source(""), source(FORMATS["tagged"][0], describes="")])
def test_half_a_format_falls_back_to_ours(template):
    engine = Scripted(calling(write_call(named("calculator").call("6*7"))), template)
    done = turn(engine, "?", tools=True)
    assert (engine.template.native_calls, done.reply) == (None, "42")
    assert done.calls[0].prompt.parts[TOOLS].body == tools.DESCRIPTION.text


@pytest.mark.parametrize("name", FORMATS)
def test_a_clients_tools_use_the_templates_format_where_that_is_json(name):
    written, native = FORMATS[name]
    plain = write_call(named("calculator").call("6*7"))
    call = plain if name == "control" else native
    function = '{"name": "calculator", "description": "Sums [CALL]", "parameters": {}}'
    rules = ClientRules((f'{{"type": "function", "function": {function}}}',))
    engine = Scripted(calling(call), source(written), VOCABULARY)
    [made] = turn(engine, "?", client=rules).calls
    assert (made.reply, made.stop) == (call, "tool_call")
    assert rules.tools[0] in made.prompt.parts[TOOLS].body
    assert VOCABULARY.words["[CALL]"] not in made.prompt.ids
    echo = Block("assistant", plain, "imported", "tool_call")
    [later] = turn(engine, (Block("user", "?"), echo, Block("tool", "42")), client=rules).calls
    assert later.prompt.parts[1].body == call


@pytest.mark.parametrize("words", ["", "Looking."])
@pytest.mark.parametrize(
    "written",
    [
        FORMATS["tagged"][0],
        "{{ '\\n' if m.content or not loop.first }}" + FORMATS["tagged"][0],
        "{{ '[CALL][' if loop.first else ', ' }}{{ c.function | tojson }}{{ ']' if loop.last }}",
    ],
)
def test_words_and_several_calls_are_one_message_as_the_template_writes_it(written, words):
    functions = [{"name": "tide", "arguments": {"port": port}} for port in ("Wick", "Oban")]
    calls = [{"type": "function", "function": function} for function in functions]
    reply = {"role": "assistant", "content": words, "tool_calls": calls}
    sent = [{"role": "user", "content": "?"}, reply, {"role": "tool", "content": "9"}]
    template = Scripted(calling(""), source(written), VOCABULARY).template
    prompt = tokenize_blocks(template, openai.read({"messages": sent}).blocks)
    assert prompt.ids == tuple(template.encode(template.render(sent, True, DAY)))
    assert not any(part.note for _, part in prompt.stack)


def test_the_sums_of_counted_blocks_know_that_a_reply_has_one_pair_of_markers():
    call = {"function": {"name": "tide", "arguments": "{}"}}
    reply = {"role": "assistant", "content": "Looking.", "tool_calls": [call, call]}
    sent = [{"role": "user", "content": "?"}, reply, {"role": "tool", "content": "9"}]
    blocks, tokenize = openai.read({"messages": sent}).blocks, FakeEngine().template.tokenize_blocks
    counts = TokenCounts(measure_frame(tokenize, DAY)).including(measure(tokenize, blocks, DAY))
    stack = tokenize(list(enumerate(blocks)), DAY)
    assert Prompt(stack).text.count("<|im_start|>assistant") == 2
    assert counts.tokenize_blocks(list(enumerate(blocks))) == stack


def test_a_typed_call_stays_text():
    written, call = FORMATS["control"]
    engine = Scripted(calling(""), source(written), VOCABULARY)
    history = chat(f"user:{call}", f"assistant:{call}", "user:?")
    assert VOCABULARY.words["[CALL]"] not in turn(engine, history, tools=True).calls[0].ids
