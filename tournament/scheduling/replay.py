"""Play one block again, and keep one episode's rounds."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.engine.draws import Draws
from tournament.engine.rounds import Observer, play_rounds
from tournament.records.duels import for_second_seat
from tournament.records.failure import Failure
from tournament.records.results import EpisodeResults
from tournament.scheduling.referee import Task, referee

COLUMNS = ("round", "arm", "coins", "reward", "budget", "mean", "best_arm", "regret")
DUEL_COLUMNS = (
    *("round", "arm", "reward", "mean", "rival_arm", "rival_reward", "rival_mean"),
    *("best_arm", "margin"),
)


@dataclass(frozen=True)
class Replay:
    pulls: Floats
    """One row for each arm played in each round, with COLUMNS."""
    means: Floats | None
    """None if they moved."""
    result: dict[str, float] | Failure
    names: list[tuple[str, ...]]
    """For each round, the arms' names. Empty if they have none."""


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
    result = one_episode(outcome, row) if isinstance(outcome, EpisodeResults) else outcome
    means = distinct_means[0] if len(distinct_means) == 1 else None
    table = np.array(pulls, np.float64).reshape(-1, len(COLUMNS))
    names: list[tuple[str, ...]] = []
    if task.scenario.arms.names and isinstance(outcome, EpisodeResults):
        names, regret = _retraced(task, row, table)
        if regret:
            table[:, -1] = np.array(regret)[table[:, 0].astype(np.int64) - 1]
    return Replay(table, means, result, names)


def replay_duel(task: Task, row: int, seat: int) -> Replay:
    """As that seat saw it, with DUEL_COLUMNS."""
    rounds: list[tuple[Any, ...]] = []
    payoff = task.scenario.rules.payoff

    def observe(
        t: int, episodes: Ints, arms: Ints, _: Ints, rewards: Floats, __: Floats, means: Floats
    ) -> None:
        if len(both := np.flatnonzero(episodes == row)):
            own, rival = both[seat], both[1 - seat]
            gain = payoff(rewards[own]) - payoff(rewards[rival])
            margin = gain + (rounds[-1][-1] if rounds else 0)
            moves = [(arms[i], rewards[i], means[i, arms[i]]) for i in (own, rival)]
            rounds.append((t, *moves[0], *moves[1], means[own].argmax(), margin))

    def watch() -> Observer:
        rounds.clear()
        return observe

    outcome = referee(task, watch)
    result = one_episode(outcome, row, seat) if isinstance(outcome, EpisodeResults) else outcome
    return Replay(np.array(rounds, np.float64).reshape(-1, len(DUEL_COLUMNS)), None, result, [])


def one_episode(block: EpisodeResults, row: int, seat: int = 0) -> dict[str, float]:
    metrics = for_second_seat(dict(block.metrics)) if seat else block.metrics
    return {name: float(values[row]) for name, values in metrics.items()}


def _retraced(task: Task, row: int, pulls: Floats) -> tuple[list[tuple[str, ...]], list[float]]:
    """Make the same moves in that episode alone, for what only its world knows in each round: the
    arms' names and, if a layer counts it, the regret."""
    scenario, (rounds, arms, coins) = task.scenario, pulls[:, :3].T.astype(np.int64)
    draws = Draws(task.seed, scenario, task.block).afresh(slice(row, row + 1))
    world, names, regret = draws.world, list[tuple[str, ...]](), list[float]()
    named = cache(lambda order: tuple((scenario.arms.names or ())[place] for place in order))

    class SameMoves(BatchPolicy):
        def choose(self, view: BatchView) -> Ints:
            bets = np.zeros((1, scenario.arms.count), np.int64)
            now = slice(*rounds.searchsorted([view.t + 1, view.t + 2]))
            bets[0, arms[now]] = coins[now]
            return bets

        def recommend(self, view: BatchView) -> Ints:
            return np.zeros(1, np.int64)

    def observe(*_: object) -> None:
        assert world.listed_as is not None, "arms with names are listed"
        names.append(named(tuple(world.listed_as[0].tolist())))
        if world.regret_of_fixed_rewards is not None:
            regret.extend(world.regret_of_fixed_rewards.tolist())

    play_rounds(scenario, draws, SameMoves(), observe)
    return names, regret
