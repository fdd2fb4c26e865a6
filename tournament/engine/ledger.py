"""The books of some episodes: what they staked, earned and missed. A game measures from these."""

from typing import NamedTuple

import numpy as np

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.game import Outcome
from tournament.contracts.kernels import compiled
from tournament.contracts.policy import Rules
from tournament.contracts.world import Pulls, World


class Books(NamedTuple):
    """The part of a ledger that kernels write to."""

    ends: Floats
    """The payoffs of 0 and 1, and the least and the greatest reward."""
    staked: Floats
    payoff: Floats
    alive: Bools
    rounds: Ints
    last_budget: Floats


class Ledger:
    """Every array has a row for each episode, ended or not, and is laid out row by row. A sum over
    the arms then comes out the same to the last digit, however many episodes there are."""

    def __init__(self, rules: Rules, means: Floats, moving: bool) -> None:
        n_episodes = len(means)
        self._rules, self._moving = rules, moving
        largest = np.finfo(np.float64).max  # so that an infinite reward is out of any range
        ends = np.array([*rules.payoffs, *rules.reward_range], float).clip(-largest, largest)
        self._alive = np.ones(n_episodes, np.bool_)
        self._rounds = np.zeros(n_episodes, np.int64)
        self._budget, self._payoff, self._regret, self._on_best = np.zeros((4, n_episodes))
        self._coins, self._counted = np.zeros((2, *means.shape))
        self._means, self._cutoffs = means.copy(), self._cutoffs_of(means)
        self.books = Books(ends, self._coins, self._payoff, self._alive, self._rounds, self._budget)
        self.recommended = np.full(n_episodes, -1)

    def _cutoffs_of(self, means: Floats) -> Floats:
        """The lowest mean that the best move includes."""
        if self._rules.plays > 1:
            return np.sort(means)[:, -self._rules.plays].copy()
        highest = np.empty(len(means))
        _highest(means, highest)  # numpy is slow over a short last axis
        return highest

    def pay(self, live: Ints, rows: Ints, pulls: Pulls, rewards: Floats) -> Floats | None:
        """Book a round. Returns each live episode's money, or None if a reward is out of range."""
        money, arms, coins = np.empty(len(live)), pulls.arms, pulls.coins
        return None if pay(self.books, live, rows, arms, coins, rewards, money) else money

    def note_means(self, means: Floats, live: Ints) -> None:
        """Keep the means of this round, in a world in which they move."""
        rows = slice(None) if len(live) == len(means) else live
        self._means[rows] = means[rows]

    def add_regret(self) -> None:
        """Add the regret of the round just paid, against the means that were noted for it."""
        coins, rounds = self._coins - self._counted, self._alive.astype(np.int64)
        cutoffs = self._cutoffs_of(self._means)
        _tally(coins, rounds, self._means, cutoffs, self._regret, self._on_best)
        self._counted[:] = self._coins

    def close(self, ended: Bools, live: Ints, budget: Floats, t: int) -> None:
        """Close the books of the `ended` rows."""
        close(self.books, ended, live, budget, t)

    def outcome(self, world: World, live: Ints, budget: Floats, final: bool) -> Outcome:
        rows = slice(None) if len(live) == len(self._rounds) else live
        self._rounds[rows], self._budget[rows] = world.t, budget
        if not self._moving:  # the totals say all, so no round pays for this
            self._regret[:] = self._on_best[:] = 0
            _tally(
                self._coins, self._rounds, self._means, self._cutoffs, self._regret, self._on_best
            )
        counted = world.regret_of_fixed_rewards
        return Outcome(
            alive=self._alive,
            rounds=self._rounds,
            budget=self._budget,
            payoff=self._payoff,
            coins=self._coins,
            means=self._means,
            regret=self._regret if counted is None else counted,
            best_arm_share=self._on_best / (self._rounds * self._rules.coins),
            recommended=self.recommended,
            world=world,
            final=final,
        )


@compiled
def pay(
    books: Books, live: Ints, rows: Ints, arms: Ints, coins: Ints, rewards: Floats, money: Floats
) -> int:
    """Returns how many rewards are out of range.

    In simple loops, of which the processor can do several steps at a time.
    """
    ends, staked, payoff = books.ends, books.staked, books.payoff
    at_0, slope, lowest, highest, n_wrong = ends[0], ends[1] - ends[0], ends[2], ends[3], 0
    for i in range(len(rows)):
        n_wrong += not ((lowest <= rewards[i]) & (rewards[i] <= highest))
    if len(rows) == len(live):
        for i in range(len(rows)):
            money[i] = coins[i] * (slope * rewards[i] + at_0)
        for i in range(len(rows)):
            staked[np.uint64(live[i]), np.uint64(arms[i])] += coins[i]
    else:
        for row in range(len(live)):
            money[row] = 0.0
        for i in range(len(rows)):
            money[np.uint64(rows[i])] += coins[i] * (slope * rewards[i] + at_0)
            staked[np.uint64(live[np.uint64(rows[i])]), np.uint64(arms[i])] += coins[i]
    if len(live) == len(payoff):
        for row in range(len(live)):
            payoff[row] += money[row]
    else:
        for row in range(len(live)):
            payoff[np.uint64(live[row])] += money[row]
    return n_wrong


@compiled
def close(books: Books, ended: Bools, live: Ints, budget: Floats, t: int) -> None:
    for row in range(len(live)):
        if ended[row]:
            episode = live[row]
            books.alive[episode], books.rounds[episode] = False, t
            books.last_budget[episode] = budget[row]


@compiled
def _highest(means: Floats, highest: Floats) -> None:
    for episode in range(len(means)):
        top = -np.inf
        for arm in range(means.shape[1]):
            top = max(top, means[episode, arm])
        highest[episode] = top


@compiled
def _tally(
    coins: Floats, rounds: Ints, means: Floats, cutoffs: Floats, regret: Floats, on_best: Floats
) -> None:
    """Add the regret of `coins` staked in so many `rounds`, during which the means stood still.

    A coin below the cutoff costs its gap. So does each round that leaves out an arm above it,
    which exists only where a move is several arms.
    """
    for episode in range(len(means)):
        missed, best, cutoff, played = 0.0, 0.0, cutoffs[episode], float(rounds[episode])
        for arm in range(means.shape[1]):
            gap, staked = cutoff - means[episode, arm], coins[episode, arm]
            missed += gap * (staked if gap >= 0 else staked - played)
            best += staked * (gap <= 0)
        regret[episode] += missed
        on_best[episode] += best
