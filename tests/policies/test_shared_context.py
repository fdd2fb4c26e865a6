"""On a context that the arms share, the linear policies fit one model for each arm."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from direct import catalog, make_scenario, play
from tournament.catalog.scenarios import choose_scenarios
from tournament_policies.linear import LinearThompson, LinUCB
from tournament_policies.numerics.ridge_per_arm import RidgePerArm


@given(st.integers(0, 999), st.integers(1, 6))
def test_each_arm_has_the_ridge_regression_of_its_own_rounds(seed, features):
    rng, ridge = np.random.default_rng(seed), RidgePerArm(3, 2, features)
    contexts = rng.normal(size=(12, features)) * 10.0 ** rng.integers(-2, 3, features)
    arms, rewards, x = rng.integers(2, size=12), rng.normal(size=12), rng.normal(size=features)
    for t in range(12):
        ridge.learn(np.array([2]), arms[t : t + 1], contexts[t : t + 1], rewards[t : t + 1])
    means, widths = ridge.predict(np.array([0, 2]), np.array([x, x]))
    assert (means[0].tolist(), widths[0]) == ([0, 0], pytest.approx([np.linalg.norm(x)] * 2))
    for arm in range(2):
        own = contexts[arms == arm]
        inverse = np.linalg.inv(np.eye(features) + own.T @ own)
        assert means[1, arm] == pytest.approx(x @ inverse @ own.T @ rewards[arms == arm], abs=1e-7)
        assert widths[1, arm] == pytest.approx(np.sqrt(x @ inverse @ x))


@pytest.mark.parametrize("policy", [LinUCB, LinearThompson])
@pytest.mark.parametrize("keys", [{}, {"delay": 3}])
def test_they_learn_which_feature_goes_with_which_label(policy, keys):
    frame = pd.DataFrame(np.eye(3), columns=list("abc")).assign(label=list("xyz"))
    scenario = make_scenario("contextual", {"file": frame, "label": "label"}, 300, 20, **keys)
    assert play(policy, scenario)["regret"].mean() < 200 / 4  # uniform play makes 200 mistakes


def test_exploring_matters_on_the_installed_scenario():
    (scenario,) = choose_scenarios(catalog(), ["contextual"], 60)
    greedy, exploring = (play(lambda a=a: LinUCB(alpha=a), scenario)["regret"] for a in (0, 1))
    loss = greedy - exploring
    assert loss.mean() > 3 * loss.std() / np.sqrt(len(loss))
