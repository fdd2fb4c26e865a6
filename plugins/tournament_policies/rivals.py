"""The test that `scout` and `surplus` share: which arms are still worth a look?"""

import numpy as np

from tournament import Bools, Floats, Ints, best_arms
from tournament_policies.bounds import kl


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
