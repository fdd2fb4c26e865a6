"""Ranks, ranges and comparisons, on simulated scores whose truth is known."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from support import board, run, tiny
from tournament import Metric
from tournament.standings.boards import Board, Row
from tournament.standings.comparison import compare
from tournament.standings.ranking import rank_ranges, ranks
from tournament.standings.scores import Scores
from tournament.standings.verdicts import Finding

NOISES = {
    "normal": lambda rng, shape: rng.normal(size=shape) + 3 * rng.normal(size=shape[1]),
    "survival": lambda rng, shape: (rng.random(shape) < rng.beta(1, 3, shape[1])).astype(float),
    "rare-disaster": lambda rng, shape: rng.lognormal(0, 2, shape),
    "unequal-spread": lambda rng, shape: (
        rng.normal(size=shape) * np.geomspace(0.1, 10, shape[0])[:, None]
    ),
}


@pytest.mark.parametrize("episodes", [30, 500])
@pytest.mark.parametrize("noise", NOISES)
def test_150_equal_entrants_are_told_apart_at_most_one_time_in_twenty(noise, episodes):
    rng, trials, errors = np.random.default_rng(0), 300, 0
    for _ in range(trials):
        best, worst, _ = rank_ranges(Scores.of(NOISES[noise](rng, (150, episodes))), 1)
        errors += (best > 1).any() or (worst < 150).any()
    assert errors <= 0.05 * trials


def test_true_ranks_lie_in_their_ranges_and_real_gaps_are_separated():
    rng, misses = np.random.default_rng(1), 0
    truth = np.append(np.linspace(0, 0.3, 149), 1.0)
    places = ranks([truth])
    for _ in range(100):
        best, worst, _ = rank_ranges(
            Scores.of(truth[:, None] + NOISES["normal"](rng, (150, 1000))), 1
        )
        misses += ((places < best) | (places > worst)).any()
        assert (best[-1], worst[-1]) == (1, 1)
    assert misses <= 5


@pytest.mark.parametrize("episodes", [1, 2, 5, 19])
def test_a_few_lucky_episodes_name_no_winner(episodes):
    best, worst, _ = rank_ranges(Scores.of(np.array([[1.0] * episodes, [0.0] * episodes])), 1)
    assert (best.tolist(), worst.tolist()) == ([1, 1], [2, 2])


@given(
    arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 40)), elements=st.integers(0, 3)),
    st.sampled_from([1, -1]),
)
def test_a_rank_is_in_its_range_and_order_does_not_matter(values, sign):
    scores = Scores.of(values)
    places, (best, worst, _) = ranks([sign * scores.means]), rank_ranges(scores, sign)
    assert ((best <= places) & (places <= worst)).all()
    assert (rank_ranges(Scores.of(values[::-1]), sign)[0] == best[::-1]).all()


def test_ties_share_a_rank_and_a_second_key_breaks_them():
    assert ranks([np.array([1.0, 2, 2, 2]), np.array([9.0, 5, 7, 7])]).tolist() == [4, 3, 1, 1]


def test_intervals_agree_with_scipy():
    values = np.outer([1, -1], np.random.default_rng(0).normal(size=6)).ravel()  # with no skew
    assert np.ravel(Scores.of(values[None]).interval()) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    for wins in (0, 3, 20):
        wilson = stats.binomtest(wins, 20).proportion_ci(method="wilson")
        rate = Scores.of((np.arange(20) < wins)[None].astype(float), rate=True)
        assert np.ravel(rate.interval()) == pytest.approx(wilson)


def test_a_scenario_entered_twice_does_not_narrow_the_overall_interval():
    once = run(policies=["ucb1"]).overall
    twice = run(policies=["ucb1"], scenarios=[tiny(), tiny("again")]).overall
    assert twice.score_low[0] == pytest.approx(once.score_low[0])


def test_overall_averages_within_a_game_and_then_across_games():
    flat = tiny("flat", arms=[0.5, 0.5])
    scenarios = [tiny("a"), tiny("b", horizon=60), tiny("c", game="betting", coins=2), flat]
    results = run(policies=["ucb1"], scenarios=scenarios)
    a, b, c = (results[name].score[0] for name in "abc")  # uniform play loses 0.3 a coin
    expected = ((1 - a / 36 + 1 - b / 18) / 2 + 1 - c / 72) / 2
    assert results.overall.score[0] == pytest.approx(expected)


def test_survival_ties_are_broken_by_final_budget():
    rich = tiny(game="survival", budget=1000)
    table = run(policies=["random", "thompson"], scenarios=[rich])["tiny"]
    assert table[["policy", "rank", "score"]].to_numpy().tolist() == [
        ["thompson", 1, 1],
        ["random", 2, 1],
    ]


def test_compare_gives_the_paired_interval_and_a_plain_verdict():
    results = run(policies=["ucb1", "ucb1:alpha=2", "ucb1:alpha=1.98", "random"])
    regrets = results.episodes().pivot(index="episode", columns="policy", values="regret")
    paired = stats.ttest_rel(regrets["ucb1"], regrets["random"]).confidence_interval()
    clear = results.compare("ucb1", "random").iloc[1]
    assert (clear.difference_low, clear.difference_high) == pytest.approx(paired, rel=0.02)
    assert clear.verdict == "ucb1 is better"
    assert results.compare("ucb1", "ucb1:alpha=2").verdict.tolist() == [
        "the same overall score in every episode",
        "the same regret in every episode",
    ]
    assert board(results).rank_high["ucb1"] == 3


def test_an_open_comparison_says_how_many_episodes_would_settle_it():
    # A gap of 0.1 with a standard deviation of 1 needs ((1.96 + 0.84) / 0.1)^2 = 784 episodes.
    scores = Scores.of(np.array([[1.1, -0.9] * 50, [0.0] * 100]))
    first, second = (Row(2, Mock(), 2, 3, score=scores.means[i], index=i) for i in (0, 1))
    apart = rank_ranges(scores, 1).apart
    level = Board("b", Metric("m", "higher"), (), [first, second], scores, apart, Mock())
    found = compare(level, first, second)
    assert found.finding is Finding.OPEN
    assert found.episodes_needed == pytest.approx(784, rel=0.12)
