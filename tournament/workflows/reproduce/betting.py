"""Niculescu-Mizil, Multi-Armed Bandits with Betting: is regret K + ln T in place of K ln T?"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tournament.records.results import EpisodeResults, checkpoints
from tournament.report.pictures import Plot
from tournament.report.plots import curve_figure, sweep_figure
from tournament.report.plots.style import saved
from tournament.results import Results
from tournament.standings.boards import Board
from tournament.standings.comparison import compare
from tournament.standings.curves import curve
from tournament.standings.sweeps import sweep_series
from tournament.workflows.reproduce.study import Claim, Study, verdict

ALGORITHM, NAIVE = "betting-ucb", "ucb1"
BOUND = "Theorem 1's bound"


def theorem_1(means: Sequence[float], coins: Any, rounds: Any) -> Any:
    """The bound on Algorithm 1's regret, for arms with one best mean."""
    gaps = np.sort(max(means) - np.array(means))[1:]
    exploring = np.log(rounds) * (40 / gaps).sum() + (2 + 2 * np.pi**2 / 3) * gaps.sum()
    return exploring + (coins - 1) * (16 / gaps + np.pi**4 / 90).sum()


def _keys(board: Board) -> dict[str, Any]:
    assert board.scenario is not None
    return board.scenario.definition


def _late_regret(results: Results, board: Board, name: str) -> tuple[float, float]:
    """What the second half of the horizon adds, and a half-width that holds at any correlation."""
    match, horizon = results.run.matches[board.name, name], _keys(board)["horizon"]
    assert isinstance(match, EpisodeResults)
    shown, middle = curve(match, board.metric), checkpoints(horizon).searchsorted(horizon / 2)
    return shown.mean[-1] - shown.mean[middle], shown.half_width[-1] + shown.half_width[middle]


def claims(results: Results) -> list[Claim]:
    boards = results.boards.scenarios
    first, last = boards[0], boards[-1]
    bounds = [theorem_1(k["arms"], k["coins"], k["horizon"]) for k in map(_keys, boards)]
    ours = [board.row(ALGORITHM) for board in boards]
    coins = _keys(last)["coins"] / _keys(first)["coins"]
    naive_one, naive_many = first.row(NAIVE), last.row(NAIVE)
    gaps = [compare(board, board.row(NAIVE), board.row(ALGORITHM)) for board in boards[1:]]
    (late, error), (naive_late, naive_error) = (
        _late_regret(results, last, name) for name in (ALGORITHM, NAIVE)
    )
    late_one = _late_regret(results, first, ALGORITHM)[0]
    proportional = (
        naive_many.score_low <= coins * naive_one.score_high
        and naive_many.score_high >= coins * naive_one.score_low
    )
    return [
        Claim(
            "Algorithm 1's regret is at most the bound of Theorem 1",
            f"at most {max(row.score / b for row, b in zip(ours, bounds, strict=True)):.1%} of it",
            verdict(
                *((r.score_high < b, r.score_low > b) for r, b in zip(ours, bounds, strict=True))
            ),
        ),
        Claim(
            "The naive baseline's regret grows in proportion to the coins",
            f"{coins:,.0f} times the coins give {naive_many.score / naive_one.score:,.0f} times "
            f"the regret; for Algorithm 1, {ours[-1].score / ours[0].score:,.0f} times",
            verdict((proportional, not proportional)),
        ),
        Claim(
            "Algorithm 1's growth with time is not multiplied by the coins",
            f"the second half of the horizon adds {late_one:,.0f} with 1 coin and {late:,.0f} with "
            f"{_keys(last)['coins']:,}; for the baseline it then adds {naive_late:,.0f}",
            # A tenth of proportional growth is a generous reading of "not multiplied".
            verdict(
                (10 * (late + error) < naive_late - naive_error, 10 * (late - error) > naive_late)
            ),
        ),
        Claim(
            "So splitting the coins beats putting them all on one arm "
            "(the paper claims this only in order of growth)",
            "; ".join(
                f"{_keys(c.board)['coins']:,} coins: {c.board.row(ALGORITHM).score:,.0f} against "
                f"{c.board.row(NAIVE).score:,.0f}"
                for c in gaps
            ),
            verdict(*((c.better is c.second, c.better is c.first) for c in gaps)),
        ),
    ]


def figures(results: Results) -> list[Plot]:
    keys = _keys(results.boards.scenarios[0])
    by_coins = partial(theorem_1, keys["arms"], rounds=keys["horizon"])
    drawn = sweep_figure(sweep_series(results.boards)[0], (BOUND, by_coins))
    plots = [saved(drawn, "regret-by-coins.svg")]
    for board in results.boards.scenarios:
        if (coins := _keys(board)["coins"]) in (10, 1000):
            by_time = partial(theorem_1, keys["arms"], coins)
            drawn = curve_figure(results.run, board, board.metric, bound=(BOUND, by_time))
            plots.append(saved(drawn, f"regret-by-time-{coins}-coins.svg"))
    return plots


STUDY = Study(
    title="Multi-Armed Bandits with Betting, reproduced",
    introduction=(
        'A. Niculescu-Mizil, "Multi-Armed Bandits with Betting". The paper has a theorem and no '
        "experiments, so these are ours. `betting-ucb` is its Algorithm 1, and `ucb1` with every "
        "coin on one arm is its naive baseline. Each verdict is computed from 95% intervals. "
        "`tournament reproduce betting --show` prints the tournament file."
    ),
    file=Path(__file__).with_suffix(".toml"),
    claims=claims,
    figures=figures,
)
