import json
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.chat.scripted import Scripted, Words, calling, rest_of, turn
from tests.fakes import START
from willviz.chat.tools import toolbox
from willviz.chat.tools.grammar import Grammar
from willviz.chat.turn import MOST_TOOL_ROUNDS
from willviz.core.prompt import tools
from willviz.core.prompt.source import TOOLS, Added, Section
from willviz.core.prompt.tools import PLAIN_CALLS, CallFormat, named, write_call
from willviz.core.settings import Sampling
from willviz.storage import paths
from willviz.storage.notes import store as notes

SUM = write_call(named("calculator").call("6 * 7"))
BAD_CALL = "Error: that was not a valid tool call."


def use(tool, value):
    return toolbox.run((named(tool), value)).text


def test_a_tool_takes_two_calls():
    done = turn(Scripted(calling(SUM)), "Six sevens?", tools=True)
    first, second = done.calls
    assert (first.stop, first.tool, first.block.kind) == ("tool_call", "calculator", "tool_call")
    assert (second.stop, second.reply) == ("end", "42")
    assert [second.prompt.parts[s].block for s in (1, 2)] == [first.block, *done.results]
    assert second.cache.reused == len(first.ids)
    assert {TOOLS, Added(Section.EXAMPLE)} <= set(first.prompt.parts)


def test_with_tools_off_a_call_is_only_text():
    done = turn(Scripted(calling(SUM)), "Six sevens?")
    assert (done.reply, done.results) == (SUM, [])
    assert TOOLS not in done.calls[0].prompt.parts


def test_only_steps_inside_a_call_are_constrained():
    first, second = turn(Scripted(calling(f"Hm. {SUM} And")), "?", tools=True).calls
    constrained = b"".join(step.chosen.piece for step in first.steps if step.constrained)
    assert constrained.decode() == SUM.removeprefix("<tool_call")
    assert [step.ends for step in first.steps if step.forced] == [True]
    assert not any(step.constrained or step.forced for step in second.steps)


@settings(max_examples=25)
@given(seed=st.integers(0, 999), name=st.sampled_from(["", "remember", "weather"]))
def test_once_begun_any_continuation_is_a_valid_call(seed, name):
    begun = PLAIN_CALLS.before_name + name if name else "<tool_call"

    def rule(prompt, written):
        return (rest_of(begun, written) or None) if prompt.endswith("?<|im_end|>\n") else ""

    vocabulary = Words(['"}}', '"}}</', "é", '>{"', "call>\n"], ["[INST]"])
    engine = Scripted(rule, vocabulary=vocabulary, noise=3)
    done = turn(engine, "?", tools=True, max_tokens=300, sampling=Sampling(1.5, seed=seed))
    first = done.calls[0]
    call = json.loads(re.fullmatch("<tool_call>(.*)</tool_call>", first.reply)[1])
    assert list(call["arguments"]) == [named(call["name"]).argument]
    assert done.results[0].name == call["name"]
    controls = {control.id for control in vocabulary.controls.values()}
    assert not controls & {step.chosen.id for step in first.steps[:-1]}
    assert first.steps[-1].ends


def test_a_control_token_is_never_an_argument():
    vocabulary = Words(controls=["[INST]"])
    begun = PLAIN_CALLS.opening(named("weather"))
    allowed = Grammar(PLAIN_CALLS).allowed(begun.encode(), vocabulary)
    assert [allowed(t) for t in (ord("["), vocabulary.words["[INST]"], START)] == [1, 0, 0]


def test_a_values_length_is_counted_in_bytes():
    begun = PLAIN_CALLS.opening(named("remember")) + "é" * 80
    allowed = Grammar(PLAIN_CALLS).allowed(begun.encode(), Words())
    assert (allowed(ord("a")), allowed(ord('"'))) == (False, True)


def test_arguments_may_follow_the_name_directly():
    calls, call = CallFormat("[CALL]", '{"', '": "', '"}'), named("clock").call("UTC")
    assert tools.read_call(text := write_call(call, calls), calls) == call
    assert Grammar(calls).parse(text) == (named("clock"), "UTC")


def test_bare_json_is_a_call_only_at_the_start():
    calls = CallFormat('{"name": "', '", "parameters": {"', '": "', '"}}')
    grammar, call = Grammar(calls), write_call(named("clock").call("UTC"), calls)
    assert grammar.parse(f"\n{call}") == (named("clock"), "UTC")
    assert not grammar.begun('A person: {"name": "Ada"}')
    assert grammar.allowed(b'A person: {"name', Words()) is None


@pytest.mark.parametrize("think", [False, True])
def test_rounds_are_capped(think):
    def rule(prompt, written):
        if think and "Answer:" not in written:
            return ""
        return rest_of(SUM, written.rpartition("Answer:")[2])

    done = turn(Scripted(rule), "?", tools=True, think=think, max_tokens=400)
    assert [call.stop for call in done.calls] == ["tool_call"] * MOST_TOOL_ROUNDS + ["end"]
    assert "<tool_call" not in done.reply


def test_a_call_broken_by_hand_becomes_an_error_block():
    engine = Scripted(calling(SUM))
    steps = turn(engine, "?", tools=True).calls[0].steps
    done = turn(engine, "?", tools=True, inherited=steps[:15], forced=ord("!"))
    assert (done.results[0].role, done.results[0].text, done.reply) == ("tool", BAD_CALL, BAD_CALL)


def test_a_call_cut_off_becomes_an_error_block():
    done = turn(Scripted(calling(SUM)), "?", tools=True, max_tokens=50)
    assert [result.text for result in done.results] == [BAD_CALL]


def test_a_tools_refusal_is_its_result():
    assert use("calculator", "1/0") == "Error: division by zero."
    assert use("weather", "Atlantis") == "Error: the sample data has no city called Atlantis."
    assert use("remember", " ").startswith("Error: ")


def test_all_weather_is_labelled_as_sample_data():
    table = tomllib.loads(paths.bundled("resources/weather.toml").read_text("utf-8"))
    for city, weather in table.items():
        assert use("weather", city) == f"{city}: {weather} (sample data)"
    assert use("weather", "sao paulo, Brazil") == use("weather", "São Paulo")
    assert use("weather", "New York City") == use("weather", "New York")


def test_the_clock():
    assert re.fullmatch(r"\w+day \d+ \w+ \d{4}, \d\d:\d\d", use("clock", "local"))
    assert use("clock", "UTC").endswith(" UTC")


def test_remembering_twice_saves_one_note():
    assert [use("remember", text) for text in ("Likes tea.", " Likes tea. ")] == ["Saved."] * 2
    assert [(note.text, note.author) for note in notes.load()] == [("Likes tea.", "model")]


def test_the_worked_examples_are_true_to_the_tools():
    shown = set()
    for call, result in zip(tools.EXAMPLES, tools.EXAMPLES[1:], strict=False):
        if result.role == "tool":
            tool, value = Grammar(PLAIN_CALLS).parse(call.text)
            assert tool.name == "clock" or use(tool.name, value) == result.text
            shown.add(tool)
    assert shown == set(tools.TOOLS)
