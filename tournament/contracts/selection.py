"""Pick the best-scoring arm in many episodes at once."""

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.kernels import compiled


def best_arms(scores: Floats, rng: np.random.Generator) -> Ints:
    """The arm with the highest score in each row, with ties broken uniformly at random."""
    # One row per arm, so that the processor compares several episodes at a time.
    by_arm = np.ascontiguousarray(scores.T, np.float64).view()
    if by_arm.ndim != 2 or not len(by_arm):
        raise ValueError(f"scores must have the shape (episodes, arms), not {scores.shape}")
    by_arm.setflags(write=False)  # one type of argument, and so one compilation
    n_rows = len(scores)
    arms, ties, top = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64), np.empty(n_rows)
    n_tied = _find_top(by_arm, top, arms, ties)
    if n_tied < 0:
        raise ValueError("a score is NaN: look for 0 / 0, or the root or log of a negative number")
    if n_tied:
        _break_ties(by_arm, top, arms, ties, rng.random(n_tied))
    return arms


@compiled
def _find_top(by_arm: Floats, top: Floats, arms: Ints, ties: Ints) -> int:
    """Each episode's top score, the first arm that has it, and how many do.

    Returns the number of episodes with a tie, or -1 if a score is NaN.
    """
    n_arms, n_rows = by_arm.shape
    for row in range(n_rows):
        top[row], arms[row], ties[row] = -np.inf, 0, 0
    n_nan = n_tied = 0
    for arm in range(n_arms):
        for row in range(n_rows):
            score, best, first, count = by_arm[arm, row], top[row], arms[row], ties[row]
            ahead = score > best
            top[row] = score if ahead else best
            arms[row] = first + ahead * (arm - first)
            ties[row] = 1 if ahead else count + (score == best)
            n_nan += score != score
    for row in range(n_rows):
        n_tied += ties[row] > 1
    return -1 if n_nan else n_tied


@compiled
def _break_ties(by_arm: Floats, top: Floats, arms: Ints, ties: Ints, lots: Floats) -> None:
    used = 0
    for row in range(len(arms)):
        if ties[row] > 1:
            arm, skip, best = arms[row], int(lots[used] * ties[row]), top[row]
            used += 1
            while skip:
                arm += 1
                skip -= by_arm[arm, row] == best
            arms[row] = arm
