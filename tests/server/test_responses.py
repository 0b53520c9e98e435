"""/v1/responses, through OpenAI's own client."""

import json
from concurrent.futures import ThreadPoolExecutor

import openai
import psutil
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from tests.server.client import TOOLS, messages, wait_until
from willviz.server.config import ServerConfig

FUNCTIONS = [{"type": "function", **tool["function"]} for tool in TOOLS]
CALL = '<tool_call>{"name": "weather", "arguments": {"city": "Oslo", "unit": "C"}}</tool_call>'


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def respond(request, client):
    """Every response and event must pass the library's own types, which it doesn't enforce."""

    def create(given, **options):
        if not request.param:
            raw = client.api.responses.with_raw_response.create(model="a", input=given, **options)
            return Response.model_validate(raw.http_response.json())
        with client.api.responses.stream(model="a", input=given, **options) as stream:
            events = list(stream)
        assert [event.sequence_number for event in events] == list(range(len(events)))
        deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
        assert "".join(deltas) == events[-1].response.output_text
        return events[-1].response

    return create


def test_a_reply_and_its_usage(client, respond):
    response = respond("Say héllo 🌍", instructions="Be brief.")
    call = client.entries[-1].call
    assert (response.output_text, response.status) == ("héllo 🌍", "completed")
    assert call.settings.system.text == "Be brief."
    assert (response.usage.input_tokens, response.usage.total_tokens) == (
        call.prompt.tokens,
        len(call.ids),
    )


def test_the_events_of_a_stream(client):
    body = {"input": f"Say A {CALL}", "tools": FUNCTIONS, "stream": True}
    frames = client.http.post("/responses", json=body).text.removesuffix("\n\n").split("\n\n")
    names, data = zip(*(frame.split("\n") for frame in frames), strict=True)
    adapter = pydantic.TypeAdapter(ResponseStreamEvent)
    events = [adapter.validate_json(line.removeprefix("data: ")) for line in data]
    assert list(names) == [f"event: {event.type}" for event in events]
    assert [event.type.removeprefix("response.") for event in events] == [
        *("created", "in_progress", "output_item.added", "content_part.added"),
        *("output_text.delta", "output_text.delta", "output_text.done", "content_part.done"),
        *("output_item.done", "output_item.added", "function_call_arguments.delta"),
        *("function_call_arguments.done", "output_item.done", "completed"),
    ]


def test_a_reply_that_reaches_its_limit_is_incomplete(respond):
    response = respond("Say one two", max_output_tokens=3)
    assert (response.output_text, response.status) == ("one", "incomplete")
    assert response.incomplete_details.reason == "max_output_tokens"


def test_previous_response_id_brings_the_history_but_not_the_instructions(client, respond):
    first = respond("My name is Priya.", instructions="Be brief.")
    second = respond("Say more", previous_response_id=first.id)
    third = respond("What is my name?", previous_response_id=second.id)
    assert (third.output_text, third.previous_response_id) == ("You are Priya.", second.id)
    assert third.usage.input_tokens_details.cached_tokens == second.usage.total_tokens
    assert "Be brief." not in client.entries[-1].call.prompt.text
    respond("Say another", previous_response_id=first.id)
    assert "Say more" not in client.entries[-1].call.prompt.text
    assert {entry.conversation for entry in client.entries} == {1}


def test_a_response_that_wasnt_stored_cant_be_continued(respond):
    for missing in (respond("Hi", store=False).id, "resp_unknown"):
        with pytest.raises(openai.BadRequestError) as refused:
            respond("More", previous_response_id=missing)
        error = refused.value
        assert (error.code, error.param) == ("previous_response_not_found", "previous_response_id")


@pytest.mark.parametrize("way", ["id", "items", "references"])
def test_a_tool_loop(client, respond, way):
    question = f"Say Looking. {CALL}"
    first = respond(question, tools=[*FUNCTIONS, {"type": "web_search"}])
    assert client.entries[-1].request.ignored == ("tools of the type web_search",)
    _, call = first.output
    assert (call.name, json.loads(call.arguments)) == ("weather", {"city": "Oslo", "unit": "C"})
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "snow"}
    if way == "id":
        second = respond([result], tools=FUNCTIONS, previous_response_id=first.id)
    else:
        references = [{"type": "item_reference", "id": item.id} for item in first.output]
        output = first.output if way == "items" else references
        second = respond([*messages(question), *output, result], tools=FUNCTIONS)
    assert second.output_text == "Tool: snow"
    assert second.usage.input_tokens_details.cached_tokens == first.usage.total_tokens


def test_a_named_tool_a_schema_and_logprobs(client, respond):
    bare = [{"type": "function", "name": name, "parameters": None, "strict": None} for name in "ab"]
    [call] = respond("Hi", tools=bare, tool_choice={"type": "function", "name": "b"}).output
    assert (call.name, call.arguments) == ("b", "{}")

    class Flag(pydantic.BaseModel):
        on: bool

    parsed = client.api.responses.parse(model="a", input='Say {"on": true}', text_format=Flag)
    assert parsed.output_parsed == Flag(on=True)
    scored = respond("Hi", include=["message.output_text.logprobs"], top_logprobs=2)
    assert [score.token for score in scored.output[0].content[0].logprobs] == list("OK.")


def test_overflow_is_refused_unless_truncation_is_auto(client, respond):
    client.listener.config = ServerConfig(0, budget=100)
    chat = messages("My name is Priya.", "OK.", "x" * 20, "OK.", "What is my name?")
    with pytest.raises(openai.BadRequestError) as refused:
        respond(chat)
    assert (refused.value.code, refused.value.param) == ("context_length_exceeded", "input")
    assert respond(chat, truncation="auto").output_text == "No idea."


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "input"),
        ({"input": 7}, "input"),
        ({"input": [{"role": "pilot", "content": "a"}]}, "'pilot'"),
        ({"input": "a", "tools": [{"type": "function"}]}, "tools.0.name"),
        ({"input": "a", "conversation": "conv_1"}, "stores no conversation"),
        ({"input": "a", "text": {"format": {"type": "json_schema"}}}, "no schema"),
    ],
)
def test_a_malformed_request_is_told_why(client, body, cause):
    response = client.http.post("/responses", json=body)
    assert (response.status_code, cause in response.json()["error"]["message"]) == (400, True)


def test_an_engine_that_dies_fails_the_stream(client):
    stream = client.api.responses.create(model="a", input="Talk slowly", stream=True)
    with ThreadPoolExecutor(1) as pool:
        events = pool.submit(list, stream)
        wait_until(lambda: client.entries[0].reply.words)
        psutil.Process(client.listener.session.pid).kill()
        with pytest.raises(openai.APIError, match="The engine stopped"):
            events.result()
