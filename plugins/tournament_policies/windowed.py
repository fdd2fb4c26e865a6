"""A policy for arms that change."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import Block, Floats, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.parameters import require

_LONGEST_DEFAULT = 5000  # every reward in the window is held in memory


@dataclass
class SlidingWindowUCB(KernelPolicy):
    """UCB1 that remembers only the rewards of the last `window` rounds.

    index = mean + sqrt(alpha * ln(min(t, window)) / pulls), both counted within the window
    By default, window = 2 sqrt(horizon ln(horizon)), up to 5,000.
    Garivier and Moulines (2011), whose bound needs alpha > 1/2. The default is less, because every
    arm is explored anew in each window anyway.
    """

    window: int | None = None
    alpha: float = 0.15

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)
        if self.window is not None:
            require("window", self.window, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return not rules.recommends

    def start(self) -> None:
        tuned = math.ceil(2 * math.sqrt(self.rules.horizon * math.log(self.rules.horizon + 1)))
        self.length = self.window or min(tuned, _LONGEST_DEFAULT)
        n_rewards = min(self.length, self.rules.horizon) * self.rules.plays
        self.recent = np.zeros((n_rewards, self.n_episodes, 2))  # a ring of arms and rewards

    def kernel_plan(self) -> KernelPlan:
        numbers, tables = (self.alpha, self.length), (self.recent,)
        return KernelPlan(_sliding_window_ucb, numbers, 2, 2, tables, learn=_slide)


@compiled
def _sliding_window_ucb(t: int, block: Block) -> None:
    alpha, log_t = block.numbers[0], math.log(min(t, block.numbers[1]))
    totals, pulls, (n_arms, n_rows) = block.per_arm[0], block.per_arm[1], block.scores.shape
    for arm in range(n_arms):
        for row in range(n_rows):
            total, n = totals[arm, row], pulls[arm, row]
            block.scores[arm, row] = total / n + math.sqrt(alpha * log_t / n) if n else math.inf


@compiled
def _slide(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    totals, pulls, recent = block.per_arm[0], block.per_arm[1], block.tables[0]
    places, is_full = block.per_episode[0], block.per_episode[1]
    for i in range(len(rewards)):
        row, arm = np.uint64(rows[i]), np.uint64(arms[i])
        oldest = recent[np.uint64(places[row]), np.uint64(block.episodes[row])]
        totals[arm, row] += rewards[i]
        pulls[arm, row] += 1
        totals[np.uint32(oldest[0]), row] -= oldest[1]
        pulls[np.uint32(oldest[0]), row] -= is_full[row]
        oldest[0], oldest[1] = arm, rewards[i]
        places[row] += 1
        if places[row] == len(recent):
            places[row], is_full[row] = 0, 1
