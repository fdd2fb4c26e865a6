"""Which moves are legal, and the pulls that they come to."""

from typing import Any, NamedTuple

import numpy as np

from tournament.adapters.moves import batch_moves, refuse_arm, refuse_stake, refuse_total
from tournament.contracts.arrays import Ints
from tournament.contracts.policy import Rules


class Pulls(NamedTuple):
    """One entry for each arm played in each live episode, in the order of the rows."""

    rows: Ints
    arms: Ints
    coins: Ints


def legal_pulls(answer: Any, n_rows: int, rules: Rules, t: int) -> Pulls:
    """Raises MatchFailed unless the rules allow every move in a policy's answer."""
    moves = batch_moves(answer, n_rows, rules, t)
    if moves.ndim == 1:
        if (wrong := (moves < 0) | (moves >= rules.n_arms)).any():
            refuse_arm(moves[wrong][0], rules, t)
        return Pulls(np.arange(n_rows), moves.copy(), np.full(n_rows, rules.coins))
    if moves.min() < 0:
        refuse_stake(moves.min(), t)
    spent = moves.sum(axis=1, dtype=np.float64)  # in floats, so that a huge bet cannot wrap round
    if (spent != rules.coins).any():
        refuse_total(spent[spent != rules.coins][0], rules, t)
    rows, arms = np.divmod(np.flatnonzero(moves), rules.n_arms)
    return Pulls(rows, arms, moves[rows, arms])
