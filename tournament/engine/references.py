"""The two players that a scenario is measured by, and that are never ranked."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.fast_forms.kernel_policy import Block, KernelPlan, KernelPolicy
from tournament.contracts.kernels import compiled
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.contracts.selection import top_arms
from tournament.engine.draws import Draws
from tournament.engine.rounds import play_rounds
from tournament.records.results import UNIFORM_PLAY, UNIFORM_RANKING, EpisodeResults
from tournament.records.scenario import ResolvedScenario

_TRIAL_EPISODES, _TRIAL_ROUNDS = 2, 20


class Oracle(KernelPolicy):
    """Is told the means of each round, and plays the best arms."""

    warm_up = False

    def __init__(self, draws: Draws) -> None:
        self.rules, self.rng, self._world = draws.world.rules, np.random.default_rng(0), draws.world
        self.n_episodes = draws.n_episodes
        self._moving = any(map(draws.scenario.defining, ("before_round", "after_pulls")))

    def choose(self, view: BatchView) -> Ints:
        if self._moving or not view.t:
            means, plays = np.asarray(self._world.means), self.rules.plays
            self._best = means.argmax(axis=1) if plays == 1 else top_arms(means, plays, self.rng)
        return self._best[view.episodes]

    def recommend(self, view: BatchView) -> Ints:
        best: Ints = np.asarray(self._world.means).argmax(axis=1)
        return best[view.episodes]

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        """It has nothing to learn."""

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_listed_arms, self._listed)

    @cached_property
    def _listed(self) -> list[int]:
        return list(np.asarray(self._world.means).argmax(axis=1).tolist())

    def _needs_no_python(self) -> bool:
        return self.rules.plays == 1 and not self._moving


@compiled
def _listed_arms(t: int, block: Block) -> None:
    block.has_picked[0] = True
    for row in range(len(block.arms)):
        block.arms[row] = block.numbers[block.episodes[row]]


class UniformPlay(BatchPolicy):
    """Plays arms at random."""

    def __init__(self, scenario: ResolvedScenario, seed: int) -> None:
        self.rules, self.rng = scenario.rules, np.random.default_rng(seed)

    def choose(self, view: BatchView) -> Ints:
        if self.rules.plays == 1:
            return self.rng.integers(self.rules.n_arms, size=len(view.episodes))
        return top_arms(self.rng.random(view.pulls.shape), self.rules.plays, self.rng)


def play_references(scenario: ResolvedScenario, draws: Draws, seed: int) -> EpisodeResults:
    """The oracle's results and, where no formula gives them, those of uniform play."""
    oracle = play_rounds(scenario, draws, Oracle(draws), judged=False)
    if scenario.has_formula("scale") and not scenario.rank_by:
        return oracle
    policy = UniformPlay(scenario, seed)
    uniform = play_rounds(scenario, draws.afresh(), policy, judged=False)
    kept = {UNIFORM_PLAY: uniform.metrics[scenario.game.metrics[0].name]}
    if scenario.rank_by:
        kept[UNIFORM_RANKING] = uniform.metrics[scenario.rank_by]
    return EpisodeResults({**oracle.metrics, **kept}, oracle.curves)


class _TrialOver(Exception):
    pass


def try_briefly(scenario: ResolvedScenario) -> None:
    """Play a few rounds twice, so that a faulty game is most often refused before anyone plays."""
    few = replace(scenario, episodes=_TRIAL_EPISODES)
    if _first_rounds(few) != _first_rounds(few):
        raise InputError(
            f"the game '{scenario.game_name}' plays differently a second time with the same seed, "
            "so entrants would not meet the same world. Keep what changes on `world`, not on the "
            "game or in a module, and take random numbers from world.luck."
        )


def _first_rounds(scenario: ResolvedScenario) -> list[bytes]:
    seen: list[bytes] = []

    def note(t: int, *columns: Any) -> None:
        seen.extend(column.tobytes() for column in columns)
        if t > _TRIAL_ROUNDS:
            raise _TrialOver

    with suppress(_TrialOver):
        play_rounds(scenario, Draws(0, scenario, 0), UniformPlay(scenario, 0), note, judged=False)
    return seen
