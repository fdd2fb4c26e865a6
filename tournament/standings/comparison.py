"""Head to head: the paired difference between two entrants."""

from dataclasses import dataclass

import numpy as np

from tournament.standings.boards import Board, Row
from tournament.standings.verdicts import Finding, episodes_needed, judge_pairs

_CAN_SETTLE = Finding.OPEN, Finding.FRAGILE, Finding.CONTESTED


@dataclass(frozen=True)
class Comparison:
    board: Board
    first: Row
    second: Row
    finding: Finding = Finding.NO_SCORE
    difference: float = np.nan
    """The first entrant's score less the second's; NaN if either has none."""
    low: float = np.nan
    high: float = np.nan
    """The ends of its 95% interval."""
    episodes_needed: int | None = None

    @property
    def ahead(self) -> Row:
        return self.first if self.difference * self.board.metric.sign > 0 else self.second

    @property
    def better(self) -> Row | None:
        return self.ahead if self.finding is Finding.CLEAR else None


def compare(board: Board, first: Row, second: Row) -> Comparison:
    if first.failure or second.failure:
        return Comparison(board, first, second)
    pairs = judge_pairs(board, [first, second])
    difference, low, high = (float(x[0, 1]) for x in (pairs.differences, pairs.low, pairs.high))
    finding, needed = Finding(pairs.findings[0, 1]), None
    if finding in _CAN_SETTLE and abs(difference) > board.scores.slack:
        needed = episodes_needed(board, pairs, first, second, 1)
    return Comparison(board, first, second, finding, difference, low, high, needed)
