import asyncio

import openai
import pytest

from tests.server.client import TOOLS, messages, serving
from willviz.core.blocks import Block
from willviz.formats import chatfile
from willviz.server.config import ServerConfig
from willviz.server.protocols.chat import Completion
from willviz.server.side_requests import purpose_of
from willviz.server.wording import one_line, turned_away_line

TITLE = "### Task:\nGenerate a short title that sums up the chat history."


def system(text):
    return {"role": "system", "content": text}


def test_requests_are_grouped_and_each_says_what_changed(client):
    client.say(system("At 9."), "Say a")
    client.say(system("At 9."), "Say a", "a", "Say b")
    client.say(TITLE)
    client.say(system("At 9."), "Say a", "a", "Say b", "b", "Say c")
    client.say(system("At 9."), "Say b", "b", "Say c", "c", "Say d")
    client.say(system("At 10."), "Say b", "b", "Say c", "c", "Say d")
    client.say(system("At 10."), "Say other")
    client.say(system("At 10."), "Say other")
    assert [entry.conversation for entry in client.entries] == [1, 1, 1, 1, 1, 1, 2, 2]
    assert [one_line(entry).split(" · ", 1)[1] for entry in client.entries[1:]] == [
        "2 added · 41 of 66 tokens cached",
        "side request: title · 8 of 100 tokens cached",
        "2 added · 8 of 93 tokens cached: another request had taken the cache",
        "2 added, 2 dropped · 25 of 93 tokens cached: the prompt first differs from the last one"
        " in a user message",
        "1 rewritten · 11 of 94 tokens cached: the prompt first differs from the last one"
        " in the system prompt",
        "2 messages · 26 of 44 tokens cached",
        "the same again · 42 of 44 tokens cached",
    ]


def test_a_client_that_truncates_after_a_refusal_stays_in_its_conversation(client):
    client.listener.config = ServerConfig(0, budget=90)
    client.say("My name is Priya.")
    with pytest.raises(openai.BadRequestError):
        client.say("My name is Priya.", "OK.", "What is my name?")
    client.say("What is my name?")
    assert [entry.conversation for entry in client.entries] == [1, 1, 1]
    assert [block.text for block in client.entries[2].changes.dropped] == [
        "My name is Priya.",
        "OK.",
    ]


def test_a_conversation_is_an_ordinary_chat_that_holds_every_call(client):
    client.say("Say a", tools=TOOLS, stop="z")
    client.say("Say a", "a", "Say b", tools=TOOLS, stop="z")
    client.say("Say b", "b", "Say c", tools=TOOLS, stop="z")
    client.say(TITLE)
    log = client.listener.queue.log
    document = chatfile.decode(chatfile.encode(log.document(log.last_answered())), "chat")
    chat = document.chat
    assert [block.text for block in chat.history] == ["Say a", "a", "Say b", "b", "Say c", "c"]
    calls = [node.call for node in chat.nodes if node.call]
    assert [call.ids for call in calls] == [entry.call.ids for entry in log.entries[:3]]
    assert chat.nodes[chat.nodes[3].parent].parent == 1  # the second call follows the first
    assert document.settings.client == calls[0].settings.client == log.entries[0].request.rules


@pytest.mark.parametrize(
    ("text", "purpose"),
    [
        (TITLE, "title"),
        ("Provide a five-word title for the conversation.", "title"),
        ("### Task:\nGenerate three tags for the themes of the chat history.", "tags"),
        ("### Task:\nSuggest some follow-up questions for this conversation.", "follow-ups"),
        ("### Task:\nRespond to the user query with this context. <context>a</context>", ""),
        ("Summarize this conversation.\nUser: Hi\nAssistant: Hello", "summary"),
        ("Summarize our conversation.", ""),
        ("Write a title for my essay on bees.", ""),
    ],
)
def test_side_requests_are_known_by_their_wording(text, purpose):
    assert purpose_of([Block("user", text)]) == purpose


def test_a_request_that_is_turned_away_gets_a_line_with_its_cause(client):
    client.http.get("/models", headers={"host": "example.test"})
    client.http.post("/embeddings?key=secret", json={})
    client.post({"messages": []})
    client.say("Hi")
    lines = list(map(turned_away_line, client.listener.queue.log.turned_away))
    assert [line.split(": ")[:2] for line in lines] == [
        ["Refused GET /v1/models with 403", "The Host must be localhost, 127.0.0.1 or [::1]."],
        ["Refused POST /v1/embeddings with 404", "Not Found"],
        ["Refused POST /v1/chat/completions with 400", "messages"],
    ]
    assert [entry.number for entry in client.entries] == [1]


def test_a_lost_cache_is_put_down_to_its_true_cause():
    with serving("hybrid") as client:
        client.say("Hi")
        client.say("Hi")
        client.say("Hi", "OK.", "More")
        client.listener.unload()
        client.say("Hi", "OK.", "More", "OK.", "Again")
        lines = [one_line(entry).partition("cached")[2] for entry in client.entries]
    assert lines == [
        "",
        ": this model can't wind its cache back, so it read everything again",
        "",
        ": the model had been loaded again, with an empty cache",
    ]


def test_a_client_that_leaves_with_its_whole_reply_is_no_failure(client):
    request = Completion({"messages": messages("Say a")}, ServerConfig(), "").request

    async def leave_at_the_last_event():
        def progress(entry):
            if not entry.running:
                work.cancel()

        work = asyncio.create_task(client.listener.queue.answer(request, progress))
        await asyncio.wait([work])

    asyncio.run_coroutine_threadsafe(leave_at_the_last_event(), client.listener._loop).result(60)
    [entry] = client.entries
    assert (entry.problem, entry.reply.words, entry.reply.finish) == ("", "a", "stop")
