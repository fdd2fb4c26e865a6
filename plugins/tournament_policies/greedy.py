"""Policies that explore blindly, or not at all."""

import math
from dataclasses import KW_ONLY, dataclass

from tournament import (
    Block,
    Floats,
    Ints,
    KernelPlan,
    KernelPolicy,
    Rules,
    compiled,
)
from tournament_policies.numerics.sampling import uniform
from tournament_policies.parameters import require
from tournament_policies.suitability import all_seen_after, learns_in_time


class Random(KernelPolicy):
    """A uniformly random arm in every round: the zero of the overall score."""

    warm_up = False

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_any_arm if self.rules.plays == 1 else _any_order)


@compiled
def _any_arm(t: int, block: Block) -> None:
    block.has_picked[0] = True
    for row in range(len(block.arms)):
        block.arms[row] = int(uniform(block.streams[row]) * len(block.scores))
        block.streams[row] += 1


@compiled
def _any_order(t: int, block: Block) -> None:
    for arm in range(len(block.scores)):
        for row in range(len(block.arms)):
            block.scores[arm, row] = uniform(block.streams[row])
            block.streams[row] += 1


@dataclass
class Estimating(KernelPolicy):
    """What the greedy policies share: an estimate of each arm, and how it starts.

    estimate = `initial` until the arm gives a reward, and then its mean
    With a `step`: estimate += step * (reward - estimate), which forgets old rewards.
    With `warm_up` each arm is played once first, as in Perotto, Pucel and Farges (2022). Unless it
    is set, that happens where there is no `initial` and rewards have a floor. Else `initial` is 0
    by default, as in Sutton and Barto (2018), sections 2.2 to 2.6.
    """

    _: KW_ONLY
    warm_up: bool | None = None  # type: ignore[assignment]
    initial: float | None = None
    step: float | None = None

    def __post_init__(self) -> None:
        if self.initial is not None:
            require("initial", self.initial, -1e9, 1e9)
        if self.step is not None:
            require("step", self.step, 1e-9, 1)

    def start(self) -> None:
        if self.warm_up is None:
            self.warm_up = self.initial is None and self.rules.reward_range[0] > -math.inf

    def _plan(self, epsilon: float) -> KernelPlan:
        numbers, learn = (epsilon, self.initial or 0, self.step or 0), _step if self.step else None
        return KernelPlan(_epsilon_greedy, numbers, 1 if self.step else 0, 1, learn=learn)


class EmpiricalMeans(Estimating):
    """Always the arm with the best estimate.

    Perotto, Pucel and Farges (2022), section 2.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return not rules.recommends  # there only exploring counts

    def kernel_plan(self) -> KernelPlan:
        return self._plan(epsilon=0)


@dataclass
class EpsilonGreedy(Estimating):
    """A random arm with probability epsilon, else the best estimate.

    Perotto, Pucel and Farges (2022), section 2, whose text swaps the two cases.
    """

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require("epsilon", self.epsilon, 0, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return learns_in_time(rules)

    def kernel_plan(self) -> KernelPlan:
        return self._plan(self.epsilon)


@compiled
def _epsilon_greedy(t: int, block: Block) -> None:
    epsilon, initial, step = block.numbers[0], block.numbers[1], block.numbers[2]
    lots, (n_arms, n_rows) = block.per_episode[0], block.scores.shape
    for row in range(n_rows if epsilon else 0):
        lots[row] = uniform(block.streams[row])
        block.streams[row] += 1
    for arm in range(n_arms):
        for row in range(n_rows):
            mean = block.per_arm[0, arm, row] + initial if step else block.means[arm, row]
            estimate = mean if block.pulls[arm, row] else initial
            # A tie of all arms is a uniform choice.
            block.scores[arm, row] = 0.0 if lots[row] < epsilon else estimate


@compiled
def _step(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    initial, step, above_initial = block.numbers[1], block.numbers[2], block.per_arm[0]
    for i in range(len(rewards)):
        estimate = initial + above_initial[arms[i], rows[i]]
        above_initial[arms[i], rows[i]] += step * (rewards[i] - estimate)


@dataclass
class ExploreThenCommit(KernelPolicy):
    """Try every arm the same number of times, then keep to the best mean for good.

    By default, pulls = (horizon / arms)^(2/3), rounded up: the order that is best when the gaps
    are unknown. Lattimore and Szepesvári (2020), chapter 6. Where only the arm named at the end
    counts, committing gains nothing, and by default it explores to the end.
    """

    pulls: int | None = None

    warm_up = False

    def __post_init__(self) -> None:
        if self.pulls is not None:
            require("pulls", self.pulls, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1

    def start(self) -> None:
        n_arms, exponent = self.rules.n_arms, 1 if self.rules.recommends else 2 / 3
        pulls = self.pulls or math.ceil((self.rules.horizon / n_arms) ** exponent)
        self.commit_at = all_seen_after(pulls * n_arms, self.rules)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_explore_then_commit, (self.commit_at,))


@compiled
def _explore_then_commit(t: int, block: Block) -> None:
    commit_at, (n_arms, n_rows) = block.numbers[0], block.scores.shape
    block.has_picked[0] = t != commit_at
    if t < commit_at:
        for row in range(n_rows):
            block.arms[row] = t % n_arms
    elif t == commit_at:
        for arm in range(n_arms):
            for row in range(n_rows):
                block.scores[arm, row] = block.means[arm, row]
