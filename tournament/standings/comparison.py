"""Head to head: the paired difference between two entrants."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from tournament.contracts.arrays import Floats
from tournament.standings.boards import Board, Row
from tournament.standings.scores import Z_95, Scores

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

    @property
    def half_width(self) -> float:
        return max(self.difference - self.low, self.high - self.difference)


def half_widths(scores: Scores, rows: list[int]) -> Floats:
    """Of the 95% interval on the difference, for every two of these rows."""
    n = scores.episodes
    if n <= _SIGN_FLOOR**2 or not rows:
        return np.full((len(rows), len(rows)), np.inf)
    factor = max(
        float(stdtrit(n - 1, 0.975)), _SIGN_FLOOR * math.sqrt((n - 1) / (n - _SIGN_FLOOR**2))
    )
    return factor * np.vstack([gaps.errors for _, gaps in scores.gaps(rows)])


def absence(row: Row) -> str:
    return f"{row.name} was skipped" if row.skipped else f"{row.name} ({row.status}) failed"


def compare(board: Board, first: Row, second: Row) -> Comparison:
    if failed := [absence(row) for row in (first, second) if row.failure]:
        return Comparison(board, np.nan, np.nan, np.nan, f"no contest: {' and '.join(failed)}")
    difference, slack = first.score - second.score, board.scores.slack
    half = float(half_widths(board.scores, [first.index, second.index])[0, 1])
    if abs(difference) > half + slack:
        better = first if difference * board.metric.sign > 0 else second
        return Comparison(
            board, difference, difference - half, difference + half, f"{better.name} is better"
        )
    if half <= slack:
        return Comparison(
            board, difference, difference - half, difference + half, "the same in every episode"
        )
    needed = None
    if abs(difference) > slack and math.isfinite(half):
        growth = (half / difference * (Z_95 + _Z_POWER) / Z_95) ** 2
        needed = int(float(f"{growth * board.scores.most_episodes:.2g}"))
    return Comparison(
        board, difference, difference - half, difference + half, "too close to call", needed
    )
