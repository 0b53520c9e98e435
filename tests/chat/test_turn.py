import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.chats import chat, chats
from tests.engine.turns import run
from tests.fakes import FakeEngine
from willviz.chat.call import CHUNK
from willviz.core.calls import CacheUse
from willviz.core.errors import Refusal
from willviz.core.prompt.fitter import TooLong
from willviz.core.settings import Sampling

NAME = chat("user:My name is Ada", "assistant:OK.", "user:What's my name?")
SAY = chat("user:Say 0123456789")


@pytest.fixture(scope="module")
def engine():
    return FakeEngine()


def test_the_name_is_known_only_while_it_is_sent(engine):
    whole = run(engine, NAME, max_tokens=20)
    cut = run(engine, NAME, max_tokens=20, budget=whole.prompt.tokens + 7)
    alone = run(engine, NAME, max_tokens=20, history=False)
    assert (whole.reply, cut.reply, alone.reply) == ("You are Ada.", "No idea.", "No idea.")
    assert (cut.prompt.why, alone.prompt.why) == ("budget", "history_off")


def test_each_reason_to_stop(engine):
    def ended(**options):
        call = run(engine, SAY, **{"max_tokens": 99, "cache": "discard"} | options)
        return call.stop, call.reply

    tokens = run(engine, SAY).prompt.tokens
    assert ended() == ("end", "0123456789")
    assert ended(max_tokens=3) == ("max_tokens", "012")
    assert ended(budget=tokens + 5, reserve=2) == ("budget", "01234")
    assert ended(budget=tokens, reserve=0) == ("budget", "")
    assert ended(stop_after=1 + math.ceil(tokens / CHUNK) + 2) == ("stopped", "01")


def test_a_stop_while_reading_keeps_what_was_read(engine):
    engine.keep(0)
    long = chat(f"user:{'x' * CHUNK}")
    stopped = run(engine, long, stop_after=2)
    assert (stopped.stop, stopped.cache, stopped.steps) == ("stopped", CacheUse(0, CHUNK, 0), ())
    assert run(engine, long).cache.reused == CHUNK


def test_discarding_reuses_nothing(engine):
    run(engine, NAME)
    assert run(engine, NAME).cache.computed == 1
    assert run(engine, NAME, cache="discard").cache.reused == 0
    assert run(engine, NAME).cache.reused == 0


def test_a_forced_token_starts_a_branch(engine):
    first = run(engine, SAY)
    branch = run(engine, SAY, inherited=first.steps[:2], forced=ord("x"))
    assert branch.reply == "01x3"
    assert [step.forced for step in branch.steps] == [False, False, True, False]
    assert branch.cache == CacheUse(first.prompt.tokens + 1, 1, 2)


def test_a_reply_in_any_script_comes_out_whole(engine):
    assert run(engine, chat("user:Say 你好 🦙"), max_tokens=99).reply == "你好 🦙"


@given(blocks=chats(), budget=st.integers(1, 300), reserve=st.integers(0, 30))
def test_prompt_and_reply_never_exceed_the_budget(engine, blocks, budget, reserve):
    try:
        call = run(engine, blocks + SAY, budget=budget, reserve=reserve, max_tokens=999)
    except TooLong as refusal:
        assert refusal.needed > budget
    else:
        assert call.prompt.tokens + max(reserve, len(call.steps)) <= budget


def test_an_inherited_reply_that_no_longer_fits_is_refused(engine):
    first = run(engine, SAY, max_tokens=9)
    with pytest.raises(Refusal, match="reply so far"):
        run(engine, SAY, inherited=first.steps, budget=first.prompt.tokens + 8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": 4096}, "more than the 2,048 tokens"),
        ({"forced": 999}, "Token 999"),
        ({"forced": -1}, "Token -1"),
        ({"sampling": Sampling(temperature=-1)}, "temperature"),
        ({"sampling": Sampling(temperature=math.nan)}, "temperature"),
        ({"sampling": Sampling(temperature=1, top_k=-1)}, "Top-k"),
        ({"sampling": Sampling(temperature=1, top_p=math.nan)}, "Top-p"),
    ],
)
def test_impossible_settings_are_refused(engine, options, cause):
    with pytest.raises(Refusal, match=cause):
        run(engine, SAY, **options)


def test_an_empty_prompt_is_refused():
    bare = FakeEngine(template="{% for m in messages %}{{ m.content }}{% endfor %}")
    with pytest.raises(Refusal, match="nothing to send"):
        run(bare, chat("user:"))
