"""Perotto, Pucel and Farges (2022): does the gambler heuristic survive as they report?"""

import re
from pathlib import Path

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.records.results import EpisodeResults
from tournament.report import wording
from tournament.report.pictures import Plot
from tournament.report.plots import curve_figure
from tournament.report.plots.style import saved
from tournament.results import Results
from tournament.standings.boards import Row
from tournament.standings.comparison import compare
from tournament.standings.scores import Scores
from tournament.workflows.reproduce.study import Claim, Study, verdict

ROUGHLY = 0.07  # two standard errors of a rate near one half, over the paper's 200 episodes


def _test(low: float, high: float, floor: float, top: float) -> tuple[bool, bool]:
    """Whether an interval lies inside the claimed range, and whether it lies outside."""
    return floor <= low and high <= top, high < floor or low > top


def _within(rows: list[Row], floor: float, top: float) -> str:
    return verdict(*(_test(row.score_low, row.score_high, floor, top) for row in rows))


def claims(results: Results) -> list[Claim]:
    board = results.boards.scenarios[0]
    assert board.ceiling is not None

    def rows(*prefixes: str) -> list[Row]:
        return [row for row in board.finishers if row.name.startswith(prefixes)]

    def percent(value: float) -> str:
        return wording.number(value, board.metric)

    def listed(some: list[Row]) -> str:
        return "; ".join(f"{row.name} {percent(row.score)}" for row in some)

    def beats(pairs: list[tuple[Row, Row]]) -> str:
        gaps = [compare(board, first, second) for first, second in pairs]
        return verdict(*((c.better is c.first, c.better is c.second) for c in gaps))

    gamblers, greedy = rows("gambler-"), board.row("empirical-means")
    parents = (re.sub("^ucb", "ucb1", row.name.removeprefix("gambler-")) for row in gamblers)
    families = list(zip(gamblers, map(board.row, parents), strict=True))
    frugal, bayesian = rows("ucb1", "epsilon-greedy"), rows("bayes-ucb", "thompson")
    oracle = Scores.of(results.run.oracle[board.name].metrics["survival"][None], rate=True)
    (low,), (high,) = oracle.interval()
    return [
        Claim(
            "Replacing time by budget improves survival",
            "; ".join(
                f"{g.name} {percent(g.score)} against {percent(p.score)}" for g, p in families
            ),
            beats(families),
        ),
        Claim(
            "The gambler policies survive about 50% of the time",
            f"{percent(gamblers[-1].score)} to {percent(gamblers[0].score)}; "
            f"no policy can exceed {percent(board.ceiling)}",
            _within(gamblers, 0.5 - ROUGHLY, 0.5 + ROUGHLY),
        ),
        Claim(
            "They survive significantly more often than all the other methods",
            f"the best of them is {listed(gamblers[:1])}; {listed([greedy])}",
            beats([(row, greedy) for row in gamblers]),
        ),
        Claim(
            "Empirical-Means survives almost 30%",
            listed([greedy]),
            _within([greedy], 0.3 - ROUGHLY, 0.3),
        ),
        Claim(
            "UCB1 and epsilon-greedy survive less than 30%",
            f"at best {listed(frugal[:1])}",
            _within(frugal, 0, 0.3),
        ),
        Claim(
            "Bayes-UCB and Thompson sampling survive less than 10%",
            listed(bayesian),
            _within(bayesian, 0, 0.1),
        ),
        Claim(
            "Always playing the best arm survives about 80%",
            percent(float(oracle.means[0])),
            verdict(_test(low, high, 0.8 - ROUGHLY, 0.8 + ROUGHLY)),
        ),
        _budget_claim(results, gamblers, greedy),
    ]


def _budget_claim(results: Results, gamblers: list[Row], greedy: Row) -> Claim:
    def budgets(row: Row) -> Floats:
        match = results.run.matches[results.boards.scenarios[0].name, row.name]
        assert isinstance(match, EpisodeResults)
        return match.metrics["final_budget"]

    richest = max(gamblers, key=lambda row: row.others["final_budget"])
    low, high = Scores.of(np.array([budgets(row) - budgets(greedy) for row in gamblers])).interval()
    return Claim(
        "They end with no more money than Empirical-Means",
        "; ".join(f"{row.name} {row.others['final_budget']:.1f}" for row in (richest, greedy)),
        verdict(*((top <= 0, bottom > 0) for bottom, top in zip(low, high, strict=True))),
    )


def figures(results: Results) -> list[Plot]:
    board = results.boards.scenarios[0]
    assert board.scenario is not None
    plots = []
    for number, name in enumerate(("survival", "final_budget"), 1):
        metric = board.scenario.metric(name)
        drawn = curve_figure(results.run, board, metric, highlighted=len(board.rows))
        plots.append(saved(drawn, f"figure-{number}.svg"))
    return plots


STUDY = Study(
    title="Time is Budget, reproduced",
    introduction=(
        'F. S. Perotto, X. Pucel and J.-L. Farges, "Time is Budget: A Heuristic for Reducing the '
        'Risk of Ruin in Multi-armed Gambler Bandits", 2022. Each verdict is computed from 95% '
        'intervals. "About" allows 7 points, which is the sampling error of the paper\'s 200 '
        "episodes. `tournament reproduce magb --show` prints the tournament file."
    ),
    file=Path(__file__).with_suffix(".toml"),
    claims=claims,
    figures=figures,
)
