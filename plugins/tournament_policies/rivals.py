"""What `scout` and `surplus` share: the arm to back in danger, and the arms worth a look."""

import numpy as np

from tournament import Bools, Floats, Ints, best_arms
from tournament_policies.bounds import kl


def steadiest(pulls: Ints, totals: Floats, rng: np.random.Generator) -> Ints:
    """The arm with the highest (wins - losses + 3/4) / (pulls + 1)^(2/3).

    The power lies between a mean's, which gives up on an arm too soon, and a z-score's, which
    keeps going back to hopeless ones. The 3/4 favours an untried arm over one that breaks even.
    """
    return best_arms((2 * totals - pulls + 0.75) / np.cbrt((pulls + 1.0) ** 2), rng)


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
    evidence = n * kl(mean, mean[rows, leaders][:, None]) + np.log(n)
    worthwhile = evidence < np.minimum(np.log(coins * n[rows, leaders]), limit)[:, None]
    worthwhile[rows, leaders] = True
    return leaders, evidence, worthwhile
