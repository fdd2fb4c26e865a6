"""The two players that a scenario is measured by, and that are never ranked."""

import numpy as np

from tournament.contracts.arrays import Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.contracts.selection import top_arms
from tournament.engine.draws import Draws
from tournament.engine.rounds import Oracle, play_rounds
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario

UNIFORM_PLAY = "uniform play"
"""Among the oracle's metrics: the first metric under uniform play. No game's can have this name."""


class UniformPlay(BatchPolicy):
    """Plays arms at random."""

    def __init__(self, scenario: ResolvedScenario, seed: int) -> None:
        self.rules, self.rng = scenario.rules, np.random.default_rng(seed)

    def choose(self, view: BatchView) -> Ints:
        if self.rules.plays == 1:
            return self.rng.integers(self.rules.n_arms, size=len(view.episodes))
        return top_arms(self.rng.random(view.pulls.shape), self.rules.plays, self.rng)


def play_references(scenario: ResolvedScenario, draws: Draws, seed: int) -> EpisodeResults:
    """The oracle's results and, where the game has no formula for its scale, UNIFORM_PLAY."""
    oracle = play_rounds(scenario, draws, Oracle(draws), judged=False)
    if scenario.has_formula("scale"):
        return oracle
    uniform = play_rounds(scenario, draws.afresh(), UniformPlay(scenario, seed), judged=False)
    first = uniform.metrics[scenario.game.metrics[0].name]
    return EpisodeResults({**oracle.metrics, UNIFORM_PLAY: first}, oracle.curves)
