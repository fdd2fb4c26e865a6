"""Pick the best-scoring arms in many episodes at once."""

import math

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.kernels import compiled

_NAN = "a score is NaN: look for 0 / 0, or the root or log of a negative number"


def best_arms(scores: Floats, rng: np.random.Generator) -> Ints:
    """The arm with the highest score in each row, with ties broken uniformly at random."""
    by_arm, n_rows = _by_arm(scores), len(scores)
    arms, ties, top = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64), np.empty(n_rows)
    n_tied = _find_top(by_arm, top, arms, ties)
    if n_tied < 0:
        raise ValueError(_NAN)
    if n_tied:
        _break_ties(by_arm, top, arms, ties, rng.random(n_tied))
    return arms


def top_arms(scores: Floats, count: int, rng: np.random.Generator, floor: float = math.nan) -> Ints:
    """Bets of one coin each on the `count` highest scores of each row, with random tie-breaks.

    Scores of at most `floor` are left out, even if fewer than `count` remain.
    """
    by_arm = _by_arm(scores)
    bets, sizes = np.empty(by_arm.shape, np.int64), np.zeros(len(scores), np.int64)
    if _admit(by_arm, float(floor), bets, sizes):
        raise ValueError(_NAN)
    (crowded,) = (sizes > count).nonzero()
    if len(crowded):
        ordered = by_arm.T.take(crowded, axis=0)
        ordered.sort()
        lots, tied = rng.random((len(crowded), count)), np.empty(len(by_arm), np.int64)
        _thin_out(by_arm, crowded, ordered, lots, tied, bets)
    return bets.T


def _by_arm(scores: Floats) -> Floats:
    """One row per arm, so that the processor compares several episodes at a time."""
    by_arm = np.ascontiguousarray(scores.T, np.float64)
    if by_arm.ndim != 2 or not len(by_arm):
        raise ValueError(f"scores must have the shape (episodes, arms), not {scores.shape}")
    by_arm.setflags(write=False)  # one type of argument, and so one compilation
    return by_arm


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
    """Without branches, which the processor could not predict."""
    n_tied = 0
    for row in range(len(arms)):  # list the tied episodes in place, each with its count
        count = ties[row]
        ties[n_tied] = (row << 32) + count
        n_tied += count > 1
    for place in range(n_tied):
        row, count = ties[place] >> 32, ties[place] & 0xFFFFFFFF
        skip, best, seen, chosen = int(lots[place] * count), top[row], 0, 0
        for arm in range(len(by_arm)):
            seen += by_arm[arm, row] == best
            chosen += seen <= skip
        arms[row] = chosen


@compiled
def _admit(by_arm: Floats, floor: float, bets: Ints, sizes: Ints) -> int:
    """Bet on every arm above the floor, and count them. Returns the number of NaNs."""
    n_nan = 0
    for arm in range(len(by_arm)):
        for row in range(len(sizes)):
            score = by_arm[arm, row]
            bets[arm, row] = admitted = not score <= floor
            sizes[row] += admitted
            n_nan += score != score
    return n_nan


@compiled
def _thin_out(
    by_arm: Floats, crowded: Ints, ordered: Floats, lots: Floats, tied: Ints, bets: Ints
) -> None:
    """Keep as many bets in each crowded episode as it has lots."""
    n_arms, count = len(by_arm), lots.shape[1]
    for place in range(len(crowded)):
        row, last = crowded[place], ordered[place, n_arms - count]
        n_tied, room = 0, count
        for arm in range(n_arms):
            score = by_arm[arm, row]
            bets[arm, row], tied[n_tied] = score > last, arm
            room -= score > last
            n_tied += score == last
        for turn in range(room):
            drawn = int(lots[place, turn] * (n_tied - turn))
            bets[tied[drawn], row], tied[drawn] = 1, tied[n_tied - turn - 1]
