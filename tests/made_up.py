"""Runs whose every episode a test chooses."""

import numpy as np

from tournament import Metric
from tournament.records.entrant import Entrant, Unplayable
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults, RunData, ScenarioSummary, checkpoints
from tournament.results import Results
from tournament.standings.boards import all_boards

REGRET, SURVIVAL = Metric("regret", "lower", curve=True), Metric("survival", "higher", "rate")
SKIPPED, CRASHED = Failure("skipped", ""), Failure("error", "")


def summary(episodes, name="s", metric=REGRET, scale=(100.0, 0.0), arms=2):
    keys = {"arms": {"count": arms}}
    return ScenarioSummary(
        name, "", "game", 1, episodes, (metric,), (metric.name,), scale, None, None, keys
    )


def episodes_of(values, metric=REGRET):
    values = np.array(values, float)
    sums = np.outer([values.sum(), (values**2).sum()], np.ones(len(checkpoints(1))))
    return EpisodeResults({metric.name: values}, {metric.name: sums})


def run_of(summaries, scores):
    """`scores` gives each entrant a list of values, or a Failure, for each scenario."""
    matches = {
        (s.name, name): own if isinstance(own, Failure) else episodes_of(own, s.metrics[0])
        for name, by_scenario in scores.items()
        for s, own in zip(summaries, by_scenario, strict=True)
    }
    return RunData(0, summaries, [Entrant(name, Unplayable(CRASHED)) for name in scores], matches)


def results_of(run):
    return Results(run, all_boards(run))


def one_board(scores, **keys):
    episodes = len(next(iter(scores.values())))
    run = run_of([summary(episodes, **keys)], {name: [own] for name, own in scores.items()})
    return results_of(run)
