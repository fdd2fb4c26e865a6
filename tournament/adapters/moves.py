"""What counts as a valid move."""

import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tournament.contracts.arrays import Ints
from tournament.contracts.policy import Rules
from tournament.records.failure import Failure, MatchFailed


def batch_moves(answer: Any, n_rows: int, rules: Rules, t: int) -> Ints:
    """Check a batch policy's answer. Returns arms (rows,) or bets (rows, arms)."""
    moves = _as_array(answer)
    if moves.shape == (n_rows,) and moves.dtype.kind in "iu":
        return _arms(moves, rules, t)
    if moves.shape == (n_rows, rules.n_arms) and moves.dtype.kind in "iuf":
        return _bets(moves, rules, t)
    found = f"{moves.dtype} values of shape {moves.shape}" if moves.ndim else reprlib.repr(answer)
    _refuse(
        f"returned {found} in round {t + 1}. Return integer arms of shape ({n_rows},), "
        f"or coins of shape ({n_rows}, {rules.n_arms})."
    )


def single_moves(answers: Sequence[Any], rules: Rules, t: int) -> Ints:
    """Join the answers of one plain policy per episode into one batch answer."""
    if set(map(type, answers)) <= {int, np.int64}:
        moves = np.array(answers)
        if moves.dtype.kind == "i":
            return moves
    bets = np.zeros((len(answers), rules.n_arms))
    for row, answer in enumerate(answers):
        move = _as_array(answer)
        if move.shape == () and move.dtype.kind in "iu":
            bets[row, _arms(move, rules, t)] = rules.coins
        elif move.shape == (rules.n_arms,) and move.dtype.kind in "iuf":
            bets[row] = move
        else:
            _refuse(
                f"returned {reprlib.repr(answer)} in round {t + 1}. Return an integer arm from 0 "
                f"to {rules.n_arms - 1}, or {rules.n_arms} whole numbers of coins that sum to "
                f"{rules.coins}."
            )
    return _bets(bets, rules, t)


def _as_array(answer: Any) -> np.ndarray[Any, Any]:
    try:
        return np.asarray(answer)
    except ValueError:  # ragged
        return np.array(None)


def _arms(moves: np.ndarray[Any, Any], rules: Rules, t: int) -> Ints:
    arms = moves.astype(np.int64)
    if arms.view(np.uint64).max() >= rules.n_arms:  # as unsigned, a negative arm is huge
        wrong = moves[(moves < 0) | (moves >= rules.n_arms)].flat[0]
        _refuse(f"chose arm {wrong} in round {t + 1}. The arms are 0 to {rules.n_arms - 1}.")
    return arms


def _bets(moves: np.ndarray[Any, Any], rules: Rules, t: int) -> Ints:
    if not moves.min() >= 0 or (moves.dtype.kind == "f" and (moves != np.floor(moves)).any()):
        wrong = moves[~(moves >= 0) | (moves != np.floor(moves))][0]
        _refuse(f"bet {wrong:g} coins on an arm in round {t + 1}. Bet whole numbers, 0 or more.")
    spent = moves.sum(axis=1, dtype=np.float64)  # in floats, so that a huge bet cannot wrap round
    if (spent != rules.coins).any():
        wrong = spent[spent != rules.coins][0]
        _refuse(f"bet {wrong:g} coins in round {t + 1}, which allows exactly {rules.coins}.")
    return moves.astype(np.int64, copy=False)


def _refuse(reason: str) -> NoReturn:
    raise MatchFailed(Failure("invalid", reason))
