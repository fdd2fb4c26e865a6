"""A round's steps in one compiled call, and many rounds in one, where no hook comes between them.

The steps are those that `Episodes` calls one by one in any other world.
"""

from typing import Any, NamedTuple, cast

import numpy as np

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.fast_forms.kernel_policy import NO_KERNELS, Kernels, score_and_pick
from tournament.contracts.game import Game
from tournament.contracts.kernels import Kernel, call_at, compiled
from tournament.engine.draws import Counters, draw
from tournament.engine.history import count_rewards
from tournament.engine.ledger import Books, close, pay

OUT_OF_RANGE = -1
_NO_NOTES, _UNREAD_CLOCK = np.empty((0, 0)), np.zeros(1, np.int64)
_settle: Any = compiled(Game.settle)
_ended: Any = compiled(Game.ended)


class Table(NamedTuple):
    """A world and its books, as kernels need them."""

    means: Floats
    luck: Counters
    reward: int
    """The address of the world's reward kernel, and then that kernel's own table."""
    reward_table: Floats
    books: Books
    can_end: bool
    ruin_line: float
    """With this, the table can stand for the game in `Game.ended`."""
    live: Ints
    pulls: Ints
    """(arms, live), like the next two."""
    totals: Floats
    seen_means: Floats


class Round(NamedTuple):
    """A move, and room for what comes of it."""

    rows: Ints
    """One for each arm played, like the next five."""
    episodes: Ints
    arms: Ints
    coins: Ints
    uniform: Floats
    rewards: Floats
    money: Floats
    """One for each live episode, like the next two."""
    budget: Floats
    ended: Bools

    @classmethod
    def of(cls, rows: Ints, episodes: Ints, arms: Ints, coins: Ints, budget: Floats) -> "Round":
        size, n_live = len(rows), len(budget)
        room = np.empty(size), np.empty(size), np.empty(n_live), budget, np.empty(n_live, np.bool_)
        return tuple.__new__(cls, (rows, episodes, arms, coins, *room))


def for_reward_kernel() -> tuple[Any, ...]:
    ints, floats = np.empty(0, np.int64), np.empty(0)
    return ints, ints, floats, np.empty((0, 0)), floats


def play_move(table: Table, now: Round, t: int) -> int:
    """`play_round` for Python, after `t` rounds. As a stretch, so that it is compiled only once."""
    return play_stretch(table, now, NO_KERNELS, _NO_NOTES, _UNREAD_CLOCK, t, t + 1)


def play_stretch(table: Table, now: Round, policy: Kernels, *rest: Any) -> int:
    """`_play_stretch`, with one set of types for every world and policy."""
    play = cast(Kernel, _play_stretch).unchecked(lambda: (table, now, NO_KERNELS, *rest))
    return int(play(table, now, policy, *rest))


@compiled
def play_round(table: Table, now: Round, t: int) -> int:
    """Play round `t` (from 1). Returns how many episodes it ended, or OUT_OF_RANGE."""
    draw(table.luck, now.episodes, now.arms, table.means, now.rewards, now.uniform)
    call_at(table.reward, (now.episodes, now.arms, now.uniform, table.reward_table, now.rewards))
    if pay(table.books, table.live, now.rows, now.arms, now.coins, now.rewards, now.money):
        return OUT_OF_RANGE
    count_rewards(now.rows, now.arms, now.rewards, table.pulls, table.totals, table.seen_means)
    n_ended = 0
    if table.can_end:
        for row in range(len(now.budget)):
            now.budget[row] = budget = _settle(table, now.budget[row], now.money[row], t)
            now.ended[row] = ended = _ended(table, budget, t)
            n_ended += ended
    if n_ended:
        close(table.books, now.ended, table.live, now.budget, t)
    return n_ended


@compiled
def _play_stretch(
    table: Table, now: Round, policy: Kernels, notes: Floats, clock: Ints, start: int, stop: int
) -> int:
    """Play on from `start` rounds, and count them in `clock[0]`. Returns as `play_round` does.

    It stops early at a move that is not legal, or when a quarter of the episodes have ended. Until
    then an ended episode plays on without coins, which is quicker than moving the others up.
    """
    block, n_rows, all_ended = policy.block, len(now.arms), 0
    for t in range(start, stop):
        if policy.score:
            if t >= policy.opening and not score_and_pick(policy.score, t, block, notes):
                break
            for row in range(n_rows):
                now.arms[row] = t if t < policy.opening else block.arms[row]
        n_ended = play_round(table, now, t + 1)
        if n_ended == OUT_OF_RANGE or not policy.score:
            return n_ended
        clock[0] = t + 1
        if policy.learn:
            call_at(policy.learn, (block, now.rows, now.arms, now.rewards))
        if n_ended:
            for row in range(n_rows):
                if now.ended[row]:
                    now.coins[row], now.budget[row] = 0, table.ruin_line + 1
            all_ended += n_ended
            if 4 * all_ended >= n_rows:
                break
    return all_ended
