"""The round loop: one policy plays one block of episodes, all in step."""

from collections.abc import Callable

import numpy as np

from tournament.adapters.history import History, read_only
from tournament.adapters.moves import batch_moves
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.game import Outcome
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.engine.draws import Draws
from tournament.records.results import EpisodeResults, checkpoints
from tournament.records.scenario import ResolvedScenario

Observer = Callable[[int, Ints, Ints, Ints | int, Floats, Floats], None]
"""Sees each round: its number, and per arm played the episode, arm, coins, reward and budget."""


class Oracle(BatchPolicy):
    """Is told the best arm. Drawn in plots for comparison; never ranked."""

    def __init__(self, draws: Draws) -> None:
        self._best: Ints = draws.means.argmax(axis=1)

    def choose(self, view: BatchView) -> Ints:
        return self._best[view.episodes]


def play_rounds(
    scenario: ResolvedScenario, draws: Draws, policy: BatchPolicy, observer: Observer | None = None
) -> EpisodeResults:
    """Play a started policy to the horizon. Raises MatchFailed on an invalid move."""
    game, rules = scenario.game, scenario.rules
    n_episodes, n_arms = draws.means.shape
    history = History(n_episodes, n_arms)
    every_row = np.arange(n_episodes)
    budget = np.full(n_episodes, float(rules.budget))  # of the live episodes, like the history
    staked = np.zeros(n_arms * n_episodes)
    outcome = Outcome(
        alive=np.ones(n_episodes, np.bool_),
        rounds=np.zeros(n_episodes, np.int64),
        budget=budget.copy(),
        payoff=np.zeros(n_episodes),
        coins=staked.reshape(n_arms, n_episodes).T,
        means=draws.means,
    )
    samples = []
    t = 0
    for stop in checkpoints(rules.horizon).tolist():
        while t < stop and (n_live := len(budget)):
            live = history.episodes
            moves = batch_moves(policy.choose(history.view(t, budget)), n_live, rules, t)
            coins: Ints | int
            if moves.ndim == 1:
                rows, episodes, arms, coins = every_row[:n_live], live, moves, rules.coins
            else:
                (bets,) = (moves.ravel() > 0).nonzero()
                rows = bets // n_arms
                episodes, arms, coins = live[rows], bets - rows * n_arms, moves[rows, bets % n_arms]
            cells = arms * n_episodes + episodes
            rewards = draws.pull(cells)
            history.record(rows, arms, rewards)
            staked[cells] += coins
            money = coins * rules.payoff(rewards)
            if len(rows) > n_live:
                money = np.bincount(rows, money).astype(np.float64, copy=False)
            outcome.payoff[live] += money
            t += 1
            budget = game.settle(budget, money, t)
            if observer:
                observer(t, episodes, arms, coins, rewards, budget[rows])
            policy.update(episodes, read_only(arms), read_only(rewards))
            ended = game.ended(budget, t)
            if ended.any():
                gone = live[ended]
                outcome.alive[gone], outcome.rounds[gone] = False, t
                outcome.budget[gone] = budget[ended]
                (kept,) = (~ended).nonzero()
                history.keep(kept)
                budget = budget[kept]
        outcome.rounds[history.episodes], outcome.budget[history.episodes] = t, budget
        metrics = _measure(scenario, outcome)
        samples.append(
            {m.name: _moments(metrics[m.name]) for m in game.metrics if m.curve},
        )
    curves = {name: np.array([sample[name] for sample in samples]).T for name in samples[0]}
    return EpisodeResults(metrics, curves)


def _measure(scenario: ResolvedScenario, outcome: Outcome) -> dict[str, Floats]:
    measured = scenario.game.measure(outcome)
    metrics = {m.name: np.array(measured[m.name], np.float64) for m in scenario.game.metrics}
    for name, values in metrics.items():
        if values.shape != outcome.alive.shape or not np.isfinite(values).all():
            raise InputError(
                f"the game '{scenario.game_name}' must measure '{name}' as one finite number "
                "per episode."
            )
    return metrics


def _moments(values: Floats) -> tuple[float, float]:
    return float(values.sum()), float((values * values).sum())
