"""Draw, pay and count in one compiled call, for worlds in which no hook comes between them."""

from collections.abc import Callable
from functools import cache

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.kernels import compiled
from tournament.engine.draws import Words, draw
from tournament.engine.history import count_rewards
from tournament.engine.ledger import pay


@cache
def kernel_for(binary_reward: Callable[[float, float], bool]) -> Callable[..., None]:
    @compiled
    def play(
        live: Ints,
        rows: Ints,
        episodes: Ints,
        arms: Ints,
        coins: Ints,
        rewards: Floats,
        money: Floats,
        true_means: Floats,
        counters: Words,
        words: Words,
        uniform: Floats,
        ends: Floats,
        staked: Floats,
        payoff: Floats,
        pulls: Ints,
        totals: Floats,
        means: Floats,
    ) -> None:
        draw(episodes, arms, true_means, counters, words, rewards, uniform)
        for i in range(len(arms)):  # so far `rewards` holds each pull's mean
            rewards[i] = binary_reward(uniform[i], rewards[i])
        pay(live, rows, arms, coins, rewards, ends, staked, payoff, money)
        count_rewards(rows, arms, rewards, pulls, totals, means)

    return play
