"""A Bayesian policy for naming the best arm."""

import math
from dataclasses import dataclass

from tournament import BatchView, Block, Ints, KernelPlan, KernelPolicy, Rules, best_arms, compiled
from tournament_policies.numerics.bounds import kl
from tournament_policies.numerics.sampling import draw_for_each_arm, uniform
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards


@dataclass
class TopTwoThompson(KernelPolicy):
    """Play Thompson sampling's choice with probability `beta`, and else its closest challenger.

    leader = the highest draw from Beta(total + 1, pulls - total + 1)
    challenger = the other arm with the least evidence that it is worse than the leader
    evidence = the sum, over the two, of pulls * kl(mean, their joint mean); 0 unless it is behind
    Russo (2016), who draws again until another arm wins, which takes ever longer. The challenger
    here is that of Shang, de Heide, Kaufmann, Ménard and Valko (2020), known as T3C.
    It names the arm with the best posterior mean.
    """

    beta: float = 0.5

    def __post_init__(self) -> None:
        require("beta", self.beta, 0, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.recommends and rules.plays == 1

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_top_two, (self.beta,), per_arm=1, per_episode=4)

    def recommend(self, view: BatchView) -> Ints:
        return best_arms((view.totals + 1) / (view.pulls + 2), self.rng)


@compiled
def _top_two(t: int, block: Block) -> None:
    beta, scores, notes = block.numbers[0], block.scores, block.per_episode
    leaders, their_totals, their_pulls, challenged = notes[0], notes[1], notes[2], notes[3]
    n_arms, n_rows = scores.shape
    draw_for_each_arm(block.totals, block.pulls, block.streams, block.per_arm[0], scores)
    for row in range(n_rows):
        leader, top = 0, -1.0
        for arm in range(n_arms):
            leader, top = arm if scores[arm, row] > top else leader, max(scores[arm, row], top)
        leaders[row], challenged[row] = leader, uniform(block.streams[row]) >= beta
        their_totals[row], their_pulls[row] = block.totals[leader, row], block.pulls[leader, row]
        block.streams[row] += 1
    for arm in range(n_arms):
        for row in range(n_rows):
            total, pulls = block.totals[arm, row], block.pulls[arm, row]
            evidence = _evidence(their_totals[row], their_pulls[row], total, pulls)
            as_challenger = -math.inf if arm == leaders[row] else -evidence
            scores[arm, row] = as_challenger if challenged[row] else scores[arm, row]


@compiled
def _evidence(their_total: float, their_pulls: float, total: float, pulls: float) -> float:
    theirs, mean = their_total / their_pulls, total / pulls
    joint = (their_total + total) / (their_pulls + pulls)
    return (mean < theirs) * (their_pulls * kl(theirs, joint) + pulls * kl(mean, joint))
