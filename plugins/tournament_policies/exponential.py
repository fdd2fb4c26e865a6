"""Policies that draw an arm with exponential weights."""

import math
from dataclasses import dataclass

from tournament import Block, Floats, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.picking import draw_by_softmax
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards


@dataclass
class Softmax(KernelPolicy):
    """After one pull of each arm, better means get exponentially better chances.

    chance = exp(mean / temperature), normalised
    Sutton and Barto (1998), section 2.3, on rewards in [0, 1].
    """

    temperature: float = 0.1

    def __post_init__(self) -> None:
        require("temperature", self.temperature, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_softmax, (self.temperature,), per_arm=1, per_episode=2)


@compiled
def _softmax(t: int, block: Block) -> None:
    draw_by_softmax(block.means, 1 / block.numbers[0], 0.0, block)


@dataclass
class Exp3(KernelPolicy):
    """Exponential weights on importance-weighted rewards, safe against any sequence of them.

    chance = (1 - gamma) softmax(gamma * sum of (reward / chance) / arms) + gamma / arms
    By default, gamma = min(1, sqrt(arms ln(arms) / ((e - 1) horizon))).
    Auer, Cesa-Bianchi, Freund and Schapire (2002), figure 1 and corollary 3.2. A delayed
    reward is weighed by the chance that its arm has when it arrives.
    """

    gamma: float | None = None

    warm_up = False

    def __post_init__(self) -> None:
        if self.gamma is not None:
            require("gamma", self.gamma, 1e-9, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1

    def start(self) -> None:
        n_arms = self.rules.n_arms
        tuned = math.sqrt(n_arms * math.log(n_arms) / ((math.e - 1) * self.rules.horizon))
        self.rate = self.gamma or min(1, tuned)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_exp3, (self.rate,), per_arm=2, per_episode=2, learn=_add_gains)


@compiled
def _exp3(t: int, block: Block) -> None:
    gamma, gains = block.numbers[0], block.per_arm[1]
    draw_by_softmax(gains, gamma / len(gains), gamma, block)


@compiled
def _add_gains(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    chances, gains = block.per_arm[0], block.per_arm[1]
    for i in range(len(rewards)):
        gains[arms[i], rows[i]] += rewards[i] / chances[arms[i], rows[i]]
