import json
import math
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.server.client import TOOLS, messages, tool
from willviz.server.config import ServerConfig

CALL = '<tool_call>{"name": "weather", "arguments": {"city": "Oslo", "unit": "C"}}</tool_call>'


def shaped(schema, **more):
    return {"type": "json_schema", "json_schema": {"name": "shape", "schema": schema, **more}}


def test_a_reply_is_whole_even_where_a_letter_takes_several_tokens(complete):
    choice = complete("Say héllo 🌍")
    assert (choice.message.content, choice.finish_reason) == ("héllo 🌍", "stop")


def test_the_model_is_listed_with_its_working_budget(client):
    client.listener.config = ServerConfig(0, budget=300)
    [model] = client.api.models.list()
    assert (model.id, model.owned_by, model.context_length) == ("Fake", "willviz", 300)


def test_usage_is_the_calls_own_with_its_cached_tokens(client):
    first = client.ask("My name is Priya.").usage
    second = client.ask("My name is Priya.", "OK.", "What is my name?").usage
    call = client.entries[-1].call
    assert (second.prompt_tokens, second.completion_tokens) == (len(call.prompt.ids), 15)
    assert second.total_tokens == len(call.ids)
    assert second.prompt_tokens_details.cached_tokens == first.total_tokens


@pytest.mark.parametrize("usage", [False, True])
def test_the_frames_of_a_stream(client, usage):
    body = {"messages": messages("Hi"), "stream": True, "stream_options": {"include_usage": usage}}
    response = client.post(body)
    assert response.headers["content-type"].startswith("text/event-stream")
    *frames, done, rest = response.text.split("\n\n")
    assert (done, rest) == ("data: [DONE]", "")
    chunks = [json.loads(frame.removeprefix("data: ")) for frame in frames]
    assert len({(chunk["id"], chunk["model"]) for chunk in chunks}) == 1
    if usage:
        last = chunks.pop()
        assert (last["choices"], last["usage"]["completion_tokens"]) == ([], 4)
    choices = [chunk["choices"][0] for chunk in chunks]
    assert choices[0]["delta"]["role"] == "assistant"
    assert [choice["finish_reason"] for choice in choices] == [None] * 4 + ["stop"]


@pytest.mark.parametrize(
    ("options", "content", "finish"),
    [
        ({"stop": "two"}, "one tw ", "stop"),
        ({"stop": ["three", "w t", ""]}, "one t", "stop"),
        ({"stop": "three!"}, "one tw two three", "stop"),
        ({"max_tokens": 5, "stop": "two"}, "one t", "length"),
        ({"max_completion_tokens": 3, "max_tokens": 9}, "one", "length"),
        ({"max_tokens": -1}, "one tw two three", "stop"),
        ({"max_tokens": 10**12}, "one tw two three", "stop"),
    ],
)
def test_stop_sequences_and_limits(complete, options, content, finish):
    choice = complete("Say one tw two three", **options)
    assert (choice.message.content, choice.finish_reason) == (content, finish)


def test_a_stop_sequence_stops_the_model_too(client):
    assert client.ask("Say one two three four", stop="two").usage.completion_tokens == 8


def test_a_seed_repeats_a_sampled_reply(client):
    said = [client.say("Hi", temperature=2, seed=seed, max_tokens=20) for seed in (-7, -7, 8)]
    assert said[0] == said[1] != said[2]


def test_logprobs_are_the_models_own(client, complete):
    scores = complete("Say né. More", logprobs=True, top_logprobs=2, stop=".").logprobs.content
    assert bytes(byte for score in scores for byte in score.bytes).decode() == "né"
    steps = client.entries[-1].call.steps
    assert [score.logprob for score in scores] == [math.log(step.chosen.p) for step in steps[:3]]
    assert [len(score.top_logprobs) for score in scores] == [2, 2, 2]
    assert complete("Hi").logprobs is None


def test_messages_of_every_shape_and_order(client):
    parts = [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    sent = [("developer", "Be brief."), ("user", parts), ("user", "b"), ("system", "c")]
    sent += [("assistant", None), ("user", "d \ud83d"), ("assistant", "e")]
    body = {"messages": [{"role": r, "content": c} for r, c in sent], "logit_bias": {}, "n": None}
    headers = {"content-type": "application/json; charset=utf-8"}
    assert client.post(content=json.dumps(body), headers=headers).status_code == 200
    [entry] = client.entries
    shown = [part.body for _, part in entry.call.prompt.stack]
    assert shown == ["Be brief.", "a\n[image]", "b", "c", "", "d \ufffd", "e", ""]
    assert entry.request.ignored == ("logit_bias", "images")
    assert client.say({"role": "system", "content": "Only this."}) == "OK."


def test_a_tool_call_is_handed_over_and_its_result_is_read(client, complete):
    choice = complete(f"Say Looking. {CALL} and more", tools=TOOLS, stop="Oslo")
    [call] = choice.message.tool_calls
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", "Looking. ")
    assert (call.type, call.function.name) == ("function", "weather")
    assert json.loads(call.function.arguments) == {"city": "Oslo", "unit": "C"}
    made = client.entries[-1].call
    echo = {"role": "assistant", "content": "Looking. ", "tool_calls": [call.to_dict()]}
    result = {"role": "tool", "tool_call_id": call.id, "content": "snow"}
    answer = client.ask(f"Say Looking. {CALL} and more", echo, result, tools=TOOLS)
    assert answer.choices[0].message.content == "Tool: snow"
    assert answer.usage.prompt_tokens_details.cached_tokens == len(made.ids)


def test_a_clients_tool_is_never_run_even_with_the_name_of_one_of_ours(client):
    call = '<tool_call>{"name": "remember", "arguments": {"note": "tea"}}</tool_call>'
    message = client.ask(f"Say {call}", tools=TOOLS).choices[0].message
    assert (message.content, message.tool_calls[0].function.name) == (None, "remember")
    [entry] = client.entries
    assert (entry.call.stop, entry.call.tool) == ("tool_call", "")


def test_tool_choice(complete):
    assert complete("Say a <tool, b", tools=TOOLS).message.content == "a <tool, b"
    assert not complete(f"Say {CALL}", tools=TOOLS, tool_choice="none").message.tool_calls
    flags = [tool("a", on={"type": "boolean"}), tool("b", n={"enum": [3]}, to={"type": "null"})]
    choice = complete("Hi", tools=flags, tool_choice="required")
    assert choice.finish_reason == "tool_calls"
    named = {"type": "function", "function": {"name": "b"}}
    [call] = complete("Hi", tools=flags, tool_choice=named).message.tool_calls
    assert (call.function.name, call.function.arguments) == ("b", '{"n": 3, "to": null}')
    bare = [{"type": "function", "function": {"name": "now"}}]
    [call] = complete("Hi", tools=bare, tool_choice="required").message.tool_calls
    assert call.function.arguments == "{}"


def test_response_format(complete):
    said = '{"a": "<tool_call>", "b": [1]}'
    as_object = {"type": "json_object"}
    for tools in (TOOLS, []):
        choice = complete(f"Say {said} and more", response_format=as_object, tools=tools)
        assert (choice.message.content, choice.finish_reason) == (said, "stop")
    schema = {"$defs": {"n": {"type": "integer", "minimum": 5, "maximum": 6}}, "type": "array"}
    schema |= {"items": {"$ref": "#/$defs/n"}, "minItems": 2, "maxItems": 2}
    numbers = json.loads(complete("Hi", response_format=shaped(schema)).message.content)
    assert len(numbers) == 2
    assert set(numbers) <= {5, 6}


def test_json_that_runs_out_of_room_is_closed_and_says_so(complete):
    schema = tool("", a={"type": "string"}, b={"type": "integer"})["function"]["parameters"]
    choice = complete('Say {"a": "' + "x" * 99, response_format=shaped(schema), max_tokens=20)
    assert (choice.message.content, choice.finish_reason) == ('{"a": "xxx", "b": 1}', "length")


def test_a_keyword_that_cant_be_enforced_is_refused_only_when_strict(client):
    schema = {"type": "array", "uniqueItems": True}
    assert client.say("Say [1]", response_format=shaped(schema)) == "[1]"
    with pytest.raises(openai.BadRequestError, match="uniqueItems"):
        client.ask("Hi", response_format=shaped(schema, strict=True))


@pytest.mark.parametrize("stream", [False, True])
def test_overflow_is_a_400_that_clients_recognise(client, stream):
    chat = ("My name is Priya.", "OK.", "What is my name?")
    size = client.ask(*chat).usage.prompt_tokens
    client.listener.config = ServerConfig(0, budget=size)
    with pytest.raises(openai.BadRequestError) as refused:
        client.ask(*chat, stream=stream)
    error = refused.value
    assert (error.code, error.param) == ("context_length_exceeded", "messages")
    assert f"This model's maximum context length is {size} tokens" in error.message
    assert f"resulted in {size} tokens" in error.message
    assert "context_length_exceeded" in str(error)  # where LangChain looks
    client.listener.config = ServerConfig(0, budget=size + 1)
    assert client.say(*chat) == "Y"


def test_cut_drops_the_oldest_turns_and_keeps_the_system_prompt(client):
    client.listener.config = ServerConfig(0, "cut", 100)
    system = {"role": "system", "content": "Be brief."}
    assert client.say(system, "My name is Priya.", "OK.", "What is my name?") == "No idea."
    entry = client.entries[-1]
    assert [block.text for block in entry.cut] == ["My name is Priya.", "OK."]
    assert "Be brief." in entry.call.prompt.text
    assert client.post({"messages": messages("x" * 100)}).status_code == 400


def tool_loop(steps):
    sent = messages("Find it.")
    for step in range(steps):
        function = {"name": "look", "arguments": "{}"}
        sent.append({"role": "assistant", "tool_calls": [{"id": f"{step}", "function": function}]})
        sent.append({"role": "tool", "tool_call_id": f"{step}", "content": f"shelf {step}"})
    return sent


def test_cut_drops_the_oldest_steps_of_a_tool_loop(client):
    client.listener.config = ServerConfig(0, "cut", 300)
    assert client.say(*tool_loop(5), max_tokens=20) == "Tool: shelf 4"
    assert client.entries[-1].call.prompt.history == [0, 7, 8, 9, 10]
    client.listener.config = ServerConfig(0, "cut", 100)
    assert client.post({"messages": tool_loop(5)}).status_code == 400
    client.listener.config = ServerConfig(0, "refuse", 300)
    assert client.post({"messages": tool_loop(5)}).status_code == 400


@pytest.mark.parametrize(
    "flag", [{"continue_final_message": True}, {"add_generation_prompt": False}]
)
def test_the_last_message_is_continued_on_request(client, complete, flag):
    asked = ("Say one, two, three", "one,")
    choice = complete(*asked, extra_body=flag, stop=",", logprobs=True)
    assert (choice.message.content, choice.finish_reason) == (" two", "stop")
    assert "".join(score.token for score in choice.logprobs.content) == " two"
    short = client.ask(*asked, extra_body=flag, max_tokens=3)
    assert (short.choices[0].message.content, short.usage.completion_tokens) == (" tw", 3)
    assert short.usage.prompt_tokens == client.ask(asked[0]).usage.prompt_tokens + 4
    with pytest.raises(openai.BadRequestError, match="assistant's words"):
        client.ask("Hi", extra_body=flag)


def test_what_the_model_isnt_given_is_named(client):
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    earlier = {"role": "assistant", "content": "Hello.", "reasoning_content": "Hm."}
    client.ask({"role": "user", "content": picture, "name": "Ann"}, earlier, "Hi")
    [entry] = client.entries
    assert entry.request.ignored == ("messages.name", "images", "reasoning")
    assert "Hm." not in entry.call.prompt.text


@pytest.mark.parametrize(("most", "room"), [(40, 40), (2040, 2040), (None, 128)])
def test_a_call_records_the_room_that_its_reply_had(client, most, room):
    client.ask("Say a long one", max_tokens=most)
    [entry] = client.entries
    spare = 2048 - entry.call.prompt.tokens
    assert entry.call.settings.reserve == entry.settings.reserve == min(room, spare)


def test_eight_clients_at_once_get_whole_unmixed_replies(client):
    def ask(text):
        method = client.streamed if int(text[0]) % 2 else client.ask
        return method(f"Say {text}").choices[0].message.content

    texts = [str(number) * 60 for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, texts)) == texts
