"""Policies for arms that change abruptly."""

import math
from dataclasses import dataclass

from tournament import Block, Floats, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.bounds import kl_bound, kl_bound_exceeds
from tournament_policies.numerics.change_points import has_changed, new_hulls
from tournament_policies.numerics.elementary import log
from tournament_policies.numerics.sampling import uniform
from tournament_policies.parameters import require
from tournament_policies.suitability import plain_bandit, unit_rewards

_MOST_ARMS = 100  # each takes a kilobyte in every episode
# Per arm: since its restart, and the tangent to its bound, as a function of the level.
_TOTAL, _PULLS, _RESTART, _HEIGHT, _SLOPE = range(5)
_SHORTFALL = 2  # `cusum-restart` has it in place of the last three
_UNSOLVED, _SAFETY = 2.0, 1e-7


@dataclass
class GLRKLUCB(KernelPolicy):
    """kl-UCB that starts again when a likelihood ratio test finds that an arm has changed.

    index = the largest q with pulls * kl(mean, q) <= ln(t), all counted since the arm's restart
    restart if, for a split of its rewards, the log likelihood ratio > ln(3 pulls^1.5 / delta)
    A uniform arm is played with probability `explore`, by default sqrt(ln(horizon) / horizon) / 10.
    By default, delta = 1 / sqrt(horizon). Unless `local`, a restart is of all the arms.
    Besson, Kaufmann, Maillard and Seznec (2022), who explore on a schedule, and in their
    experiments test only some rounds and splits. Here t counts the rewards that have arrived.
    """

    delta: float | None = None
    explore: float | None = None
    local: bool = True

    def __post_init__(self) -> None:
        if self.delta is not None:
            require("delta", self.delta, 1e-100, 1)
        if self.explore is not None:
            require("explore", self.explore, 0, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and plain_bandit(rules) and rules.n_arms <= _MOST_ARMS

    def start(self) -> None:
        horizon = self.rules.horizon
        tuned = 0.1 * math.sqrt(math.log(horizon) / horizon)
        delta = self.delta or 1 / math.sqrt(horizon)
        self.numbers = tuned if self.explore is None else self.explore, delta, self.local
        self.hulls = new_hulls(self.n_episodes, self.rules.n_arms)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_glr_klucb, self.numbers, 5, 1, (self.hulls,), learn=_test_for_change)


@compiled
def _glr_klucb(t: int, block: Block) -> None:
    """A bound is concave in the level, so its last tangent stays above it until the arm is played.
    The highest tangent gives way to its bound until it is clear which arm is first."""
    explore, arms, scores = block.numbers[0], block.per_arm, block.scores
    (n_arms, n_rows), n_seen = scores.shape, block.per_episode[0]
    for arm in range(n_arms):
        for row in range(n_rows):
            level = log(n_seen[row] - arms[_RESTART, arm, row])
            tangent = arms[_HEIGHT, arm, row] + arms[_SLOPE, arm, row] * level
            scores[arm, row] = tangent if arms[_PULLS, arm, row] else math.inf
    for row in range(n_rows):
        exploring = uniform(block.streams[row]) < explore
        block.streams[row] += 1
        for arm in range(n_arms if exploring else 0):
            scores[arm, row] = math.inf  # a tie of all arms is a uniform choice
        for _ in range(n_arms + 1):
            first, top, rival = 0, -1.0, 0.0
            for arm in range(n_arms):
                score = scores[arm, row]
                first = arm if score > top else first
                rival, top = max(rival, min(score, top)), max(score, top)
            if top == math.inf:
                break
            total, pulls = arms[_TOTAL, first, row], arms[_PULLS, first, row]
            level = max(log(n_seen[row] - arms[_RESTART, first, row]), 1e-6)
            if rival < 1 and kl_bound_exceeds(total, pulls, level, rival):
                break
            bound, slope = kl_bound(total, pulls, level)
            if bound == top:
                break
            scores[first, row], arms[_SLOPE, first, row] = bound, slope
            arms[_HEIGHT, first, row] = bound - slope * level + _SAFETY


@compiled
def _test_for_change(block: Block, rows: Ints, played: Ints, rewards: Floats) -> None:
    delta, local, arms = block.numbers[1], block.numbers[2], block.per_arm
    n_seen, log_odds = block.per_episode[0], math.log(3 / delta)
    for i in range(len(rewards)):
        row, arm = rows[i], played[i]
        total, pulls = arms[_TOTAL, arm, row] + rewards[i], arms[_PULLS, arm, row] + 1
        arms[_TOTAL, arm, row], arms[_PULLS, arm, row] = total, pulls
        arms[_HEIGHT, arm, row], arms[_SLOPE, arm, row] = _UNSOLVED, 0.0
        n_seen[row] += 1
        hull = block.tables[0][block.episodes[row], arm]
        if has_changed(hull, total, pulls, 1.5 * log(pulls) + log_odds):
            for each in range(len(block.scores)):
                if each == arm or not local:
                    arms[_TOTAL, each, row] = arms[_PULLS, each, row] = 0.0
                    arms[_RESTART, each, row] = n_seen[row]


@dataclass
class CusumRestart(KernelPolicy):
    """Mild optimism that starts again, on all arms, when one keeps falling short of its mean.

    index = the mean of the Beta posterior + alpha * its standard deviation, since the restart
    shortfall = max(0, shortfall + mean - reward - slack), once the arm has ten rewards
    restart if shortfall > threshold, by default ln(horizon) / 2
    Page's (1954) test, as Liu, Lee and Shroff (2018) use it. The rest is ours: they watch for rises
    too, restart one arm, and play UCB1. The defaults were chosen on `switching`.
    """

    alpha: float = 1.5
    slack: float = 0.1
    threshold: float | None = None

    warm_up = False

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)
        require("slack", self.slack, 0, 1)
        if self.threshold is not None:
            require("threshold", self.threshold, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and plain_bandit(rules)

    def kernel_plan(self) -> KernelPlan:
        numbers = self.alpha, self.slack, self.threshold or math.log(self.rules.horizon) / 2
        return KernelPlan(_cusum_restart, numbers, per_arm=3, learn=_add_shortfalls)


@compiled
def _cusum_restart(t: int, block: Block) -> None:
    alpha, arms, (n_arms, n_rows) = block.numbers[0], block.per_arm, block.scores.shape
    for arm in range(n_arms):
        for row in range(n_rows):
            pulls = arms[_PULLS, arm, row]
            mean = (arms[_TOTAL, arm, row] + 1) / (pulls + 2)
            block.scores[arm, row] = mean + alpha * math.sqrt(mean * (1 - mean) / (pulls + 3))


@compiled
def _add_shortfalls(block: Block, rows: Ints, played: Ints, rewards: Floats) -> None:
    slack, threshold, arms = block.numbers[1], block.numbers[2], block.per_arm
    for i in range(len(rewards)):
        row, arm = rows[i], played[i]
        total, pulls, shortfall = arms[_TOTAL, arm, row], arms[_PULLS, arm, row], 0.0
        if pulls >= 10:
            shortfall = max(0.0, arms[_SHORTFALL, arm, row] + total / pulls - rewards[i] - slack)
        arms[_TOTAL, arm, row], arms[_PULLS, arm, row] = total + rewards[i], pulls + 1
        arms[_SHORTFALL, arm, row] = shortfall
        for each in range(len(block.scores) if shortfall > threshold else 0):
            arms[_TOTAL, each, row] = arms[_PULLS, each, row] = arms[_SHORTFALL, each, row] = 0.0
