"""The compiled mathematics behind the built-ins, against scipy and plain recursion."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

from direct import LADDER, make_scenario, play, started, view_of
from tournament import Rules
from tournament_policies import tournament_policies
from tournament_policies.numerics import bounds, elementary
from tournament_policies.numerics.sampling import normal_draws, posterior_draws
from tournament_policies.numerics.winners import Contests, count_wins

POLICIES = tournament_policies()
quick = settings(max_examples=200, deadline=None, derandomize=True)
TAILS = np.array([1e-5, 1e-4, 1e-3, 1e-2])


@quick
@given(st.floats(-700, 700), st.floats(-0.5, 0.5))
def test_elementary_functions_agree_with_the_library(x, turns):
    assert elementary.exp(x) == pytest.approx(math.exp(x), rel=1e-15, abs=0)
    assert elementary.log(math.exp(x)) == pytest.approx(math.log(math.exp(x)), rel=1e-15, abs=0)
    angle = 2 * math.pi * turns
    assert elementary.on_circle(turns) == pytest.approx(
        (math.cos(angle), math.sin(angle)), abs=2e-15
    )


def test_normal_draws_are_normal_and_unrelated():
    streams, draws = np.random.default_rng(0).integers(2**62, size=50_000), np.empty((2, 3, 50_000))
    for each_round in draws:
        normal_draws(streams, each_round)
    assert stats.kstest(draws.ravel(), "norm").pvalue > 1e-3
    assert np.corrcoef(draws.reshape(6, -1)) == pytest.approx(np.eye(6), abs=4 / math.sqrt(50_000))


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (0, 7), (2, 1), (300, 2), (10**6, 10**5)])
def test_posterior_draws_are_beta_tails_included(wins, losses):
    size, beta = 1_000_000, stats.beta(wins + 1, losses + 1)
    successes, pulls = np.full((size, 1), float(wins)), np.full((size, 1), wins + losses)
    draws = posterior_draws(successes, pulls, np.random.default_rng(wins)).ravel()
    edges = np.r_[0, TAILS, np.linspace(0.02, 0.98, 49), 1 - TAILS[::-1], 1]
    counts = np.histogram(draws, beta.ppf(edges))[0]
    assert stats.chisquare(counts, size * np.diff(edges)).pvalue > 1e-3
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 4 / math.sqrt(size)


@pytest.mark.parametrize("contests", [3, 500])
@pytest.mark.parametrize(
    ("wins", "pulls"),
    [
        ([900, 425, 80, 6, 0], [1000, 500, 100, 10, 3]),
        ([2, 60, 0], [50, 400, 20]),
        ([5, 5, 0], [5, 6, 0]),
        ([190, 20], [190, 22]),
        ([4500, 0, 1, 10, 330, 0], [5000, 2, 4, 16, 400, 0]),
    ],
)
def test_each_arm_wins_as_often_as_it_is_the_best(wins, pulls, contests):
    view, betas = (
        view_of(pulls, wins, rows=4000),
        stats.beta(np.add(wins, 1), np.subtract(pulls, wins) + 1),
    )
    x = np.linspace(0, 1, 8001)[1:, None]
    below = np.maximum(betas.cdf(x), 1e-300)
    chances = integrate.simpson(betas.pdf(x) / below * below.prod(1, keepdims=True), x=x, axis=0)
    room = Contests.room_for(contests, *view.pulls.shape)
    counts = count_wins(view.totals, view.pulls, room, np.random.default_rng(0))
    assert (counts.sum(axis=1) == contests).all()
    tails = stats.binom(4000 * contests, np.minimum(chances, 1)).cdf
    assert (tails(counts.sum(axis=0)) > 1e-4).all()
    assert (tails(counts.sum(axis=0) - 1) < 1 - 1e-4).all()


def kl_root(total, pulls, level):
    mean, top = total / pulls, 1 - 1e-16

    def excess(q):
        return pulls * (special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q)) - level

    return 1.0 if mean >= top or excess(top) < 0 else optimize.brentq(excess, mean, top, xtol=1e-15)


def beta_quantile(total, pulls, level):
    return special.betainccinv(total + 1, pulls - total + 1, np.exp(-level))


@quick
@given(st.floats(0, 1), st.integers(0, 7), st.floats(1e-6, 25))
def test_the_bounds_and_their_shortcuts_are_right_everywhere(mean, digits, level):
    state = mean * 10.0**digits, 10.0**digits, level
    for solve, exceeds, reference in [
        (bounds.kl_bound, bounds.kl_bound_exceeds, kl_root),
        (bounds.quantile, bounds.quantile_exceeds, beta_quantile),
    ]:
        expected, (found, slope) = reference(*state), solve(*state)
        assert found == pytest.approx(expected, abs=1e-10)
        assert expected > 1 - 1e-9 or not exceeds(*state, expected + 1e-9)
        for other in (level / 2, level * 1.01, level + 1):
            assert found + slope * (other - level) + 1e-7 >= reference(*state[:2], other)


@pytest.mark.parametrize(
    ("name", "solve"),
    [
        ("kl-ucb", bounds.kl_bound),
        ("bayes-ucb", bounds.quantile),
        ("gambler-bayes-ucb", bounds.quantile),
    ],
)
@pytest.mark.parametrize(
    ("game", "arms", "keys"),
    [
        ("classic", LADDER, {}),
        ("classic", [0.02, 0.5, 0.5, 0.97, 1.0], {"delay": 5}),
        ("classic", [0.4, 0.5, 0.55], {"concentration": 2}),
        ("survival", [0.45, 0.5, 0.55, 0.55], {"budget": 12}),
        ("multi-play", [0.3, 0.5, 0.6, 0.7], {"plays": 2}),
    ],
)
def test_lazy_bounds_find_exactly_the_arms_that_solving_all_finds(name, solve, game, arms, keys):
    rounds, by_budget = [], name.startswith("gambler") and game == "survival"

    class Both(POLICIES[name]):
        def index(self, view):
            clock = view.budget[:, None] if by_budget else view.t
            level = np.maximum(np.vectorize(elementary.log)(clock * 1.0), 1e-6)
            full = np.vectorize(solve)(view.totals, view.pulls * 1.0, level)[0] * (clock > 1)
            lazy = super().index(view)
            tops = [s >= np.sort(s)[:, -self.rules.plays, None] for s in (full, lazy)]
            rounds.append((tops[0] == tops[1]).all())
            return lazy

    play(Both, make_scenario(game, arms, 300, 30, **keys))
    assert len(rounds) > 280
    assert all(rounds)


def exact_gittins(a, b, left):
    def gain(sure):
        later = np.zeros(left + 1)
        for pulls in range(left - 1, -1, -1):
            mean, later = (a + np.arange(pulls + 1)) / (a + b + pulls), np.maximum(later, 0)
            later = mean - sure + mean * later[1:] + (1 - mean) * later[:-1]
        return later[0]

    return optimize.brentq(gain, 0, 1, xtol=1e-6)


@pytest.mark.parametrize("left", [1, 2, 7, 100, 700])
@pytest.mark.parametrize(
    ("wins", "losses"), [(0, 0), (0, 9), (5, 1), (30, 20), (270, 30), (3, 400)]
)
def test_the_gittins_table_is_within_a_tenth_of_a_deviation(wins, losses, left):
    policy = started(POLICIES["gittins"](), Rules("classic", 1, 700))
    found = policy.index(view_of([wins + losses], [wins], t=700 - left))[0, 0]
    deviation = stats.beta(wins + 1, losses + 1).std()
    assert found == pytest.approx(exact_gittins(wins + 1, losses + 1, left), abs=deviation / 10)
