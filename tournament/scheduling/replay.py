"""Play one block again, and keep one episode's rounds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.engine.rounds import Observer
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults
from tournament.scheduling.referee import Task, referee

COLUMNS = ("round", "arm", "coins", "reward", "budget", "mean", "best_arm", "regret")


@dataclass(frozen=True)
class Replay:
    pulls: Floats
    """One row for each arm played in each round, with COLUMNS."""
    means: Floats | None
    """None if they moved."""
    result: dict[str, float] | Failure


def replay(task: Task, row: int) -> Replay:
    """The whole block is played, because its episodes share a policy's random stream."""
    pulls: list[tuple[Any, ...]] = []
    distinct_means: list[Floats] = []  # two at most
    plays = task.scenario.rules.plays

    def observe(
        t: int,
        episodes: Ints,
        arms: Ints,
        coins: Ints,
        rewards: Floats,
        budget: Floats,
        means: Floats,
    ) -> None:
        played = range(*episodes.searchsorted([row, row + 1]))
        regret = pulls[-1][-1] if pulls else 0
        for i in played:  # like the budget, it stands as it is after the whole round
            regret += coins[i] * (np.sort(means[i])[-plays:] - means[i, arms[i]]).mean()
        for i in played:
            if len(distinct_means) < 2 and not np.array_equal([means[i]], distinct_means):
                distinct_means.append(means[i].copy())
            mean, best = means[i, arms[i]], means[i].argmax()
            pulls.append((t, arms[i], coins[i], rewards[i], budget[i], mean, best, max(regret, 0)))

    def watch() -> Observer:
        pulls.clear()
        distinct_means.clear()
        return observe

    outcome = referee(task, watch)
    result = (
        {name: float(values[row]) for name, values in outcome.metrics.items()}
        if isinstance(outcome, EpisodeResults)
        else outcome
    )
    means = distinct_means[0] if len(distinct_means) == 1 else None
    return Replay(np.array(pulls, np.float64).reshape(-1, len(COLUMNS)), means, result)
