import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.chats import chat, chats
from tests.fakes import FakeEngine
from willviz.core.blocks import Block, exchange_starts
from willviz.core.prompt.breakdown import breakdown
from willviz.core.prompt.fitter import PromptFitter, TooLong, fit
from willviz.core.prompt.prompt import count
from willviz.core.prompt.source import OPEN, SYSTEM
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import Settings

tokenize_blocks = FakeEngine().template.tokenize_blocks
SETTINGS = st.builds(
    Settings,
    budget=st.integers(1, 350),
    reserve=st.integers(0, 20),
    system=st.sampled_from([None, Block("system", "Rules.")]),
    history=st.sampled_from([True, True, False]),
)


@given(history=chats(), settings=SETTINGS)
def test_the_most_whole_exchanges_that_fit_are_kept(history, settings):
    starts = exchange_starts(history) or [len(history)]
    sent = [
        block if i >= starts[-1] else without_reasoning(block) for i, block in enumerate(history)
    ]
    lead = [(SYSTEM, settings.system)] if settings.system else []
    stacks = [
        tokenize_blocks(
            lead + [(i, b) for i, b in enumerate(sent) if i >= start or b.role == "system"]
        )
        for start in (starts if settings.history else starts[-1:])
    ]
    fitting = [stack for stack in stacks if count(stack) + settings.reserve <= settings.budget]
    if fitting:
        prompt = fit(history, settings, tokenize_blocks)
        assert prompt.stack == fitting[0]
        assert breakdown(prompt, starts[-1], 0, 0).total == len(prompt.ids)
    else:
        with pytest.raises(TooLong) as refusal:
            fit(history, settings, tokenize_blocks)
        assert refusal.value.needed == count(stacks[-1]) + settings.reserve


def test_one_token_less_drops_the_oldest_exchange():
    history = chat("system:S", "user:a", "assistant:b", "tool:c", "assistant:d", "user:e")
    needed = PromptFitter(history, Settings(), tokenize_blocks).needs(2)
    assert list(fit(history, Settings(needed), tokenize_blocks).parts) == [0, 1, 2, 3, 4, 5, OPEN]
    assert list(fit(history, Settings(needed - 1), tokenize_blocks).parts) == [0, 5, OPEN]


def test_a_long_history_is_never_laid_out_whole():
    sizes = []

    def counting(blocks):
        sizes.append(len(blocks))
        return tokenize_blocks(blocks)

    prompt = fit(chat("user:a", "assistant:b") * 5000, Settings(), counting)
    assert max(sizes) <= 2 * len(prompt.stack)


def test_a_refusal_gives_the_sum_and_crosses_processes():
    with pytest.raises(TooLong) as refusal:
        fit(chat("user:" + "a" * 2000), Settings(), tokenize_blocks)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == (
        "This message doesn't fit: 18 system + 2,008 this message + 11 to open the reply"
        " + 128 kept for the reply = 2,165, and the budget is 2,048."
    )


@pytest.mark.parametrize(
    ("roles", "starts"),
    [
        ("", []),
        ("system", []),
        ("system user assistant tool assistant user", [1, 5]),
        ("assistant user user assistant", [0, 1, 2]),
        ("attachment user attachment assistant attachment user", [0, 4]),
    ],
)
def test_where_exchanges_begin(roles, starts):
    attachment = Block("user", "", kind="attachment")
    blocks = [attachment if role == "attachment" else Block(role, "") for role in roles.split()]
    assert exchange_starts(blocks) == starts
