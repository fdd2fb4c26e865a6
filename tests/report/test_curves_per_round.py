"""Curves of payoff and of the best arm's share, so far and per round, and their PDFs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support import run, tiny
from tournament import BatchPolicy, InputError
from tournament.standings.curves import curve_per_round


class Turncoat(BatchPolicy):
    """Plays arm 0 for 49 rounds, and then arm 1."""

    def choose(self, view):
        return np.full(len(view.episodes), int(view.t >= 49))


@pytest.fixture
def results():
    return run(scenarios=[tiny(arms=[0.0, 1.0], horizon=100, episodes=25)], policies=[Turncoat])


def test_a_curve_per_round_has_that_rounds_mean_and_band(results):
    so_far, each = (results.curves(flag).set_index(["metric", "round"]) for flag in (False, True))
    good_first = so_far["mean"]["payoff", 1]
    assert 0 < good_first < 1
    assert so_far["mean"]["payoff", 100] == pytest.approx(49 * good_first + 51 * (1 - good_first))
    half_width = 1.96 * np.sqrt(good_first * (1 - good_first) / 24)
    for metric, early in [
        ("payoff", good_first),
        ("best_arm_share", good_first),
        ("regret", 1 - good_first),
    ]:
        points = each.loc[metric]
        assert points["mean"].tolist() == pytest.approx(
            np.where(points.index <= 49, early, 1 - early)
        )
        assert (points.mean_high - points["mean"]).to_numpy() == pytest.approx(half_width, rel=1e-3)


def test_an_older_run_has_the_same_curve_per_round_without_a_band(results):
    match, regret = results.run.matches["tiny", "Turncoat"], results.run.scenarios[0].metric()
    older = curve_per_round(
        replace(match, curves={"regret": match.curves["regret"][:2]}), regret, 100
    )
    assert older.mean.tolist() == curve_per_round(match, regret, 100).mean.tolist()
    assert np.isnan(older.half_width).all()


def test_a_figure_per_round_draws_those_points_and_saves_without_type_3_fonts(results):
    figure = results.plot("tiny", "payoff", per_round=True)
    points = results.curves(per_round=True).query("metric == 'payoff'")
    assert figure.axes[0].lines[0].get_ydata().tolist() == points["mean"].tolist()
    figure.savefig("payoff.pdf")
    assert b"/Type3" not in Path("payoff.pdf").read_bytes()
    assert b"/FontFile2" in Path("payoff.pdf").read_bytes()
    with pytest.raises(InputError, match="unknown curve per round 'overall'"):
        results.plot("overall", per_round=True)
