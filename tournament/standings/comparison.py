"""Head to head: the paired difference between two entrants."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from tournament.contracts.arrays import Floats, Ints
from tournament.standings.boards import Board, Row
from tournament.standings.scores import Z_95

VERDICTS = ("too close to call", "the same in every episode", "{} is better")
OPEN, SAME, DECIDED = range(3)
NO_CONTEST = "no contest: {}"

_Z_POWER = 0.8416  # to settle it four times in five
# Four episodes that all favour one side reach exactly 2, and do so by chance one time in eight.
_SIGN_FLOOR = 2.01


@dataclass(frozen=True)
class Comparison:
    board: Board
    difference: float
    """The first entrant's score less the second's; NaN if either has none."""
    low: float
    high: float
    """The ends of its 95% interval."""
    verdict: str
    episodes_needed: int | None = None


@dataclass(frozen=True)
class Pairs:
    """Every two of some finishers: (first, second)."""

    differences: Floats
    low: Floats
    high: Floats
    verdicts: Ints
    """Places in VERDICTS."""


def compare_all(board: Board, rows: list[Row]) -> Pairs:
    scores, indexes = board.scores, [row.index for row in rows]
    n, means = scores.episodes, scores.means[indexes]
    differences = means[:, None] - means
    below = above = np.full_like(differences, np.inf)
    if n > _SIGN_FLOOR**2 and rows:
        floor = _SIGN_FLOOR * math.sqrt((n - 1) / (n - _SIGN_FLOOR**2))
        t = max(float(stdtrit(n - 1, 0.975)), floor)
        below, above = scores.gap_margins(indexes, slice(None), t)
    low, high = differences - below, differences + above
    decided, same = (low > scores.slack) | (high < -scores.slack), below <= scores.slack
    return Pairs(differences, low, high, np.select([decided, same], [DECIDED, SAME], OPEN))


def absence(row: Row) -> str:
    return f"{row.name} was skipped" if row.skipped else f"{row.name} ({row.status}) failed"


def compare(board: Board, first: Row, second: Row) -> Comparison:
    if absent := [absence(row) for row in (first, second) if row.failure]:
        return Comparison(board, np.nan, np.nan, np.nan, NO_CONTEST.format(" and ".join(absent)))
    pairs = compare_all(board, [first, second])
    difference, low, high = (float(x[0, 1]) for x in (pairs.differences, pairs.low, pairs.high))
    verdict, needed = pairs.verdicts[0, 1], None
    if verdict == OPEN and abs(difference) > board.scores.slack and math.isfinite(low):
        margin = difference - (low if difference > 0 else high)
        growth = (margin / difference * (Z_95 + _Z_POWER) / Z_95) ** 2
        needed = int(float(f"{growth * board.scores.most_episodes:.2g}"))
    ahead = first if difference * board.metric.sign > 0 else second
    return Comparison(board, difference, low, high, VERDICTS[verdict].format(ahead.name), needed)
