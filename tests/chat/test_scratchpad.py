from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chat.scripted import Scripted, Words, rest_of, turn
from tests.engine.chats import chat
from willviz.core.blocks import Block
from willviz.core.reasoning import MARKUPS, answer_in, has_closed, may_open, reasoning_in
from willviz.engine.template.chat_template import CHATML

OPENING, CLOSING = "<think>\nLet me work step by step.", "\n</think>\nAnswer:"
THINKING = "{# </think> #}" + CHATML
OPENS_ITSELF = THINKING + "{{ '<think>\n' }}"
HAS_A_SWITCH = THINKING + "{{ '' if enable_thinking else '<think>\n\n</think>\n\n' }}"


def untrained(thought):
    """Never closes the tag. A thought of None never ends."""

    def rule(prompt, written):
        if "</think>" in written:
            return rest_of(" 42", written.partition(CLOSING)[2])
        return "m" if thought is None else rest_of(OPENING + thought, written)

    return Scripted(rule)


def trained(template):
    def rule(prompt, written):
        if "</think>" in written:
            return rest_of("\n\n42", written.partition("</think>")[2])
        return rest_of("<think>\nHm.\n</think>", written)

    return Scripted(rule, template, Words(["<think>", "</think>"]))


def forced(call):
    return b"".join(step.chosen.piece for step in call.steps if step.forced).decode()


def test_it_is_closed_in_place_of_the_end_token():
    (call,) = turn(untrained(" Hm."), "?", think=True).calls
    assert call.block.text == f"{OPENING} Hm.{CLOSING} 42"
    assert (forced(call), call.reply, call.stop) == (OPENING + CLOSING, "Answer: 42", "end")


@given(room=st.integers(1, 150), by_budget=st.booleans())
def test_it_is_closed_at_the_cap_or_never_opened(room, by_budget):
    engine = untrained(None)
    prompt = turn(engine, "?", max_tokens=1).calls[0].prompt.tokens
    limit = {"budget": prompt + room, "reserve": 0} if by_budget else {"max_tokens": room}
    (call,) = turn(engine, "?", think=True, **limit).calls
    assert call.reply.removeprefix("Answer:").strip()
    assert call.block.text.count("<think>") == call.block.text.count(CLOSING) <= 1
    assert room < 40 or forced(call).endswith(CLOSING)


def test_blanks_are_not_an_answer():
    engine = Scripted(lambda prompt, written: "\n" if written.endswith("Answer:") else "")
    assert turn(engine, "?", think=True).reply.removeprefix("Answer:").strip()


def test_a_branch_does_not_open_it_again():
    engine = untrained(" Hm.")
    (call,) = turn(engine, "?", think=True).calls
    (again,) = turn(engine, "?", think=True, inherited=call.steps[: len(OPENING) + 1]).calls
    assert again.block.text == call.block.text


def test_a_token_forced_at_the_cap_is_written():
    engine = untrained(None)
    (call,) = turn(engine, "?", think=True, max_tokens=100).calls
    cap = call.block.text.index(CLOSING)
    options = {"inherited": call.steps[:cap], "forced": ord("!")}
    (branch,) = turn(engine, "?", think=True, max_tokens=100, **options).calls
    assert branch.block.text.endswith(f"m!{CLOSING} 42")


@pytest.mark.parametrize("start", ["Arr,", "<|im_end|>", "你好"])
def test_a_reply_can_be_started_with_any_text(start):
    (call,) = turn(Scripted(lambda prompt, written: ""), "?", start=start).calls
    assert (call.reply, forced(call), call.stop) == (start, start, "end")


def test_a_start_may_hold_half_an_emoji():
    assert turn(Scripted(lambda prompt, written: ""), "?", start="\ud83e").reply == "\ufffd"


@pytest.mark.parametrize("think", [False, True])
@pytest.mark.parametrize("template", [CHATML, THINKING, OPENS_ITSELF])
def test_a_start_that_opens_it_opens_it_once(template, think):
    (call,) = turn(trained(template), "?", think=think, start="<think>So").calls
    assert (call.block.text.count("<think>"), call.block.text.count("</think>")) == (1, 1)
    assert call.reply


@pytest.mark.parametrize("template", [THINKING, OPENS_ITSELF, HAS_A_SWITCH])
def test_native_thinking_follows_the_switch(template):
    (on,) = turn(trained(template), "?", think=True).calls
    (off,) = turn(trained(template), "?").calls
    assert on.block.text == "<think>\nHm.\n</think>\n\n42"
    assert "</think>" not in forced(on)
    assert (off.reply, "Hm" in off.block.text) == ("42", False)
    assert not any(step.constrained for step in off.steps)


def test_old_reasoning_is_sent_only_by_choice_or_if_imported():
    def sent(origin, **options):
        reply = Block("assistant", "<think>Hm.</think> 42", origin)
        history = [*chat("user:a"), reply, *chat("user:b")]
        return turn(untrained(""), history, max_tokens=1, **options).calls[0].prompt.parts[1].body

    assert sent("generated") == "42"
    assert sent("generated", keep_reasoning=True) == sent("imported") == "<think>Hm.</think> 42"


TEMPLATES = Path(__file__).parents[1] / "engine/templates"
CHANNELS = {"thought": MARKUPS[1], "channels": MARKUPS[2]}
TAGS = ["<|channel>", "<channel|>", "<|start|>", "<|channel|>", "<|message|>", "<|end|>"]


def channelled(name, thought="Hm."):
    """A model that thinks in its template's channel, and says 42."""
    opening, closing = CHANNELS[name]

    def rule(prompt, written):
        written = written.rpartition(opening)[2]
        if closing in written:
            return rest_of("42", written.partition(closing)[2])
        return rest_of(thought + closing, written)

    return Scripted(rule, (TEMPLATES / f"{name}.jinja").read_text("utf-8"), Words(controls=TAGS))


@pytest.mark.parametrize("name", CHANNELS)
def test_a_model_thinks_in_its_own_channel(name):
    opening, closing = CHANNELS[name]
    (on,) = turn(channelled(name), "?", think=True).calls
    assert (on.block.text, forced(on), on.reply) == (f"{opening}Hm.{closing}42", opening, "42")
    (off,) = turn(channelled(name), "?").calls
    whole = off.prompt.text + off.block.text
    assert whole.endswith(f"{opening}{closing}42") and whole.count(opening) == 1
    assert off.reply == "42"


@pytest.mark.parametrize("name", CHANNELS)
def test_a_channel_is_closed_once_wherever_the_cap_falls(name):
    opening, closing = CHANNELS[name]
    for length in range(10, 70, 3):
        (call,) = turn(channelled(name, "m" * length), "?", think=True, max_tokens=90).calls
        assert call.block.text == f"{opening}{'m' * len(reasoning_in(call.block.text))}{closing}42"


@pytest.mark.parametrize("name", CHANNELS)
def test_a_typed_think_tag_opens_the_models_own_channel(name):
    opening, closing = CHANNELS[name]
    (call,) = turn(channelled(name), "?", think=True, start="<think>H").calls
    assert call.block.text == f"{opening}Hm.{closing}42"


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("name", CHANNELS)
def test_an_old_channel_is_never_sent_inside_a_content(name, keep):
    def sent(reply):
        history = [*chat("user:a"), reply, *chat("user:b")]
        return turn(engine, history, max_tokens=1, keep_reasoning=keep).calls[0].prompt.ids

    engine = channelled(name)
    (first,) = turn(engine, "a", think=True).calls
    assert sent(first.block) == sent(Block("assistant", "42"))


@pytest.mark.parametrize("markup", MARKUPS)
def test_each_markup_is_read(markup):
    text = f"{markup.opening}Hm.{markup.closing}42"
    assert (reasoning_in(text), answer_in(text), has_closed(text)) == ("Hm.", "42", True)
    assert may_open(text[:3]) and not may_open("42")
    assert answer_in(markup.opening + "Hm.") == ""
    assert answer_in("See " + text) == "See " + text


def test_a_final_channel_alone_is_only_an_answer():
    assert answer_in("<|channel|>final<|message|>42") == "42"
