"""Turn whatever a policy returns into an array of whole numbers. The engine then judges it."""

import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tournament.contracts.arrays import Ints
from tournament.contracts.policy import Rules
from tournament.records.failure import Failure, MatchFailed

_TOO_LARGE = 2**62


def batch_moves(answer: Any, n_rows: int, rules: Rules, t: int) -> Ints:
    """A batch policy's answer as arms (rows,) or bets (rows, arms)."""
    moves = _as_array(answer)
    if moves.shape == (n_rows,) and moves.dtype.kind in "iu":
        if moves.dtype.kind == "u" and moves.max() >= _TOO_LARGE:
            refuse_arm(moves.max(), rules, t)
        return moves.astype(np.int64, copy=False)
    if moves.shape == (n_rows, rules.n_arms) and moves.dtype.kind in "iuf":
        return _whole_coins(moves, rules, t)
    found = f"{moves.dtype} values of shape {moves.shape}" if moves.ndim else reprlib.repr(answer)
    bets = f", or coins of shape ({n_rows}, {rules.n_arms})" * (rules.coins > 1)
    refuse(f"returned {found} in round {t + 1}. Return integer arms of shape ({n_rows},){bets}.")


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
            if not 0 <= move < rules.n_arms:
                refuse_arm(move, rules, t)
            bets[row, move] = rules.coins
        elif move.shape == (rules.n_arms,) and move.dtype.kind in "iuf":
            bets[row] = move
        else:
            spread = f", or {rules.n_arms} whole numbers of coins that sum to {rules.coins}"
            refuse(
                f"returned {reprlib.repr(answer)} in round {t + 1}. Return an integer arm from 0 "
                f"to {rules.n_arms - 1}{spread * (rules.coins > 1)}."
            )
    return _whole_coins(bets, rules, t)


def recommended_arms(answer: Any, n_rows: int, rules: Rules) -> Ints:
    """What `recommend` returned, as one arm per row. Plain policies' answers come as a list."""
    arms = _as_array(answer)
    if arms.shape == (n_rows,) and arms.dtype.kind in "iu":
        wrong = arms[(arms < 0) | (arms >= rules.n_arms)]
        if not len(wrong):
            return arms.astype(np.int64)
        found = f"arm {wrong[0]}"
    else:
        found = reprlib.repr(answer)
    refuse(
        f"recommended {found}. Return one integer arm from 0 to {rules.n_arms - 1} for each "
        "episode."
    )


def _as_array(answer: Any) -> np.ndarray[Any, Any]:
    try:
        return np.asarray(answer)
    except ValueError:  # ragged
        return np.array(None)


def _whole_coins(bets: np.ndarray[Any, Any], rules: Rules, t: int) -> Ints:
    if bets.dtype.kind != "i":
        numbers = bets.astype(np.float64, copy=False)
        if (broken := ~(numbers >= 0) | (numbers != np.floor(numbers))).any():
            refuse_stake(numbers[broken][0], rules, t)
        if numbers.max() >= _TOO_LARGE:
            refuse_total(numbers.max(), rules, t)
    return bets.astype(np.int64, copy=False)


def refuse_arm(arm: object, rules: Rules, t: int) -> NoReturn:
    refuse(f"chose arm {arm} in round {t + 1}. The arms are 0 to {rules.n_arms - 1}.")


def refuse_stake(coins: float, rules: Rules, t: int) -> NoReturn:
    _refuse_without_coins(rules, t)
    refuse(f"bet {coins:g} coins on an arm in round {t + 1}. Bet whole numbers, 0 or more.")


def refuse_total(coins: float, rules: Rules, t: int) -> NoReturn:
    _refuse_without_coins(rules, t)
    refuse(f"bet {coins:.10g} coins in round {t + 1}, which allows exactly {rules.coins}.")


def _refuse_without_coins(rules: Rules, t: int) -> None:
    if rules.coins == 1:
        refuse(
            f"returned a number for each arm in round {t + 1}. Return the one arm to play, from 0 "
            f"to {rules.n_arms - 1}, as with argmax()."
        )


def refuse(reason: str) -> NoReturn:
    raise MatchFailed(Failure("invalid", reason))
