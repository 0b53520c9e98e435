"""A run of requests is one chat, of which each call was sent a part."""

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fakes import FakeEngine, open_fake
from tests.server.client import messages
from willviz.chat.turn import build_prompt
from willviz.core.blocks import Block
from willviz.core.conversation.shares import shares
from willviz.core.prompt.extras import ExtraInputs
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.formats import chatfile
from willviz.server.alignment import Conversation, continued
from willviz.server.config import ServerConfig
from willviz.server.wording import changes_of
from willviz.session.session import Session
from willviz.why.filling import jump
from willviz.why.report import report

ASKED = ("My name is Priya.", "Say helmets", "Say oil", "Say cards", "What is my name?")
SUMMARY = "Summary of the conversation so far: helmets and oil."
ENGINE = FakeEngine()


def message(role, text):
    return {"role": role, "content": text}


def run_app(client, cut, asked=ASKED, system="Be brief."):
    """Chats as an app that sends `cut(history)`, and returns what `serve --save` would keep."""
    history = [message("system", system)]
    for question in asked:
        history += messages(question)
        history.append(message("assistant", client.say(*cut(history))))
    return saved(client)


def saved(client):
    log = client.listener.queue.log
    return chatfile.decode(chatfile.encode(log.document(log.last_answered())), "chat")


def withheld(client):
    entry = client.entries[-1]
    prompt = entry.call.prompt
    blocks = {**dict(enumerate(entry.history)), **{e.source: e.block for e in prompt.extras}}
    return [(blocks[source].text, request, by) for source, request, by in prompt.withheld]


@pytest.fixture(scope="module")
def session(model_path):
    with Session(model=model_path, opener=open_fake) as session:
        yield session


def test_a_sliding_window_is_one_chat_and_one_log(client, session):
    session.adopt(run_app(client, lambda history: history[-6:]))
    assert [each["content"] for each in session.messages[::2]] == list(ASKED)
    assert withheld(client) == [
        ("My name is Priya.", 4, ""),
        ("OK.", 5, ""),
        ("Say helmets", 5, ""),
        ("Be brief.", 4, ""),
    ]
    log = session.calls().to_dict()
    sizes = [entry.call.prompt.tokens for entry in client.entries]
    assert [call["prompt_tokens"] for call in log["calls"]] == sizes
    assert [(each["before_call"], each["removed_blocks"]) for each in log["removals"]] == [
        (3, 2),
        (4, 2),
    ]
    assert session.trace("Be brief").to_dict()["last_sent"] == 2
    reasons = [block["why"] for block in session.inspect().to_dict()["blocks"] if block["dropped"]]
    assert reasons == ["dropped_by_app"] * 4


@pytest.mark.parametrize("expect", [None, "Priya"])
def test_why_names_the_turn_and_the_request_and_puts_it_back(client, session, expect):
    session.adopt(run_app(client, lambda history: history[-6:]))
    found = session.explain(expect).to_dict()
    assert (found["verdict"], found["dropped_at_request"]) == ("dropped_by_app", 4)
    assert found["sentence"].startswith("Your app stopped sending turn 1 at request 4. “")
    assert (found["reply"], found["other_reply"]) == ("No idea.", "You are Priya.")


@pytest.mark.parametrize("expect", [None, "Priya"])
@pytest.mark.parametrize(
    ("later", "place"), [([], "the"), ([message("system", "Be brief.")], "part of the")]
)
def test_a_dropped_or_rewritten_system_prompt(client, session, later, place, expect):
    def cut(history):
        return history if len(history) < 4 else [*later, *history[1:]]

    session.adopt(run_app(client, cut, ASKED[3:], "Be brief. My name is Priya."))
    found = session.explain(expect).to_dict()
    assert found["sentence"].startswith(
        f"Your app stopped sending {place} system prompt at request 2."
    )
    assert found["other_reply"] == "You are Priya."


SUMMING_UP = {
    "system message": lambda h: [h[0], message("system", SUMMARY), *h[-3:]],
    "exchange": lambda h: [h[0], *messages(SUMMARY, "Understood."), *h[-3:]],
    "in the system prompt": lambda h: [message("system", f"Be brief.\n{SUMMARY}"), *h[-3:]],
    "of everything": lambda h: [h[0], *messages(SUMMARY), h[-1]],
    "of everything, in the system prompt": lambda h: [message("system", SUMMARY), h[-1]],
}


@pytest.mark.parametrize("way", SUMMING_UP)
def test_a_summary_that_took_a_turns_place(client, session, way):
    session.adopt(run_app(client, lambda h: h if len(h) < 8 else SUMMING_UP[way](h)))
    assert {entry.conversation for entry in client.entries} == {1}
    assert len(session.calls().to_dict()["calls"]) == len(ASKED)
    for expect in (None, "Priya"):
        found = session.explain(expect).to_dict()
        said = "Your app stopped sending turn 1 at request 4. A summary took its place."
        assert (found["sentence"][: len(said)], found["replaced_by"]) == (said, "summary")


def test_a_summary_is_a_compaction_in_the_log(client, session):
    cut = SUMMING_UP["system message"]
    session.adopt(run_app(client, lambda h: h if len(h) < 8 else cut(h)))
    [compaction] = session.calls().to_dict()["compactions"]
    assert (compaction["before_call"], compaction["summary"]) == (3, SUMMARY)


def test_a_message_that_the_app_shortens_keeps_its_turn(client, session):
    client.say("My name is Priya. Hello.", "Hello to you, and welcome.", "Say a")
    client.say("Hello.", "Hello to you, and welcome.", "Say a", "a", "What is my name?")
    session.adopt(saved(client))
    sentence = session.explain("Priya").to_dict()["sentence"]
    assert sentence.startswith("Your app stopped sending part of turn 1 at request 2.")


def test_the_request_named_is_the_one_that_first_lacked_the_quoted_words(client, session):
    def users_only(history):
        return [each for each in history if each["role"] == "user"][-2:]

    session.adopt(run_app(client, users_only))
    assert session.trace("Priya").to_dict()["last_sent"] == 1
    for expect in (None, "Priya"):
        assert session.explain(expect).to_dict()["dropped_at_request"] == 3


def test_a_window_of_two_messages_drops_them_and_rewrites_nothing(client):
    run_app(client, lambda history: [history[0], *history[1:][-2:]], ASKED[1:])
    assert [changes_of(entry) for entry in client.entries[2:]] == ["2 added, 2 dropped"] * 2


@pytest.mark.parametrize("kept", [lambda h: h[-1:], lambda h: h[1:] if len(h) < 8 else h[7:]])
def test_requests_that_may_be_of_the_same_conversation_are_said_to_be_unchecked(
    client, session, kept
):
    session.adopt(run_app(client, lambda history: [history[0], *kept(history)]))
    traced = session.trace("Priya").to_dict()
    assert traced["fate"] == "unknown" and "didn't check" in traced["sentence"]
    for expect in ("Priya", None):
        explained = session.explain(expect)
        assert explained.verdict == "unclear" and "didn't check" in str(explained)
    shown = report(*explained.found[:3])
    assert "needs nothing" not in shown.title and "didn't check" in shown.sentence


def test_a_fact_is_never_said_if_the_server_received_no_other_conversation(client, session):
    session.adopt(run_app(client, lambda history: history[-3:]))
    assert session.trace("Bob").to_dict()["fate"] == session.explain("Bob").verdict == "never_said"


def test_a_refused_request_is_drawn_with_its_own_cut(client):
    client.listener.config = ServerConfig(0, budget=200)
    client.say("Say a", "a", "Say b")
    client.say("Say b", "b", "Say c")
    with pytest.raises(openai.BadRequestError):
        client.say("Say c", "c", "Say " + "d" * 300)
    refused = client.entries[-1]
    chat = client.listener.queue.log.document(refused).chat
    cut = chat.extra_inputs().cut_for(len(chat.history))
    assert [chat.history[each.source].text for each in cut.withheld] == ["Say a", "a", "Say b", "b"]


@pytest.mark.parametrize("overflow", ["refuse", "cut"])
def test_a_refusal_gives_the_size_of_all_that_the_request_sent(client, overflow):
    asked = ("Say a", "a", "Hello. " * 30)
    size = client.ask(*asked).usage.prompt_tokens
    client.listener.config = ServerConfig(0, budget=200, overflow=overflow)
    with pytest.raises(openai.BadRequestError, match=f"resulted in {size} tokens"):
        client.say(*asked)


def test_what_a_served_call_added_is_counted_and_not_apportioned(client):
    log = run_app(client, lambda history: history[-6:]).call_log
    for entry, filled in zip(client.entries[1:], shares(log)[1:], strict=True):
        newest = entry.call.prompt.stack[-3:-1]
        assert [tokens for _, tokens in filled.added] == [part.tokens for _, part in newest]
    assert jump(log, shares(log), 1) == "It grew by 35: the user 19, replies 16."


def test_a_dropped_reply_with_calls_keeps_the_size_that_it_was_sent_at(client, session):
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    reply = message("assistant", "Looking.") | {"tool_calls": [call, call | {"id": "2"}]}
    loop = [*messages("Look."), reply, message("tool", "Seen.") | {"tool_call_id": "1"}]
    client.say(*loop, message("assistant", "It is there."), *messages("Say a"))
    client.say("Say a", "a", "Say b")
    sent = client.entries[0].call.prompt.parts
    session.adopt(saved(client))
    sizes = [each["tokens"] for each in session.inspect().to_dict()["blocks"] if each["dropped"]]
    assert sizes == [sent[source].tokens for source in range(6)]


def test_an_edit_or_a_second_try_drops_nothing(client):
    client.say("Say a")
    client.say("Say a", "a", "Say b")
    client.say("Say a", "a", "Say c")
    client.say("Say a", "a", "Say c")
    client.say("Say a", "a", "Say b", "b", "Say d")
    assert not any(entry.app_cut for entry in client.entries)
    assert len(saved(client).chat.nodes) == 9


def test_another_conversation_is_not_taken_for_one_that_lost_its_start(client):
    client.say(message("system", "You write a summary of any text."), "My name is Priya.")
    client.say("My name is Bob.", "OK.", "What is my name?")
    client.say(message("system", "You write a summary of any text."), "Write a summary of Priya.")
    assert [entry.conversation for entry in client.entries] == [1, 2, 3]


def test_what_the_app_sends_again_is_no_longer_dropped(client):
    run_app(client, lambda history: history[-3:] if len(history) == 6 else history, ASKED[:4])
    assert client.entries[2].app_cut and not client.entries[3].app_cut


def test_the_file_states_the_version_that_can_hold_it(client):
    assert b'"version":3' in chatfile.encode(run_app(client, lambda history: history[-2:]))
    client.say("Say something else")
    assert b'"version":3' in chatfile.encode(saved(client))


def test_a_first_conversation_that_lost_nothing_is_saved_in_the_oldest_version(client):
    data = chatfile.encode(run_app(client, lambda history: history))
    assert b'"version":1' in data and b"after_others" not in data


TEXTS = st.sampled_from(["a", "b", "a b", " a", "OK.", "", SUMMARY, "A recap. b"])
BLOCKS = st.builds(Block, st.sampled_from(["user", "assistant", "tool", "system"]), TEXTS)
SYSTEMS = st.none() | st.builds(Block, st.just("system"), TEXTS)


@settings(max_examples=150)
@given(st.lists(st.tuples(SYSTEMS, st.lists(BLOCKS, min_size=1, max_size=6)), max_size=5))
def test_whatever_came_before_the_model_gets_exactly_what_the_request_sent(requests):
    whole = Conversation(None, (Block("user", "a"), Block("assistant", "OK.")))
    for number, (system, sent) in enumerate(requests, 2):
        whole = continued(whole, system, sent, number)
        inputs = ExtraInputs(cuts={len(whole.history): whole.cut})
        turn = TurnRequest(whole.history, Settings(system=system), extra_inputs=inputs)
        alone = TurnRequest(tuple(sent), Settings(system=system))
        assert build_prompt(ENGINE, turn).ids == build_prompt(ENGINE, alone).ids
        assert whole.history[-1] == sent[-1]
        whole = Conversation(system, (*whole.history, Block("assistant", "OK.")), whole.cut)
