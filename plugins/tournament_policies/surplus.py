"""Our policy for survival."""

import math
from dataclasses import dataclass

from tournament import Block, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.escape import SAFEST_PER_EPISODE, back_safest, safest_tables
from tournament_policies.numerics.gittins_table import gittins_table, score_by_gittins
from tournament_policies.numerics.kept_terms import PER_ARM, UNWANTED, scratch_table
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards

_DOUBT = 20  # imagined fair pulls, so that a few wins do not pass for an income
_SECURE = 2  # budget * payoff per pull at which the chance of ruin is about exp(-4)


@dataclass
class Surplus(KernelPolicy):
    """Back the safest arm while ruin is a danger, and look for the best one out of a surplus.

    There is a surplus once (budget / arms) * (rounds left / arms) >= threshold, so that tests can
    pay for themselves, and ruin is out of sight: either the budget outlasts the rounds left, or it
    is at least reserve * arms * ln(rounds left) and some arm earns enough to make ruin unlikely.
    It then plays the highest Gittins index for a horizon of curiosity * rounds left.
    """

    threshold: float = 1500.0
    curiosity: float = 1.0
    reserve: float = 3.0

    warm_up = False

    def __post_init__(self) -> None:
        require("threshold", self.threshold, 0)
        require("curiosity", self.curiosity, 1e-9)
        require("reserve", self.reserve, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1 and learns_in_time(rules)

    def start(self) -> None:
        size = self.n_episodes, self.rules.n_arms
        indexes = gittins_table(self.curiosity * self.rules.horizon)
        self.tables = scratch_table(*size), indexes, *safest_tables(*size)

    def kernel_plan(self) -> KernelPlan:
        numbers = self.rules.horizon, self.threshold, self.curiosity, self.reserve
        return KernelPlan(surplus, numbers, PER_ARM, SAFEST_PER_EPISODE, self.tables)


@compiled
def surplus(t: int, block: Block) -> None:
    left, threshold = int(block.numbers[0]) - t, block.numbers[1]
    curiosity, reserve, (n_arms, n_rows) = block.numbers[2], block.numbers[3], block.scores.shape
    needed = max(threshold * n_arms**2 / left, min(reserve * n_arms * math.log(left), left + 1.0))
    in_danger, n_in_danger = block.per_episode[UNWANTED], 0
    for row in range(n_rows):
        budget = block.budget[row]
        rich = budget >= needed and (budget > left or budget * _income(block, row) >= _SECURE)
        in_danger[row] = not rich
        n_in_danger += not rich
    if n_in_danger < n_rows:
        score_by_gittins(1 + curiosity * (left - 1), block)
    back_safest(t, left, block)


@compiled
def _income(block: Block, row: int) -> float:
    best = -math.inf
    for arm in range(len(block.pulls)):
        total, pulls = block.totals[arm, row], block.pulls[arm, row]
        best = max(best, (2 * total - pulls) / (pulls + _DOUBT))
    return best
