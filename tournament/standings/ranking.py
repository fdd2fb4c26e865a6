"""Ranks, and the ranges that luck leaves open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.standings.scores import Scores

MIN_EPISODES = 20
"""With fewer, a sample says too little about its own tail for any two entrants to be apart."""

_RISK = 0.05
_STEP = 256  # entrants at a time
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


class Ranges(NamedTuple):
    best: Ints
    worst: Ints
    apart: Bools
    """Whether each entrant is surely ahead of each other."""


def rank_ranges(scores: Scores, sign: int, looks: int = 1) -> Ranges:
    """The best and the worst rank of each entrant, with 95% for all of them and all looks.

    An entrant's range leaves out one place for each entrant that is apart from it, unless that
    would give first place to a lead which a handful of episodes carries.
    """
    count = len(scores.means)
    best, worst = np.ones(count, np.int64), np.full(count, count)
    apart = np.zeros((count, count), np.bool_)
    if count < 2 or scores.episodes < MIN_EPISODES:
        return Ranges(best, worst, apart)
    for first in range(0, count, _STEP):
        some = slice(first, first + _STEP)
        apart[some] = _surely_ahead(scores, sign, some, looks)
    best, worst = best + apart.sum(axis=0), worst - apart.sum(axis=1)
    if worst[leader := int(worst.argmin())] == 1:
        rivals = np.flatnonzero(apart[leader])
        thin = rivals[scores.thin_leads(leader, rivals.tolist())]
        worst[leader] += len(thin)
        best[thin] -= 1
    return Ranges(best, worst, apart)


def threshold(entrants: int, looks: int) -> float:
    """How many times its norm a lead must be, for two of so many entrants to be apart."""
    return float(-ndtri(_RISK / looks / (entrants * (entrants - 1)) / _TAIL_FACTOR))


def _surely_ahead(scores: Scores, sign: int, some: slice, looks: int) -> Bools:
    """Whether each of `some` entrants is ahead of each entrant, by both of two tests.

    The sum of their per-episode differences, over its norm, must pass a threshold that shares the
    risk among all pairs. That is exact for symmetric differences. For skewed ones, the pair's own
    interval must also leave out zero.
    """
    count = len(scores.means)
    lead = sign * (scores.means[some, None] - scores.means) - scores.slack
    ahead: Bools = lead > threshold(count, looks) * scores.gap_norms(range(count), some)
    if ahead.any():
        t = float(stdtrit(scores.episodes - 1, 1 - _RISK / looks / 2))
        below, above = scores.gap_margins(range(count), some, t)
        ahead &= lead > (below if sign > 0 else above)
    return ahead
