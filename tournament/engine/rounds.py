"""The round loop: one policy plays one block of episodes."""

from collections.abc import Callable

import numpy as np

from tournament.adapters.history import History, read_only
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.game import Outcome
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.engine.draws import Draws
from tournament.engine.legality import Pulls, legal_pulls
from tournament.records.results import EpisodeResults, checkpoints
from tournament.records.scenario import ResolvedScenario

Observer = Callable[[int, Ints, Ints, Ints, Floats, Floats], None]
"""Sees each round: its number, and per arm played the episode, arm, coins, reward and budget."""


class Oracle(BatchPolicy):
    """Is told the best arm. Drawn in plots for comparison; never ranked."""

    def __init__(self, draws: Draws) -> None:
        self._best: Ints = draws.means.argmax(axis=1)

    def choose(self, view: BatchView) -> Ints:
        return self._best[view.episodes]


def play_rounds(
    scenario: ResolvedScenario,
    draws: Draws,
    policy: BatchPolicy,
    observer: Observer | None = None,
    *,
    in_turn: bool = False,
) -> EpisodeResults:
    """Play a started policy to the horizon. Raises MatchFailed on an invalid move.

    The episodes are played all in step or, `in_turn`, each to its end before the next begins.
    Both ways give the same numbers to the last digit.
    """
    n_episodes, stops = len(draws.means), checkpoints(scenario.horizon).tolist()
    measured = {m.name: np.empty((len(stops), n_episodes)) for m in scenario.game.metrics}
    for first in range(n_episodes if in_turn else 1):
        episodes = Episodes(scenario, draws.of_episode(first) if in_turn else draws, first)
        for checkpoint, stop in enumerate(stops):
            while episodes.t < stop and episodes.n_live:
                _play_round(episodes, policy, observer)
            for name, values in episodes.measure().items():
                measured[name][checkpoint, first : first + len(values)] = values
    return EpisodeResults(
        {name: values[-1].copy() for name, values in measured.items()},
        {m.name: _moments(measured[m.name]) for m in scenario.game.metrics if m.curve},
    )


def _play_round(episodes: "Episodes", policy: BatchPolicy, observer: Observer | None) -> None:
    view = episodes.view()  # (live, arms)
    answer = policy.choose(view)  # (live,) arms, or (live, arms) coins
    pulls = legal_pulls(answer, episodes.n_live, episodes.rules, view.t)  # (pulls,)
    rewards = episodes.pull(pulls)  # (pulls,)
    budget = episodes.settle(pulls, rewards)  # (live,)
    pulled_in = view.episodes[pulls.rows]  # (pulls,)
    if observer:
        observer(episodes.t, pulled_in, pulls.arms, pulls.coins, rewards, budget[pulls.rows])
    policy.update(pulled_in, read_only(pulls.arms), read_only(rewards))
    episodes.drop_ended()


def _moments(values: Floats) -> Floats:
    return np.array([values.sum(axis=1), (values * values).sum(axis=1)])


class Episodes:
    """Episodes that are played in step, and their books."""

    def __init__(self, scenario: ResolvedScenario, draws: Draws, first: int) -> None:
        self._scenario, self._draws, self._first = scenario, draws, first
        self.rules, self.t = scenario.rules, 0
        self.n_live, n_arms = draws.means.shape
        self._history = History(self.n_live, n_arms, first)
        self._live = np.arange(self.n_live)
        self._budget = np.full(self.n_live, float(self.rules.budget))
        self._staked = np.zeros(n_arms * self.n_live)
        self._outcome = Outcome(
            alive=np.ones(self.n_live, np.bool_),
            rounds=np.zeros(self.n_live, np.int64),
            budget=self._budget.copy(),
            payoff=np.zeros(self.n_live),
            coins=self._staked.reshape(n_arms, self.n_live).T,
            means=draws.means,
        )

    def view(self) -> BatchView:
        return self._history.view(self.t, self._budget)

    def pull(self, pulls: Pulls) -> Floats:
        cells = pulls.arms * len(self._draws.means) + self._live[pulls.rows]
        rewards = self._draws.pull(cells)
        self._history.record(pulls.rows, pulls.arms, rewards)
        self._staked[cells] += pulls.coins
        return rewards

    def settle(self, pulls: Pulls, rewards: Floats) -> Floats:
        earned = np.bincount(pulls.rows, pulls.coins * self.rules.payoff(rewards))
        money = earned.astype(np.float64, copy=False)
        self._outcome.payoff[self._live] += money
        self.t += 1
        self._budget = self._scenario.game.settle(self._budget, money, self.t)
        return self._budget

    def drop_ended(self) -> None:
        ended, outcome = self._scenario.game.ended(self._budget, self.t), self._outcome
        if ended.any():
            gone = self._live[ended]
            outcome.alive[gone], outcome.rounds[gone] = False, self.t
            outcome.budget[gone] = self._budget[ended]
            (kept,) = (~ended).nonzero()
            self._history.keep(kept)
            self._budget, self._live, self.n_live = self._budget[kept], self._live[kept], len(kept)

    def measure(self) -> dict[str, Floats]:
        game, outcome = self._scenario.game, self._outcome
        outcome.rounds[self._live], outcome.budget[self._live] = self.t, self._budget
        measured = game.measure(outcome)
        metrics = {m.name: np.array(measured[m.name], np.float64) for m in game.metrics}
        for name, values in metrics.items():
            if values.shape != outcome.alive.shape or not np.isfinite(values).all():
                raise InputError(
                    f"the game '{self._scenario.game_name}' must measure '{name}' as one finite "
                    "number per episode."
                )
        return metrics
