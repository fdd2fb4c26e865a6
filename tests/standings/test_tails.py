"""Skewed scores, and scores or leads that a handful of episodes carries."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, stats

from support import board, run, tiny
from tournament.records.results import EpisodeResults
from tournament.report import wording
from tournament.standings import scores as scores_module
from tournament.standings.boards import all_boards
from tournament.standings.scores import Scores


def board_of(**regrets):
    """The board of a run in which the entrants had these regrets."""
    played = run(policies=["random"], scenarios=[tiny(horizon=1)]).run
    (summary,), (entrant,) = played.scenarios, played.entrants
    names = [metric.name for metric in summary.metrics]
    matches = {
        ("tiny", name): EpisodeResults(dict.fromkeys(names, np.array(values, float)), {})
        for name, values in regrets.items()
    }
    summary = replace(summary, episodes=len(next(iter(regrets.values()))))
    entrants = [replace(entrant, name=name) for name in regrets]
    played = replace(played, scenarios=[summary], entrants=entrants, matches=matches)
    return all_boards(played)["tiny"]


def test_the_long_side_solves_halls_equation_and_the_short_side_is_students():
    values = np.random.default_rng(0).exponential(size=30)
    error, t, a = stats.sem(values), stats.t.ppf(0.975, 29), stats.skew(values) / 30**0.5 / 3
    u = optimize.brentq(lambda u: u + a * u**2 + a**2 * u**3 / 3 + a / 2 + t, -20, 0)
    expected = values.mean() - t * error, values.mean() - u * error
    assert np.ravel(Scores.of([values]).interval()) == pytest.approx(expected)
    assert np.ravel(Scores.of([-values]).interval()) == pytest.approx(-np.flip(expected))


def test_intervals_cover_a_greedy_policys_regret_from_twenty_episodes():
    drawn = tiny(arms={"count": 10, "low": 0, "high": 1}, horizon=1500, episodes=2000)
    regrets = run(policies=["empirical-means"], scenarios=[drawn]).episodes().regret.to_numpy()
    low, high = Scores.of(np.random.default_rng(0).choice(regrets, (4000, 20))).interval()
    assert np.mean((low <= regrets.mean()) & (regrets.mean() <= high)) >= 0.94


@given(arrays(float, (3, 25), elements=st.integers(0, 99), unique=True))
def test_a_paired_interval_is_that_of_the_differences_however_the_work_is_sliced(
    monkeypatch, values
):
    monkeypatch.setattr(scores_module, "_CELLS", 30)
    below, above = Scores.of(values).gap_margins(range(3), slice(1, 2), stats.t.ppf(0.975, 24))
    gaps = Scores.of([values[1] - values[2]])
    ends = gaps.means[0] - below[0, 2], gaps.means[0] + above[0, 2]
    assert ends == pytest.approx(np.ravel(gaps.interval()), abs=1e-3)


def test_regret_boards_give_the_median_and_the_99th_percentile():
    results = run(policies=["ucb1"], scenarios=[tiny(), tiny("s", game="survival", budget=3)])
    regrets = results.episodes().regret.dropna()
    found = board(results).loc["ucb1", ["median", "p99"]].tolist()
    assert found == pytest.approx([regrets.median(), regrets.quantile(0.99)])
    assert "median" not in results["s"]


def test_too_few_episodes_name_no_winner_and_the_board_says_so():
    assert board_of(good=[0] * 20, bad=[9] * 20).winner.name == "good"
    short = board_of(good=[0] * 19, bad=[9] * 19)
    assert "No clear winner: too few episodes" in wording.verdict(short)
    assert all(row.few_episodes for row in short.rows)


def test_a_lead_that_a_handful_of_episodes_carries_names_no_winner():
    thin = board_of(lucky=[1] * 500, rival=[1] * 491 + [2] * 9)
    assert "the lead of lucky rests on a handful of episodes" in wording.verdict(thin)
    assert [(row.rank_low, row.rank_high) for row in thin.rows] == [(1, 2), (1, 2)]
    assert board_of(better=[1] * 500, rival=[1] * 489 + [2] * 11).winner.name == "better"


def test_a_score_that_a_handful_carries_is_marked_but_can_still_win_by_a_wide_lead():
    marked = board_of(greedy=[1] * 498 + [300] * 2, steady=[50] * 500)
    assert [cells[-1] for cells in wording.table(marked)[1]] == ["few episodes", ""]
    assert "5 episodes make up more than half" in wording.footnotes(marked)
    assert marked.winner.name == "greedy"


def test_a_leader_with_a_long_tail_does_not_win_on_a_symmetric_test_alone():
    greedy = np.array([1] * 498 + [300] * 2)
    lead = 4.7 - greedy
    assert lead.sum() / np.sqrt((lead**2).sum()) > 2.5  # which would pass the test of signs
    assert board_of(greedy=greedy, steady=[4.7] * 500).winner is None
