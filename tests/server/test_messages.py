"""/v1/messages, through Anthropic's own client."""

from concurrent.futures import ThreadPoolExecutor

import anthropic
import psutil
import pytest

from tests.server.client import TOOLS, messages, wait_until
from willviz.server.config import ServerConfig

DESCRIBED = [
    {"name": tool["function"]["name"], "input_schema": tool["function"]["parameters"]}
    for tool in TOOLS
]
CALL = '<tool_call>{"name": "weather", "arguments": {"city": "Oslo", "unit": "C"}}</tool_call>'


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def send(request, client):
    def create(*texts, **options):
        options = {"model": "any", "max_tokens": 200, "messages": messages(*texts)} | options
        if not request.param:
            raw = client.claude.messages.with_raw_response.create(**options)
            return anthropic.types.Message.model_validate(raw.http_response.json())
        with client.claude.messages.stream(**options) as stream:
            return stream.get_final_message()

    return create


def test_a_reply_and_its_usage_in_which_cached_tokens_stand_apart(client, send):
    system = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    send("My name is Zoë.", system=system)
    first = client.entries[-1].call
    message = send("My name is Zoë.", "OK.", "Say héllo 🌍", system=system)
    entry, usage = client.entries[-1], message.usage
    assert (message.content[0].text, message.stop_reason) == ("héllo 🌍", "end_turn")
    assert (entry.call.settings.system.text, entry.request.ignored) == (
        "Be brief.",
        ("cache_control",),
    )
    assert usage.cache_read_input_tokens == len(first.ids)
    assert usage.input_tokens + len(first.ids) + usage.output_tokens == len(entry.call.ids)


def test_each_reason_to_stop(client, send):
    stopped = send("Say one two", stop_sequences=["x", " t"])
    assert (stopped.content[0].text, stopped.stop_reason) == ("one", "stop_sequence")
    assert stopped.stop_sequence == " t"
    assert send("Say one two", max_tokens=2).stop_reason == "max_tokens"
    client.listener.config = ServerConfig(0, budget=client.entries[-1].call.prompt.tokens + 2)
    assert send("Say one two").stop_reason == "model_context_window_exceeded"


def test_a_last_message_of_the_assistants_is_continued(send):
    message = send("Say ```json 7``` done", "```json", stop_sequences=["```"])
    assert (message.content[0].text, message.stop_reason) == (" 7", "stop_sequence")


def test_a_tool_loop(client, send):
    question = f"Say Looking. {CALL}"
    first = send(question, tools=DESCRIBED)
    made, (words, use) = client.entries[-1].call, first.content
    assert (first.stop_reason, words.text) == ("tool_use", "Looking. ")
    assert (use.name, use.input) == ("weather", {"city": "Oslo", "unit": "C"})
    result = {"type": "tool_result", "tool_use_id": use.id, "content": "snow"}
    echo = {"role": "assistant", "content": first.content}
    second = send(question, echo, {"role": "user", "content": [result]}, tools=DESCRIBED)
    assert second.content[0].text == "Tool: snow"
    assert second.usage.cache_read_input_tokens == len(made.ids)


def test_tool_choice_and_a_schema(client, send):
    bare = [{"name": name, "input_schema": {"type": "object", "properties": {}}} for name in "ab"]
    [use] = send("Hi", tools=bare, tool_choice={"type": "tool", "name": "b"}).content
    assert (use.name, use.input) == ("b", {})
    search = {"type": "web_search_20250305", "name": "web_search"}
    assert send("Hi", tools=[*bare, search], tool_choice={"type": "any"}).stop_reason == "tool_use"
    assert client.entries[-1].request.ignored == ("the tool web_search",)
    shape = {"format": {"type": "json_schema", "schema": {"enum": [42]}}}
    assert send("Hi", output_config=shape).content[0].text == "42"


def test_overflow_has_the_wording_that_clients_read(client, send):
    send("Hi")
    size = client.entries[-1].call.prompt.tokens
    client.listener.config = ServerConfig(0, budget=size)
    with pytest.raises(anthropic.BadRequestError) as refused:
        send("Hi")
    message = f"prompt is too long: {size} tokens > {size - 1} maximum"
    assert refused.value.body["error"] == {"type": "invalid_request_error", "message": message}


def test_every_refusal_is_in_anthropics_form(client):
    hi, post = {"messages": messages("Hi"), "max_tokens": 5}, client.http.post
    responses = [
        post("/messages", json={"messages": messages("Hi")}),
        post("/messages", json=hi | {"tools": [{"name": "a"}]}),
        post("/messages", json=hi | {"system": [{"a": 1}]}),
        post("/messages", json=hi, headers={"origin": "https://example.test"}),
        post("/messages/batches", json=hi),
        post("/messages", json={"system": " " * 4_000_000}),
    ]
    assert {response.json()["type"] for response in responses} == {"error"}
    assert [(each.status_code, each.json()["error"]["type"]) for each in responses] == [
        *[(400, "invalid_request_error")] * 3,
        (403, "permission_error"),
        (404, "not_found_error"),
        (413, "request_too_large"),
    ]


def test_the_printed_base_url_works_too_and_lists_the_model(client):
    claude = client.claude.with_options(base_url=client.listener.url)
    message = claude.beta.messages.create(model="any", max_tokens=9, messages=messages("Hi"))
    assert message.content[0].text == "OK."
    assert [(model.id, model.max_input_tokens) for model in claude.models.list()] == [
        ("Fake", 2048)
    ]


def test_an_engine_that_dies_fails_the_stream(client):
    asked = {"model": "any", "max_tokens": 500, "messages": messages("Talk slowly")}
    stream = client.claude.messages.create(**asked, stream=True)
    with ThreadPoolExecutor(1) as pool:
        events = pool.submit(list, stream)
        wait_until(lambda: client.entries[0].reply.words)
        psutil.Process(client.listener.session.pid).kill()
        with pytest.raises(anthropic.APIStatusError, match="The engine stopped"):
            events.result()
