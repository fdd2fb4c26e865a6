"""Policies that move their chances along a gradient."""

import math
from dataclasses import dataclass

from tournament import Block, Floats, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.picking import draw_by_softmax
from tournament_policies.numerics.sampling import uniform
from tournament_policies.parameters import require
from tournament_policies.suitability import plain_bandit, unit_rewards

_CHANCE, _LOSS, _N_WAITING, _WAITING_WEIGHT = range(4)


@dataclass
class GradientBandit(KernelPolicy):
    """Prefer an arm more when it pays above the average, and less when it pays below.

    chance = softmax(preference)
    preference += step * (reward - mean of all rewards) * (1 if played, else 0, less the chance)
    Sutton and Barto (2018), section 2.8. As in their experiments, the mean includes this reward.
    Without `baseline` it is left out. A late reward meets the chances of the latest round.
    """

    step: float = 0.1
    baseline: bool = True

    warm_up = False

    def __post_init__(self) -> None:
        require("step", self.step, 0, 1e6)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return plain_bandit(rules)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_gradient_bandit, (self.step, self.baseline), 2, 4, learn=_ascend)


@compiled
def _gradient_bandit(t: int, block: Block) -> None:
    draw_by_softmax(block.per_arm[1], 1.0, 0.0, block)


@compiled
def _ascend(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    step, baseline = block.numbers[0], block.numbers[1]
    chances, preferences = block.per_arm[0], block.per_arm[1]
    totals, counts = block.per_episode[2], block.per_episode[3]
    for i in range(len(rewards)):
        row = rows[i]
        totals[row] += rewards[i]
        counts[row] += 1
        push = step * (rewards[i] - baseline * totals[row] / counts[row])
        for arm in range(len(chances)):
            preferences[arm, row] += push * ((arm == arms[i]) - chances[arm, row])


class TsallisINF(KernelPolicy):
    """Mirror descent that is near the best possible both on random rewards and on any sequence.

    chance = 4 / (rate * (loss - x))^2, with rate = 2 / sqrt(round) and the x that makes the sum 1
    loss = the sum of (1 - reward) / chance
    Zimmert and Seldin (2021), algorithms 1 and 2, with importance weights. Where several rewards
    of an arm are on their way, each has the mean of their weights.
    """

    warm_up = False

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and plain_bandit(rules)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_tsallis_inf, per_arm=4, per_episode=4, learn=_add_losses)


@compiled
def _tsallis_inf(t: int, block: Block) -> None:
    _normalise(math.sqrt(t + 1), block)
    arms, (n_arms, n_rows) = block.per_arm, block.scores.shape
    block.has_picked[0] = True
    for row in range(n_rows):
        lot, drawn = uniform(block.streams[row]), 0
        block.streams[row] += 1
        for arm in range(n_arms):
            drawn += (arm > 0) & (lot >= 0)
            lot -= arms[_CHANCE, arm, row]
        block.arms[row] = drawn
        arms[_N_WAITING, drawn, row] += 1
        arms[_WAITING_WEIGHT, drawn, row] += 1 / arms[_CHANCE, drawn, row]


@compiled
def _normalise(root: float, block: Block) -> None:
    """Find chance = (root / (loss - x))^2, by Newton's method from the last round's x.

    It works on 1 / sqrt(sum of chances), which is concave in x and nearly straight.
    """
    chances, losses, notes = block.per_arm[_CHANCE], block.per_arm[_LOSS], block.per_episode
    (n_arms, n_rows), x, most, squares, cubes = losses.shape, notes[0], notes[1], notes[2], notes[3]
    for arm in range(n_arms):
        for row in range(n_rows):  # beyond this, one chance alone would be above 1
            most[row] = min(losses[arm, row] - root, most[row] if arm else math.inf)
    for _ in range(50):
        for row in range(n_rows):
            x[row], squares[row], cubes[row] = min(x[row], most[row]), 0.0, 0.0
        for arm in range(n_arms):
            for row in range(n_rows):
                ratio = root / (losses[arm, row] - x[row])
                chances[arm, row] = chance = ratio * ratio
                squares[row] += chance
                cubes[row] += chance * ratio
        n_open = 0
        for row in range(n_rows):
            is_open = abs(squares[row] - 1) > 1e-9
            x[row] -= is_open * root * squares[row] * (math.sqrt(squares[row]) - 1) / cubes[row]
            n_open += is_open
        if not n_open:
            break


@compiled
def _add_losses(block: Block, rows: Ints, played: Ints, rewards: Floats) -> None:
    arms = block.per_arm
    for i in range(len(rewards)):
        arm, row = played[i], rows[i]
        weight = arms[_WAITING_WEIGHT, arm, row] / arms[_N_WAITING, arm, row]
        arms[_WAITING_WEIGHT, arm, row] -= weight
        arms[_N_WAITING, arm, row] -= 1
        arms[_LOSS, arm, row] += (1 - rewards[i]) * weight
