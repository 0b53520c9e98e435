"""`willviz serve`, as a user runs it, on the real 135M model."""

import json
from contextlib import closing
from typing import Literal

import pydantic

from tests.cli.shell import as_json, ctrl_c, refusal, started
from tests.server.client import TOOLS, Client, messages
from willviz.server.config import ServerConfig
from willviz.server.listener import Listener
from willviz.worker.protocol import Setup


class Person(pydantic.BaseModel):
    name: str
    age: int
    mood: Literal["happy", "sad"]


def test_serve(model_path, tmp_path):
    out = tmp_path / "served.willviz"
    command = ["serve", "--port", "0", "--model", model_path, "--save", out]
    with started(*command, encoding="utf-8") as server:
        try:
            with closing(Client(server.stdout.readline().strip())) as client:
                asked = messages("Priya is 31 and happy. Describe her in JSON.")
                parse = client.api.chat.completions.parse
                person = parse(model="any", messages=asked, response_format=Person, max_tokens=60)
                choice = client.ask(
                    "How warm is it in Oslo?",
                    tools=TOOLS[:1],
                    tool_choice="required",
                    max_tokens=60,
                ).choices[0]
                client.http.get("/nothing")
                plain = client.ask("What's my name?", max_tokens=5)
                streamed = client.streamed("What's my name?", max_tokens=5)
        finally:
            ctrl_c(server)
            rest, said = server.communicate()
    assert (server.returncode, rest) == (130, "")
    assert "Request 4, conversation 3 · the same again" in said
    assert "Refused GET /v1/nothing with 404" in said
    assert person.choices[0].message.parsed.name == "Priya"
    assert json.loads(choice.message.tool_calls[0].function.arguments).keys() == {"city", "unit"}

    typed = as_json("ask", "What's my name?", "--model", model_path, "--max-tokens", 5)
    assert plain.choices[0].message.content == streamed.choices[0].message.content == typed["reply"]
    assert plain.usage.prompt_tokens == len(typed["calls"][0]["prompt"]["token_ids"])
    assert typed["reply"] in out.read_text("utf-8")


def test_the_same_request_gets_the_very_same_probabilities_whatever_came_between(model_path):
    with (
        closing(Listener(ServerConfig(0), Setup(str(model_path)))) as listener,
        closing(Client(listener.url, listener)) as client,
    ):

        def ask(*texts):
            client.say(*texts, max_tokens=6)
            return client.entries[-1].call

        question = "Count from one to ten in words, separated by commas."
        first, again = ask(question), ask(question)
        chat = (question, first.reply, "And backwards?")
        second = ask(*chat)
        assert second.cache.reused == len(first.ids)
        repeats = [ask(*chat), ask("Something else.") and ask(*chat)]
        assert first.steps == again.steps == ask(question).steps
        assert [call.steps for call in (*repeats, ask(*chat))] == [second.steps] * 3


def test_a_bot_that_sends_only_its_last_six_messages_is_named_as_the_cause(model_path, tmp_path):
    asked = ["Hi, my order number is 88213 and the bike is a green tandem.", "Do you sell helmets?"]
    asked += ["How often should I oil the chain?", "Can I pay by card?", "What is my order number?"]
    history = [{"role": "system", "content": "You are a bike shop's support bot."}]
    out, model = tmp_path / "bot.willviz", ("--model", model_path)
    with started("serve", "--port", "0", *model, "--save", out, encoding="utf-8") as server:
        try:
            with closing(Client(server.stdout.readline().strip())) as client:
                for question in asked:
                    history += messages(question)
                    reply = client.say(*history[-6:], max_tokens=3)
                    history.append({"role": "assistant", "content": reply})
        finally:
            ctrl_c(server)
            server.communicate()
    found = as_json("explain", out, *model, "--max-tokens", 12)
    assert (found["verdict"], found["word"]) == ("dropped_by_app", "88213")
    assert found["sentence"].startswith("Your app stopped sending turn 1 at request 4.")
    assert found["p_changed"] > 1000 * found["p_sent"]


def test_serve_refuses_before_it_listens(model_path, tmp_path):
    start = ("serve", "--port", 0, "--model")
    assert "no folder" in refusal(*start, model_path, "--save", tmp_path / "no" / "a.willviz")
    assert "no model called" in refusal(*start, "nothing")
