"""The round loop: one policy plays one block of episodes."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from tournament.adapters.game_random import OwnRandomness
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.contracts.selection import top_arms
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.legality import legal_pulls
from tournament.records.results import EpisodeResults, checkpoints
from tournament.records.scenario import ResolvedScenario

Observer = Callable[[int, Ints, Ints, Ints, Floats, Floats, Floats], None]
"""Sees each round: its number, and for each arm played the episode, the arm, the coins, the reward,
the budget and a row with all that episode's means."""
Context = AbstractContextManager[object]


class Oracle(BatchPolicy):
    """Is told the means of each round, and plays the best arms."""

    def __init__(self, draws: Draws) -> None:
        self.rules, self.rng, self._world = draws.world.rules, np.random.default_rng(0), draws.world
        self._moving = any(map(draws.scenario.defining, ("before_round", "after_pulls")))

    def choose(self, view: BatchView) -> Ints:
        if self._moving or not view.t:
            means, plays = np.asarray(self._world.means), self.rules.plays
            self._best = means.argmax(axis=1) if plays == 1 else top_arms(means, plays, self.rng)
        return self._best[view.episodes]

    def recommend(self, view: BatchView) -> Ints:
        best: Ints = np.asarray(self._world.means).argmax(axis=1)
        return best[view.episodes]


def play_rounds(
    scenario: ResolvedScenario,
    draws: Draws,
    policy: BatchPolicy,
    observer: Observer | None = None,
    *,
    in_turn: bool = False,
    judged: bool = True,
) -> EpisodeResults:
    """Play a started policy to the horizon. Raises MatchFailed on an invalid move.

    The episodes are played all in step or, `in_turn`, each to its end before the next begins.
    Both ways give the same numbers to the last digit. Unless `judged`, a game cannot object.
    """
    metrics, n_episodes = scenario.game.metrics, draws.n_episodes
    has_curves = any(metric.curve for metric in metrics)
    stops = checkpoints(scenario.horizon).tolist() if has_curves else [scenario.horizon]
    measured = {m.name: np.empty((len(stops) if m.curve else 1, n_episodes)) for m in metrics}
    with nullcontext():
        for first in range(n_episodes if in_turn else 1):
            own = draws.afresh(slice(first, first + 1)) if in_turn else draws
            with (games_turn := _randomness(scenario, own)):
                episodes = Episodes(scenario, own, first, judged)
            for checkpoint, stop in enumerate(stops):
                while episodes.world.t < stop and episodes.n_live:
                    _play_round(episodes, policy, games_turn, observer)
                final = stop == scenario.horizon or not episodes.n_live
                if final and episodes.n_live and scenario.rules.recommends:
                    episodes.note_recommendation(policy.recommend(episodes.view()))
                with games_turn:
                    for name, values in episodes.measure(final).items():
                        since = min(checkpoint, len(measured[name]) - 1)
                        when = slice(since, None) if final else since
                        measured[name][when, first : first + own.n_episodes] = values
                if final:
                    break
    return EpisodeResults(
        {name: values[-1].copy() for name, values in measured.items()},
        {m.name: _moments(measured[m.name]) for m in metrics if m.curve},
    )


def _play_round(
    episodes: Episodes, policy: BatchPolicy, games_turn: Context, observer: Observer | None
) -> None:
    """There is one pull for each live episode, or several where it spreads its coins."""
    view = episodes.view()  # (live, arms)
    answer = policy.choose(view)  # (live,) arms, or (live, arms) coins
    rows, arms, coins = legal_pulls(answer, episodes.n_live, episodes.rules, view.t)  # (pulls,)
    with games_turn:
        pulls = episodes.pull(rows, arms, coins)  # (pulls,)
        rewards = episodes.rewards(pulls)  # (pulls,)
        budget = episodes.settle(rows, pulls, rewards)  # (live,)
        if observer:
            means = episodes.means[pulls.episodes]  # (pulls, arms)
            observer(view.t + 1, view.episodes[rows], arms, coins, rewards, budget[rows], means)
        arrived = episodes.reveal(rows, pulls, rewards)  # usually one (pulls,), of this round
        episodes.advance(pulls)
    for feedback in arrived:
        policy.update(*feedback)


def _randomness(scenario: ResolvedScenario, draws: Draws) -> Context:
    if scenario.built_in:  # uses nothing but the world's luck
        return nullcontext()
    return OwnRandomness(draws.game_seed, scenario.code, [*scenario.layers, scenario.game])


def _moments(values: Floats) -> Floats:
    return np.array([values.sum(axis=1), (values * values).sum(axis=1)])
