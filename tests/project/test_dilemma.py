"""The backward induction behind the two scenarios that no one policy can serve."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dilemma import best_mean_survival

MEAN = st.floats(0.05, 0.95)


def search(orders, chances, money, left):
    """The best that can be done, by trying both arms after every history."""
    if money == 0:
        return 0
    if left == 0:
        return chances.mean()
    return max(
        search(orders, chances * p, money + 1, left - 1)
        + search(orders, chances * (1 - p), money - 1, left - 1)
        for p in orders.T
    )


def test_two_rounds_by_hand():
    # The first pull must win, and then the second cannot ruin.
    assert best_mean_survival([(0.9, 0.3)], budget=1, horizon=2) == pytest.approx(0.6)
    # Ruin takes two losses, and after one it is best to switch.
    assert best_mean_survival([(0.9, 0.3)], budget=2, horizon=2) == pytest.approx(1 - 0.1 * 0.7)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(MEAN, MEAN), min_size=1, max_size=2), st.integers(1, 3), st.integers(1, 6)
)
def test_it_equals_a_full_search_and_a_low_safe_budget_only_adds(pairs, budget, horizon):
    orders = np.array([*pairs, *np.fliplr(pairs)])
    exact = search(orders, np.ones(len(orders)), budget, horizon)
    assert best_mean_survival(pairs, budget, horizon) == pytest.approx(exact)
    assert best_mean_survival(pairs, budget, horizon, safe=budget + 1) >= exact - 1e-12
