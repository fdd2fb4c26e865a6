"""Play one block again, and keep one episode's rounds."""

from dataclasses import dataclass

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.referee import Task, referee
from tournament.engine.rounds import Observer
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults

COLUMNS = ("round", "arm", "coins", "reward", "budget")


@dataclass(frozen=True)
class Replay:
    pulls: Floats
    """One row for each arm played in each round, with COLUMNS."""
    means: Floats
    result: dict[str, float] | Failure


def replay(task: Task, row: int) -> Replay:
    """The whole block is played, because its episodes share a policy's random stream."""
    pulls: list[tuple[float, ...]] = []

    def observe(
        t: int,
        episodes: Ints,
        arms: Ints,
        coins: Ints | int,
        rewards: Floats,
        budget: Floats,
        means: Floats,
    ) -> None:
        for i in range(*episodes.searchsorted([row, row + 1])):
            staked = coins if isinstance(coins, int) else coins[i]
            pulls.append((t, arms[i], staked, rewards[i], budget[i]))

    def watch() -> Observer:
        pulls.clear()
        return observe

    outcome = referee(task, watch)
    result = (
        {name: float(values[row]) for name, values in outcome.metrics.items()}
        if isinstance(outcome, EpisodeResults)
        else outcome
    )
    means = Episodes(task.scenario, Draws(task.seed, task.scenario, task.block), 0, False).means[
        row
    ]
    return Replay(np.array(pulls, np.float64).reshape(-1, len(COLUMNS)), means, result)
