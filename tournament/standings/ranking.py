"""Ranks, and the ranges that luck leaves open."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from tournament.contracts.arrays import Floats, Ints
from tournament.standings.scores import Scores

# A sum with random signs, divided by its norm, has at most this many times the normal tail, for
# any number of terms (Bentkus and Dzindzalieta, 2015).
_TAIL_FACTOR = 3.18


def ranks(keys: Sequence[Floats]) -> Ints:
    """1 for the highest, by each key in turn. Exact ties share the better rank."""
    rows = [tuple(float(f"{-value:.12g}") for value in row) for row in zip(*keys, strict=True)]
    first: dict[tuple[float, ...], int] = {}
    for place, row in enumerate(sorted(rows), 1):
        first.setdefault(row, place)
    return np.array([first[row] for row in rows], np.int64)


def rank_ranges(scores: Scores, sign: int, risk: float = 0.05) -> tuple[Ints, Ints]:
    """The best and the worst rank of each entrant, for all of them at once with 1 - risk.

    Two entrants are apart when the sum of their per-episode differences, over its norm, passes a
    threshold that shares the risk among all pairs. An entrant's range leaves out one place for
    each entrant that is apart from it.
    """
    count = len(scores.means)
    above, below = np.zeros(count, np.int64), np.zeros(count, np.int64)
    if count > 1:
        threshold = -ndtri(risk / (count * (count - 1)) / _TAIL_FACTOR)
        for some, gaps in scores.gaps(range(count)):
            lead = sign * (scores.means[some, None] - scores.means)
            margin = threshold * gaps.norms + scores.slack
            above[some], below[some] = (lead < -margin).sum(axis=1), (lead > margin).sum(axis=1)
    return 1 + above, count - below
