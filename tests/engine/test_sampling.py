from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from willviz.core.errors import Refusal
from willviz.core.settings import Sampling
from willviz.engine.sampling import Distribution

P = [0.1, 0.5, 0.25, 0.15]


def distribution(logits=None, **sampling):
    scores = np.array(np.log(P) if logits is None else logits, np.float32)
    return Distribution(scores, Sampling(**sampling), lambda token: b"")


@pytest.mark.parametrize(
    ("sampling", "weights"),
    [
        ({}, [0, 1, 0, 0]),
        ({"temperature": 1}, P),
        ({"temperature": 0.5}, np.square(P)),
        ({"temperature": 1e-320}, [0, 1, 0, 0]),
        ({"temperature": 1, "top_k": 2}, [0, 2, 1, 0]),
        ({"temperature": 1, "top_k": 99}, P),
        ({"temperature": 1, "top_p": 0.8}, [0, 0.5, 0.25, 0.15]),
        ({"temperature": 1, "top_p": 0}, [0, 1, 0, 0]),
        ({"temperature": 1, "top_k": 2, "top_p": 0.6}, [0, 1, 0, 0]),
    ],
)
def test_settings_change_the_chances_but_not_the_models_odds(sampling, weights):
    choices = [distribution(**sampling).choice(token) for token in range(4)]
    assert [c.p for c in choices] == pytest.approx(P, abs=1e-6)
    assert [c.chance for c in choices] == pytest.approx(np.divide(weights, sum(weights)), abs=1e-6)


@given(
    logits=st.lists(st.floats(-80, 80) | st.sampled_from([0, -np.inf]), max_size=30),
    temperature=st.floats(0, 100),
    top_k=st.integers(0, 40),
    top_p=st.floats(0, 1),
    seed=st.integers(),
)
def test_chances_sum_to_one_and_only_a_possible_token_is_picked(logits, **sampling):
    position = distribution([*logits, 1], **sampling)
    choices = [position.choice(token) for token in range(len(logits) + 1)]
    assert sum(c.p for c in choices) == pytest.approx(1, abs=1e-5)
    assert sum(c.chance for c in choices) == pytest.approx(1, abs=1e-5)
    assert choices[position.pick(0)].chance > 0
    assert [c.p for c in position.top()] == sorted((c.p for c in choices), reverse=True)[:10]


def test_draws_follow_the_chances_and_the_seed():
    def draws(seed):
        position = distribution(temperature=1, seed=seed)
        return [position.pick(place) for place in range(2000)]

    assert [Counter(draws(1))[token] / 2000 for token in range(4)] == pytest.approx(P, abs=0.04)
    assert draws(1) == draws(1) != draws(2)


@pytest.mark.parametrize("logits", [[0, np.nan], [0, np.inf], [-np.inf, -np.inf]])
def test_broken_scores_are_refused(logits):
    with pytest.raises(Refusal, match="aren't numbers"):
        distribution(logits)
