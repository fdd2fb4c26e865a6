"""Which moves every game allows, and the pulls that they come to."""

from functools import lru_cache
from typing import Any

import numpy as np

from tournament.contracts.arrays import Ints
from tournament.contracts.kernels import compiled
from tournament.contracts.policy import Rules
from tournament.contracts.selection import any_outside
from tournament.records.moves import batch_moves, refuse_arm, refuse_stake, refuse_total
from tournament.records.scenario import BLOCK_EPISODES

_INT64 = np.dtype(np.int64)
Stakes = tuple[Ints, Ints, Ints]
"""The row, the arm and the coins of each arm played, in the order of the rows."""


def legal_pulls(answer: Any, n_rows: int, rules: Rules, t: int) -> Stakes:
    """Raises MatchFailed unless every move in a policy's answer is allowed."""
    ready = type(answer) is np.ndarray and answer.dtype is _INT64 and answer.shape == (n_rows,)
    moves = answer if ready else batch_moves(answer, n_rows, rules, t)
    if moves.ndim == 2:
        return _spread(moves, rules, t)
    arms = moves.copy()  # the policy may write to its own array again
    if any_outside(arms, rules.n_arms):
        refuse_arm(arms[(arms < 0) | (arms >= rules.n_arms)][0], rules, t)
    rows, coins = _all_in(n_rows, rules.coins)
    return rows, arms, coins


@lru_cache(maxsize=BLOCK_EPISODES)  # every size that a block can shrink to
def _all_in(n_rows: int, coins: int) -> tuple[Ints, Ints]:
    return np.arange(n_rows), np.full(n_rows, coins)


def _spread(bets: Ints, rules: Rules, t: int) -> Stakes:
    size = len(bets) * min(rules.coins, rules.n_arms) + rules.n_arms
    rows, arms, coins = np.empty((3, size), np.int64)
    by_arm = bets.T if bets.T.flags.carray else bets.T.copy()
    count = _list_bets(by_arm, rules.coins, rows, arms, coins)
    if count < 0:
        if bets.min() < 0:
            refuse_stake(bets.min(), rules, t)
        spent = bets.sum(axis=1, dtype=np.float64)
        refuse_total(spent[spent != rules.coins][0], rules, t)
    return rows[:count], arms[:count], coins[:count]


@compiled
def _list_bets(by_arm: Ints, allowed: int, rows: Ints, arms: Ints, coins: Ints) -> int:
    """How many arms have coins on them, or -1 if a row does not spend exactly what is allowed."""
    count = 0
    for row in range(by_arm.shape[1]):
        spent, absurd = 0, False
        for arm in range(len(by_arm)):
            bet, at = by_arm[arm, row], np.uint64(count)
            rows[at], arms[at], coins[at] = row, arm, bet  # overwritten by the next if it is 0
            count += bet != 0
            spent += bet
            absurd |= (bet < 0) | (bet > allowed)  # a huge bet could wrap the sum round
        if absurd or spent != allowed:
            return -1
    return count
