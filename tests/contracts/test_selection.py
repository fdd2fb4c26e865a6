"""Picking the best arms, and scoring them by a formula."""

import importlib
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import stats

from direct import started, view_of
from tournament import FormulaPolicy, InvalidMove, Rules, best_arms, formula, top_arms
from tournament.contracts.selection import best_arms_by_numpy

SCORES = arrays.arrays(
    np.float64,
    arrays.array_shapes(min_dims=2, max_dims=2, max_side=20),
    elements=st.sampled_from([-np.inf, -1.0, 0.0, 0.5, np.inf]),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SCORES)
def test_best_arms_have_the_highest_score(scores):
    arms = best_arms(scores, np.random.default_rng(0))
    assert (scores[np.arange(len(scores)), arms] == scores.max(axis=1)).all()


@settings(max_examples=60)
@given(SCORES)
def test_the_same_arms_are_picked_with_numba_and_without(scores):
    importlib.import_module("numba")
    one, other = np.random.default_rng(0), np.random.default_rng(0)
    assert best_arms(scores, one).tolist() == best_arms_by_numpy(scores.T, other).tolist()
    assert one.random() == other.random()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SCORES, st.integers(1, 7), st.sampled_from([math.nan, -math.inf, 0.0]))
def test_top_arms_have_the_highest_scores_above_the_floor(scores, count, floor):
    bets = top_arms(scores, count, np.random.default_rng(0), floor)
    for row, picked in zip(scores, bets, strict=True):
        assert sorted(np.repeat(row, picked)) == sorted(row[~(row <= floor)])[-count:]


def test_tied_arms_share_the_last_places_evenly():
    scores, rng = np.tile([1.0, 2, 1, 0, 1, 1], (6000, 1)), np.random.default_rng(0)
    pairs = Counter(map(tuple, top_arms(scores, 3, rng)))
    assert len(pairs) == 6
    assert stats.chisquare(list(pairs.values())).pvalue > 1e-3
    assert stats.chisquare(np.bincount(best_arms(-abs(scores - 1), rng))[[0, 2, 4, 5]])[1] > 1e-3


@pytest.mark.parametrize(
    "pick",
    [best_arms, lambda s, rng: best_arms_by_numpy(s.T, rng), lambda s, rng: top_arms(s, 1, rng)],
)
def test_nan_is_refused(pick):
    with pytest.raises(ValueError, match="NaN"):
        pick(np.array([[1.0, 2.0], [3.0, np.nan]]), np.random.default_rng(0))


@formula
def line(x, slope, height):
    return slope * x + height


def test_a_formula_takes_numbers_per_arm_per_episode_and_for_all():
    x = np.array([[1.0, 2, 3], [4, 5, 6]])
    assert line(x, np.array([1, -1]), 0.5).tolist() == [[1.5, 2.5, 3.5], [-3.5, -4.5, -5.5]]
    with pytest.raises(ValueError, match=r"\(2, 3\), \(3,\)"):
        line(x, np.ones(3), 0.5)


class Line(FormulaPolicy):
    score, warm_up = line, False

    def arguments(self, view):
        return view.means, 1.0, 0.0


def test_a_formula_policy_breaks_ties_evenly_and_afresh():
    policy = started(Line(), Rules("classic", 4, 9))
    view = view_of([1] * 4, [1, 0, 1, 1], rows=9000)
    pairs = Counter(zip(policy.choose(view), policy.choose(view), strict=True))
    assert len(pairs) == 9
    assert stats.chisquare(list(pairs.values())).pvalue > 1e-3


def test_a_formula_policy_refuses_nan_and_respects_an_index_of_ones_own():
    class Contrary(Line):
        def index(self, view):
            return -super().index(view)

    rules = Rules("classic", 2, 9)
    assert started(Contrary(), rules).choose(view_of([1, 1], [1, 0])) == [1]
    with pytest.raises(Exception, match="NaN"):
        started(Line(), rules).choose(view_of([1, 1], [1, math.nan]))


def test_a_formula_that_leaves_out_an_arm_is_an_invalid_move():
    class Narrow(Line):
        def arguments(self, view):
            return view.means[:, :2], 1.0, 0.0

    with pytest.raises(InvalidMove, match=r"shape \(1, 2\)"):
        started(Narrow(), Rules("classic", 3, 9)).choose(view_of([1, 1, 1], [1, 0, 1]))
