"""A log's sizes shared among the kinds of text, against logs whose true shares are known."""

import random
from collections import Counter

import pytest

from willviz.core.conversation.costs import Prices, costs, total
from willviz.core.conversation.doubts import doubts
from willviz.core.conversation.kinds import share_key
from willviz.core.conversation.shares import shares
from willviz.formats.importers.log_draft import LogDraft
from willviz.why.filling import jump

BASE = 9000  # tokens that no log shows


def agent(seed, sizes=None):
    """A made-up agent's log and each call's true tokens. `sizes` gives the log wrong ones."""
    chance, draft, tokens, truths = random.Random(seed), LogDraft("Test"), {}, []

    def text(most):
        count = chance.randrange(most // 10, most)
        tokens[len(draft.blocks)] = count + 4
        return "abc " * round(count * chance.uniform(0.7, 1.1))

    for number in range(60):
        if number % 25 == 24:
            draft.edit("summary", set(draft.context), text(900))
        elif number % 10 == 9:
            draft.edit("cleared", [i for i in draft.context if draft.blocks[i].name == "grep"])
        if number % 6 == 0:
            draft.add("user", text(200))
        truths.append(truth := Counter({("unrecorded", ""): BASE}))
        for index in draft.context:
            truth[share_key(draft.blocks[index])] += tokens[index]
        asked, reply = len(draft.blocks), text(300)
        usage = {"prompt_tokens": sizes(chance) if sizes else truth.total()}
        draft.record_call(usage | {"completion_tokens": tokens[asked]}, asked)
        draft.add("assistant", reply)
        draft.result(text(5000), chance.choice(["read", "grep"]))
    return draft.finish().log, truths


@pytest.mark.parametrize("seed", range(10))
def test_the_shares_are_near_the_true_ones(seed):
    log, truths = agent(seed)
    for filled, truth in zip(shares(log), truths, strict=True):
        wrong = sum(abs(filled.tokens.get(key, 0) - truth[key]) for key in {*truth, *filled.tokens})
        assert wrong < 0.08 * truth.total()
    assert not doubts(log)


@pytest.mark.parametrize("seed", range(20))
def test_the_shares_add_up_whatever_was_recorded(seed):
    log, _ = agent(seed, lambda chance: chance.randrange(1, 10 ** chance.randrange(1, 7)))
    for filled, call in zip(shares(log), log.calls, strict=True):
        assert sum(filled.by_kind.values()) == call.prompt_tokens
        assert min(filled.tokens.values()) > 0
        assert 0 <= filled.resent <= call.prompt_tokens


def two_calls(result, written, after):
    draft = LogDraft("Test")
    draft.add("user", "Look.")
    draft.record_call({"input_tokens": BASE, "output_tokens": written}, 1)
    draft.call("read", {})
    draft.result(result, "read")
    draft.record_call({"input_tokens": after - BASE, "cache_read_input_tokens": BASE}, 3)
    return draft.finish().log


def test_a_jump_goes_to_what_can_account_for_it():
    log = two_calls("word " * 8000, 20, BASE + 10_020)
    assert jump(log, shares(log), 1) == "It grew by 10,020: read results ~10,000."
    assert shares(two_calls("ok", 20, BASE + 10_020))[1].by_kind["unrecorded"] > BASE + 9900
    assert shares(two_calls("[image]", 20, BASE + 1520))[1].by_tool == {"read": 1500}
    thought = shares(two_calls("word " * 800, 3000, BASE + 4000))[1].by_kind
    assert (thought["tool_result"], thought["reasoning"] + thought["tool_call"]) == (1000, 3000)


def test_what_was_sent_again_is_priced_as_cached_where_it_was():
    cost = total(costs(two_calls("word " * 800, 20, BASE + 1000), Prices(1e6, 1e5)))
    assert (*cost, cost.saved) == pytest.approx((10_900, 900, 19_000, 8100))
