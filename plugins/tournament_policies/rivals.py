"""What `scout` and `surplus` share: the arm to back in danger, and the arms worth a look."""

import numpy as np

from tournament import Bools, Floats, Ints, Rules, best_arms, formula
from tournament_policies import bounds


@formula
def kl(p: float, q: float) -> float:
    return bounds.kl(p, q)


def safest(
    pulls: Ints, totals: Floats, budget: Floats, rules: Rules, rng: np.random.Generator
) -> Ints:
    """The arm to back while ruin is a danger: the one with the highest

        (wins - losses + 1) / n + optimism / sqrt(n),   n = pulls + 2 sqrt(budget)
        optimism = 1.5 crowd + spare * (2.5 + 3 crowd)

    The imagined pulls in n keep a short run of luck from counting for much. `crowd` is a typical
    arm's payoff so far, and so the price of a look. Among hopeless arms the optimism is negative,
    which holds on to a proven arm through a bad run. `spare` rises from 0 to 1 with the starting
    budget, and is 1/2 at three coins per arm. The constants are fitted to random scenarios.
    """
    net, weight = 2 * totals - pulls, 1 / (pulls + 2.0)
    crowd = (net * weight).sum(axis=1) / ((pulls * weight).sum(axis=1) + 1.5)
    spare = 1 - 1 / (1 + (rules.budget / (3 * rules.n_arms)) ** 2)
    optimism = 1.5 * crowd + spare * (2.5 + 3 * crowd)
    n = pulls + 2 * np.sqrt(np.maximum(budget, 1))[:, None]
    return best_arms((net + 1) / n + optimism[:, None] / np.sqrt(n), rng)


def weigh_rivals(
    pulls: Ints, totals: Floats, coins: int, limit: Floats, rng: np.random.Generator
) -> tuple[Ints, Floats, Bools]:
    """The leader, the evidence against each arm, and the arms worth a coin, the leader included.

    evidence = pulls * kl(mean, leader's mean) + ln(pulls), as in IMED
    A rival is worth a coin while evidence < min(ln(coins * leader's pulls), limit).
    """
    # Each arm starts with one imagined pull at the average of the arms tried so far.
    prior = ((totals / np.maximum(pulls, 1)).sum(axis=1) + 1) / ((pulls > 0).sum(axis=1) + 2)
    n = pulls + 1
    mean = (totals + prior[:, None]) / n
    leaders, rows = best_arms(mean, rng), np.arange(len(n))
    evidence = n * kl(mean, mean[rows, leaders]) + np.log(n)
    worthwhile = evidence < np.minimum(np.log(coins * n[rows, leaders]), limit)[:, None]
    worthwhile[rows, leaders] = True
    return leaders, evidence, worthwhile
