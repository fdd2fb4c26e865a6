"""Costly terms of an index that depend on an arm's own rewards, worked out only when those change.

They are kept in the first two slots of `block.per_arm`.
"""

import math
from collections.abc import Callable

import numpy as np

from tournament import Block, Floats, compiled

PER_ARM, PER_EPISODE = 3, 4
"""The slots of memory that this takes. Its scratch space is the block's first table."""
_KNOWN_AT = 2  # one more than the pulls that an arm's terms are for
UNWANTED, _MADE_WITH, _FIRST, _LAST = range(PER_EPISODE)
"""An episode in which the first is set is passed over."""

Terms = Callable[[float, float, float, Floats], tuple[float, float]]
"""Of an arm's total and pulls, a parameter, and the block's second table."""


def scratch_table(n_episodes: int, n_arms: int) -> Floats:
    return np.empty((1, 4, n_episodes * n_arms + 1))


def keeper_of(terms: Terms) -> Callable[[Block, float], None]:
    @compiled
    def bring_up_to_date(block: Block, parameter: float) -> None:
        scratch, kept = block.tables[0][0], block.per_arm
        firsts, seconds, arms, rows = scratch[0], scratch[1], scratch[2], scratch[3]
        n_changed, table = _list_changes(block, parameter), block.tables[1]
        for i in range(n_changed):  # in a loop of its own, the processor does several at a time
            firsts[i], seconds[i] = terms(firsts[i], seconds[i], parameter, table)
        for i in range(n_changed):
            arm, row = np.uint32(arms[i]), np.uint32(rows[i])
            kept[0, arm, row], kept[1, arm, row] = firsts[i], seconds[i]
            kept[_KNOWN_AT, arm, row] = block.pulls[arm, row] + 1

    return bring_up_to_date


@compiled
def _list_changes(block: Block, parameter: float) -> int:
    """List the total, pulls, arm and row of each whose terms are out of date, and count them."""
    known, notes, listed = block.per_arm[_KNOWN_AT], block.per_episode, block.tables[0][0]
    (n_arms, n_rows), firsts, lasts, count = known.shape, notes[_FIRST], notes[_LAST], 0
    for row in range(n_rows):
        firsts[row], lasts[row] = math.inf, -1.0
    for arm in range(n_arms):  # usually the first and the last are the one arm just played
        for row in range(n_rows):
            stale = (known[arm, row] != block.pulls[arm, row] + 1) | (
                notes[_MADE_WITH, row] != parameter
            )
            firsts[row] = arm if stale & (lasts[row] < 0) else firsts[row]
            lasts[row] = arm if stale else lasts[row]
    for row in range(n_rows):
        if (lasts[row] >= 0) & (notes[UNWANTED, row] == 0):
            for arm in range(np.uint32(firsts[row]), np.uint32(lasts[row] + 1)):
                at, pulls = np.uint64(count), block.pulls[arm, row]
                listed[0, at], listed[1, at] = block.totals[arm, row], pulls
                listed[2, at], listed[3, at] = arm, row
                count += (known[arm, row] != pulls + 1) | (notes[_MADE_WITH, row] != parameter)
            notes[_MADE_WITH, row] = parameter
    return count
