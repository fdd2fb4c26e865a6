"""The finite-horizon Gittins index of a Beta posterior, from a table.

The index is the sure reward per round at which one would as soon retire as try the arm, with the
option to retire later. Backward induction finds it for a grid of sure rewards. The table holds its
distance above the mean, in standard deviations, which is smooth enough to interpolate.
"""

import math
from functools import cache

import numpy as np

from tournament import BatchView, Floats, Ints, compiled

_HEAVIEST = 64  # a + b of the last Beta(a, b) in the table
_DEPTH = 512  # a + b at which the induction stops learning
_SURE_REWARDS = np.sin(np.linspace(0, math.pi / 2, 256)) ** 2
_MOST_DOUBLINGS = 24
_STALE = 0.9  # an index is kept until the rounds left have fallen to this share


class GittinsIndexes:
    """The indexes of a block's arms under a uniform prior, each kept until it is out of date."""

    def __init__(self, n_episodes: int, n_arms: int, horizon: float) -> None:
        self._table = gittins_table(horizon)
        self._kept, self._kept_at = np.empty((2, n_arms, n_episodes))
        self._left = math.inf

    def of(self, view: BatchView, left: float) -> Floats:
        if left <= _STALE * self._left:
            self._left = float(left)
            self._kept_at.fill(-1)
        indexes = np.empty(view.pulls.T.shape)
        memory = self._kept, self._kept_at
        seen = view.episodes, view.totals.T, view.pulls.T
        _look_up(*seen, *memory, self._left, self._table, indexes)
        return indexes.T


@compiled
def _look_up(
    episodes: Ints,
    totals: Floats,
    pulls: Ints,
    kept: Floats,
    kept_at: Floats,
    left: float,
    table: Floats,
    indexes: Floats,
) -> None:
    for arm in range(len(indexes)):
        for row in range(len(episodes)):
            episode, n = np.uint64(episodes[row]), pulls[arm, row]
            if kept_at[arm, episode] != n:
                a, b = totals[arm, row] + 1, n - totals[arm, row] + 1
                kept[arm, episode], kept_at[arm, episode] = gittins_index(a, b, left, table), n
            indexes[arm, row] = kept[arm, episode]


@compiled
def gittins_index(a: float, b: float, left: float, table: Floats) -> float:
    """Of Beta(a, b), for a whole number a + b, with `left` rounds to go, this one included.

    A posterior that is too heavy for the table is looked up as a lighter one with the same skew
    and as many rounds left per pull, since little else decides the distance.
    """
    mean = a / (a + b)
    weight = min(a + b, float(_HEAVIEST))
    when = min(max(math.log2(left * weight / (a + b)), 0.0), len(table) - 1.001)
    lean = (a - b) / math.sqrt((a - b) ** 2 + 4 * a * b * (a + b) / weight)
    where = (1 + lean) / 2 * weight
    where = min(where, weight - 1) if where > 1 else 1.0  # within the table, even for NaN
    time, size, wins = np.uint32(when), np.uint32(weight + 0.5), np.uint32(where)
    later, more = when - time, where - wins
    next_time, next_wins = np.uint32(when + 1), np.uint32(where + 1)
    early = (1 - more) * table[time, size, wins] + more * table[time, size, next_wins]
    late = (1 - more) * table[next_time, size, wins] + more * table[next_time, size, next_wins]
    distance: float = (1 - later) * early + later * late
    return mean + distance * math.sqrt(mean * (1 - mean) / (a + b + 1))


def gittins_table(horizon: float) -> Floats:
    """Entry [j, a + b, a] is for Beta(a, b) with 2^j rounds left."""
    return _table(min(int(max(horizon, 1)).bit_length(), _MOST_DOUBLINGS))


@cache
def _table(doublings: int) -> Floats:
    ends = [*range(3, 2 * _HEAVIEST)]
    while ends[-1] < 2**doublings + _HEAVIEST:
        ends.append(round(ends[-1] * math.sqrt(2)))
    indexes = np.array([_indexes(end) for end in ends])
    table = np.zeros((doublings + 1, _HEAVIEST + 1, _HEAVIEST + 1))
    for weight in range(2, _HEAVIEST + 1):
        first = ends.index(weight + 1)
        times = np.log2(np.array(ends[first:]) - weight)
        for a in range(1, weight):
            deviation = math.sqrt(a * (weight - a) / (weight + 1)) / weight
            distances = (indexes[first:, weight, a] - a / weight) / deviation
            table[1:, weight, a] = np.interp(range(1, doublings + 1), times, distances)
    return table


@cache
def _indexes(end: int) -> Floats:
    """Entry [a + b, a] is the index of Beta(a, b) with end - a - b rounds left."""
    indexes, gains = np.zeros((_HEAVIEST + 1, _HEAVIEST + 1)), np.zeros((_DEPTH + 1, 256))
    _induce(end, _SURE_REWARDS, gains, indexes)
    return indexes


@compiled
def _induce(end: int, sure: Floats, gains: Floats, indexes: Floats) -> None:
    """gains[a, i] is what one more pull is worth over retiring on sure[i]."""
    deepest = end - 1 if end <= _DEPTH else _DEPTH
    for weight in range(deepest, 1, -1):
        rounds = end - weight if weight == deepest else 1
        for a in range(1, weight):
            mean, n_positive = a / weight, 0
            for i in range(len(sure)):
                won, lost = gains[a + 1, i], gains[a, i]
                ahead = mean * (won if won > 0 else 0.0) + (1 - mean) * (lost if lost > 0 else 0.0)
                gains[a, i] = gain = rounds * (mean - sure[i]) + ahead
                n_positive += gain > 0
            if weight <= _HEAVIEST:
                i = n_positive - 1
                share = gains[a, i] / (gains[a, i] - gains[a, i + 1])
                indexes[weight, a] = sure[i] + share * (sure[i + 1] - sure[i])
