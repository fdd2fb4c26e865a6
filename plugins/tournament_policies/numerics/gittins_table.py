"""The finite-horizon Gittins index of a Beta posterior, from a table.

The index is the sure reward per round at which one would as soon retire as try the arm, with the
option to retire later. Backward induction finds it for a grid of sure rewards. The table holds its
distance above the mean, in standard deviations, which is smooth enough to interpolate.
"""

import math
from functools import cache

import numpy as np

from tournament import Block, Floats, Ints, compiled
from tournament_policies.numerics.elementary import log
from tournament_policies.numerics.kept_terms import keeper_of

_HEAVIEST = 64  # a + b of the last Beta(a, b) in the table
_DEPTH = 512  # a + b at which the induction stops learning
_SURE_REWARDS = np.sin(np.linspace(0, math.pi / 2, 256)) ** 2
_MOST_DOUBLINGS = 24
_GRID = 1.1  # the rounds left are rounded to a power of this, so that an index lasts a while


@compiled
def score_by_gittins(left: float, block: Block) -> None:
    """The indexes under a uniform prior. The block is laid out for `kept_terms`."""
    _keep_indexes(block, _GRID ** math.floor(math.log(left) / math.log(_GRID) + 0.5))
    for arm in range(len(block.scores)):
        for row in range(len(block.episodes)):
            block.scores[arm, row] = block.per_arm[0, arm, row]


@compiled
def gittins_index(total: float, pulls: float, left: float, table: Floats) -> tuple[float, float]:
    """And the posterior mean. `left` counts this round too.

    A posterior that is too heavy for the table is looked up as a lighter one with the same skew
    and as many rounds left per pull, since little else decides the distance.
    """
    a, b, share = total + 1, pulls - total + 1, 1 / (pulls + 2)
    mean, weight = a * share, min(pulls + 2, float(_HEAVIEST))
    when = min(max(log(left * weight * share) * (1 / math.log(2)), 0.0), len(table) - 1.001)
    lean = (a - b) / math.sqrt((a - b) ** 2 + 4 * a * b * (a + b) / weight)
    where = (1 + lean) / 2 * weight
    where = min(where, weight - 1) if where > 1 else 1.0  # within the table, even for NaN
    time, size, wins = np.uint32(when), np.uint32(weight + 0.5), np.uint32(where)
    later, more = when - time, where - wins
    next_time, next_wins = np.uint32(when + 1), np.uint32(where + 1)
    early = (1 - more) * table[time, size, wins] + more * table[time, size, next_wins]
    late = (1 - more) * table[next_time, size, wins] + more * table[next_time, size, next_wins]
    distance: float = (1 - later) * early + later * late
    return mean + distance * math.sqrt(mean * (1 - mean) / (a + b + 1)), mean


_keep_indexes = keeper_of(gittins_index)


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
    _induce(end, _SURE_REWARDS, gains, np.zeros(_DEPTH + 1, np.int64), indexes)
    return indexes


@compiled
def _induce(end: int, sure: Floats, gains: Floats, counts: Ints, indexes: Floats) -> None:
    """gains[a, i] is what one more pull is worth over retiring on sure[i].

    The first counts[a] of them are positive, and the others count for nothing further up.
    """
    deepest = end - 1 if end <= _DEPTH else _DEPTH
    for weight in range(deepest, 1, -1):
        rounds = end - weight if weight == deepest else 1
        for a in range(1, weight):
            mean, n_positive = a / weight, 0
            reach = max(counts[a], counts[a + 1])
            while sure[reach] < mean:
                reach += 1
            for i in range(reach + 1):
                won, lost = gains[a + 1, i], gains[a, i]
                ahead = mean * (won if won > 0 else 0.0) + (1 - mean) * (lost if lost > 0 else 0.0)
                gains[a, i] = gain = rounds * (mean - sure[i]) + ahead
                n_positive += gain > 0
            counts[a] = n_positive
            if weight <= _HEAVIEST:
                i = n_positive - 1
                share = gains[a, i] / (gains[a, i] - gains[a, i + 1])
                indexes[weight, a] = sure[i] + share * (sure[i + 1] - sure[i])
