"""Pick the best-scoring arms in many episodes at once."""

import math
import sys
from itertools import count as counter

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.kernels import compiled
from tournament.contracts.splitmix import as_uniform, random_word

_NAN = "a score is NaN: look for 0 / 0, or the root or log of a negative number"
_CALLS, _CALLS_WORTH_NUMBA = counter(), 10_000
_TIE = 1 << 32
"""A row's leader is its first arm with the top score, plus this for each later arm that has it."""


def best_arms(scores: Floats, rng: np.random.Generator) -> Ints:
    """The arm with the highest score in each row, with ties broken uniformly at random."""
    by_arm, n_rows = _by_arm(scores), len(scores)
    if "numba" not in sys.modules and by_arm.size <= 2**15 and next(_CALLS) < _CALLS_WORTH_NUMBA:
        return best_arms_by_numpy(by_arm, rng)
    arms, notes = np.empty(n_rows, np.int64), np.empty((2, n_rows))
    n_tied = _find_top(by_arm, arms, notes)
    if n_tied < 0:
        raise ValueError(_NAN)
    if n_tied:
        _break_ties(by_arm, arms, notes, rng.random(n_tied))
    return arms


def best_arms_by_numpy(by_arm: Floats, rng: np.random.Generator) -> Ints:
    """The same arms. An entrant's process would take longer to load numba than to play a block."""
    is_top = by_arm == by_arm.max(axis=0)
    counts = is_top.sum(axis=0)
    arms: Ints = is_top.argmax(axis=0)
    if not counts.all():
        raise ValueError(_NAN)
    if len(tied := (counts > 1).nonzero()[0]):
        skips = (rng.random(len(tied)) * counts[tied]).astype(np.int64)
        arms[tied] = (is_top[:, tied].cumsum(axis=0) <= skips).sum(axis=0)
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
    by_arm.setflags(False)  # type: ignore[call-arg]  # one type of argument, so one compilation
    return by_arm


@compiled
def any_outside(arms: Ints, n_arms: int) -> bool:
    outside = False
    for i in range(len(arms)):
        outside |= (arms[i] < 0) | (arms[i] >= n_arms)
    return outside


@compiled
def pick_best(by_arm: Floats, streams: Ints, arms: Ints, notes: Floats) -> bool:
    """`best_arms` for kernels, with a random stream for each episode. False if a score is NaN.

    `notes` is scratch space: (3, episodes).
    """
    n_tied = _find_top(by_arm, arms, notes)
    for place in range(n_tied):
        row = np.uint32(notes[1, place])
        notes[2, place] = as_uniform(random_word(streams[row]))
        streams[row] += 1
    _break_ties(by_arm, arms, notes, notes[2, : max(n_tied, 0)])
    return n_tied >= 0


@compiled
def _find_top(by_arm: Floats, leaders: Ints, notes: Floats) -> int:
    """Note the top scores and the episodes with a tie. Returns how many, or -1 for a NaN."""
    (n_arms, n_rows), tops, tied = by_arm.shape, notes[0], notes[1]
    for row in range(n_rows):
        tops[row], leaders[row] = -np.inf, -_TIE
    n_nan = n_tied = 0
    for arm in range(0, n_arms, 2):  # two at a time, which halves the trips to memory
        has_next = arm + 1 < n_arms
        firsts, seconds = by_arm[arm], by_arm[arm + has_next]
        for row in range(n_rows):
            first, second = firsts[row], seconds[row]
            top, leader = _lead(tops[row], leaders[row], first, arm)
            with_next = _lead(top, leader, second, arm + 1)
            tops[row], leaders[row] = with_next[0], with_next[1] if has_next else leader
            n_nan += (first != first) | (second != second)
    for row in range(n_rows):
        tied[np.uint64(n_tied)] = row
        n_tied += leaders[row] >= _TIE
    return -1 if n_nan else n_tied


@compiled
def _lead(top: float, leader: int, score: float, arm: int) -> tuple[float, int]:
    behind = leader + (0 if score < top else _TIE)
    return score if score > top else top, arm if score > top else behind


@compiled
def _break_ties(by_arm: Floats, leaders: Ints, notes: Floats, lots: Floats) -> None:
    """Without branches, which the processor could not predict."""
    top, tied = notes[0], notes[1]
    for place in range(len(lots)):
        row = np.uint32(tied[place])
        skip, best, seen, chosen = int(lots[place] * (leaders[row] // _TIE + 1)), top[row], 0, 0
        for arm in range(len(by_arm)):
            seen += by_arm[arm, row] == best
            chosen += seen <= skip
        leaders[row] = chosen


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
