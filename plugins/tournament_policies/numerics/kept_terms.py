"""Costly terms of an index that depend on an arm's own rewards, worked out only when those change.

They are kept in the first two slots of `block.per_arm`.
"""

from collections.abc import Callable

import numpy as np

from tournament import Block, Floats, Ints, compiled

PER_ARM, PER_EPISODE = 3, 3
"""The slots of memory that this takes. Its scratch space is the block's first table."""
_ONE_MORE = 2.0**32
_KNOWN_AT = 2  # one more than the pulls that an arm's terms are for
UNWANTED, _MADE_WITH, _CHANGES = range(PER_EPISODE)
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
    (n_arms, n_rows), changes, count = known.shape, notes[_CHANGES], 0
    for row in range(n_rows):
        changes[row] = 0.0
    for arm in range(n_arms):  # a count and a sum of arms in one: usually, the arm just played
        for row in range(n_rows):
            changes[row] += _ONE_MORE + arm if known[arm, row] != block.pulls[arm, row] + 1 else 0.0
    for row in range(n_rows):
        if notes[UNWANTED, row]:
            continue
        is_new = notes[_MADE_WITH, row] != parameter
        if is_new | (changes[row] >= 2 * _ONE_MORE):
            notes[_MADE_WITH, row] = parameter
            for arm in range(n_arms):
                _note(block.totals, block.pulls, arm, row, listed, count)
                count += is_new | (known[arm, row] != block.pulls[arm, row] + 1)
        elif changes[row]:
            _note(block.totals, block.pulls, int(changes[row] - _ONE_MORE), row, listed, count)
            count += 1
    return count


@compiled
def _note(totals: Floats, pulls: Ints, arm: int, row: int, listed: Floats, place: int) -> None:
    cell, at = (np.uint64(arm), np.uint64(row)), np.uint64(place)
    listed[0, at], listed[1, at], listed[2, at], listed[3, at] = totals[cell], pulls[cell], arm, row
