"""Policies that keep a posterior for each arm."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import (
    BatchPolicy,
    BatchView,
    Block,
    Floats,
    Ints,
    KernelPlan,
    KernelPolicy,
    Rules,
    compiled,
    top_arms,
)
from tournament_policies.numerics import lazy_bounds
from tournament_policies.numerics.elementary import log
from tournament_policies.numerics.sampling import (
    draw_for_each_arm,
    normal_draws,
    posterior_draws,
    uniform,
)
from tournament_policies.numerics.tallies import Tally
from tournament_policies.numerics.winners import Contests, count_wins
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards


class BayesUCB(KernelPolicy):
    """Optimism by posterior quantile.

    index = quantile 1 - 1/t of Beta(successes + 1, failures + 1)
    Kaufmann, Cappé and Garivier (2012).
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        self.memo = lazy_bounds.new_memo()

    def kernel_plan(self) -> KernelPlan:
        return lazy_bounds.plan(bayes_ucb, self.rules, self.memo, False)


@compiled
def bayes_ucb(t: int, block: Block) -> None:
    """Its one number says whether the budget stands for t, as in `gambler-bayes-ucb`."""
    by_budget, levels = block.numbers[0], block.per_episode[lazy_bounds.LEVEL]
    for row in range(len(levels)):
        levels[row] = log(max(block.budget[row], 1.0) if by_budget else t)
    lazy_bounds.score_by_quantiles(block)
    if by_budget:
        for arm in range(len(block.scores)):
            for row in range(len(levels)):
                block.scores[arm, row] *= block.budget[row] > 1


@dataclass
class Thompson(KernelPolicy):
    """Play each arm with the probability that it is the best.

    index = a draw from Beta(successes + a, failures + b)
    Thompson (1933). With `warm_up` it first plays each arm once, as in the gambler paper.
    """

    warm_up: bool = False
    a: float = 1.0
    b: float = 1.0

    def __post_init__(self) -> None:
        require("a", self.a, 1e-6, 1e9)
        require("b", self.b, 1e-6, 1e9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def kernel_plan(self) -> KernelPlan:
        if self.a == self.b == 1:
            return KernelPlan(_thompson, per_arm=2, learn=_count_successes)
        return KernelPlan(_thompson_with_prior, (self.a, self.b), 4, learn=_count_successes)


@compiled
def _thompson(t: int, block: Block) -> None:
    successes, scratch = block.per_arm[0], block.per_arm[1]
    draw_for_each_arm(successes, block.pulls, block.streams, scratch, block.scores)


@compiled
def _thompson_with_prior(t: int, block: Block) -> None:
    """The sampler adds 1 to each shape. A Gamma(s + 1) times uniform^(1/s) is a Gamma(s), which
    takes it off again. The scores are log odds, since a small prior's draws round to 0 or 1."""
    a, b, (n_arms, n_rows) = block.numbers[0], block.numbers[1], block.scores.shape
    successes, firsts, sums = block.per_arm[0], block.per_arm[2], block.per_arm[3]
    for arm in range(n_arms):
        for row in range(n_rows):
            firsts[arm, row] = successes[arm, row] + a
            sums[arm, row] = block.pulls[arm, row] + a + b
    draw_for_each_arm(firsts, sums, block.streams, block.per_arm[1], block.scores)
    for arm in range(n_arms):
        for row in range(n_rows):
            draw, first, position = block.scores[arm, row], firsts[arm, row], block.streams[row]
            second = block.pulls[arm, row] - successes[arm, row] + b
            shrunk = log(uniform(position)) / first - log(uniform(position + 1)) / second
            block.scores[arm, row] = log(draw / (1 - draw)) + shrunk
            block.streams[row] += 2


@compiled
def _count_successes(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    """A reward between 0 and 1 is a success with that probability (Agrawal and Goyal, 2012)."""
    for i in range(len(rewards)):
        block.per_arm[0, arms[i], rows[i]] += uniform(block.streams[rows[i]]) < rewards[i]
        block.streams[rows[i]] += 1


class CoinThompson(BatchPolicy):
    """Each coin goes to the winner of its own draw from Beta(successes + 1, failures + 1).

    Where coins may not be stacked, they go to the highest arms of one draw, as in Komiyama, Honda
    and Nakagawa (2015). With one coin it would be `thompson`.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and 1 < rules.coins <= 1000  # its time grows with the coins

    def start(self) -> None:
        self.successes = Tally(self.n_episodes, self.rules.n_arms)
        self.room = Contests.room_for(self.rules.coins, self.n_episodes, self.rules.n_arms)

    def choose(self, view: BatchView) -> Ints:
        successes, coins = self.successes.of(view), self.rules.coins
        if self.rules.plays > 1:
            return top_arms(posterior_draws(successes, view.pulls, self.rng), coins, self.rng)
        return count_wins(successes, view.pulls, self.room, self.rng)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        successes = self.rng.random(len(rewards)) < rewards  # as in `thompson`
        self.successes.add(episodes, arms, successes.astype(np.float64))


@dataclass
class GaussianThompson(KernelPolicy):
    """Thompson sampling for rewards that are not confined to [0, 1].

    index = a draw from Normal(mean, sd^2 / pulls)
    Korda, Kaufmann and Munos (2013): the flat prior, after one pull of each arm.

    Unless `sd` is given, each arm's is estimated, so the rewards' unit does not matter:
    sd^2 = (the arm's squared deviations + pooled) / pulls
    pooled = (all arms' squared deviations + the variance of their means) / (all pulls - arms + 1)
    """

    sd: float | None = None

    def __post_init__(self) -> None:
        if self.sd is not None:
            require("sd", self.sd, 0)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return not unit_rewards(rules)

    def kernel_plan(self) -> KernelPlan:
        if self.sd is None:
            return KernelPlan(_with_unknown_noise, (), 3, 3, learn=_add_deviations)
        return KernelPlan(_gaussian_thompson, (self.sd,))


@compiled
def _gaussian_thompson(t: int, block: Block) -> None:
    sd, (n_arms, n_rows) = block.numbers[0], block.scores.shape
    normal_draws(block.streams, block.scores)
    for arm in range(n_arms):
        for row in range(n_rows):
            mean, noise = block.means[arm, row], block.scores[arm, row]
            block.scores[arm, row] = mean + sd * noise / math.sqrt(block.pulls[arm, row])


@compiled
def _with_unknown_noise(t: int, block: Block) -> None:
    deviations, (n_arms, n_rows) = block.per_arm[2], block.scores.shape
    centres, sums, freedom = block.per_episode[0], block.per_episode[1], block.per_episode[2]
    for row in range(n_rows):
        centres[row], sums[row], freedom[row] = 0.0, 0.0, 1.0
    for arm in range(n_arms):
        for row in range(n_rows):
            centres[row] += block.means[arm, row] / n_arms
            freedom[row] += block.pulls[arm, row] - 1
    for arm in range(n_arms):
        for row in range(n_rows):
            sums[row] += deviations[arm, row] + (block.means[arm, row] - centres[row]) ** 2 / n_arms
    normal_draws(block.streams, block.scores)
    for arm in range(n_arms):
        for row in range(n_rows):
            mean, noise = block.means[arm, row], block.scores[arm, row]
            squares = deviations[arm, row] + sums[row] / freedom[row]
            block.scores[arm, row] = mean + math.sqrt(squares) * noise / block.pulls[arm, row]


@compiled
def _add_deviations(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    """Welford's (1962) running sum of squared deviations."""
    counts, means, deviations = block.per_arm[0], block.per_arm[1], block.per_arm[2]
    for i in range(len(rewards)):
        cell = arms[i], rows[i]
        surprise = rewards[i] - means[cell]
        counts[cell] += 1
        means[cell] += surprise / counts[cell]
        deviations[cell] += surprise * (rewards[i] - means[cell])
