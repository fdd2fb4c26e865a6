"""Two policies as one. In the engine, an episode of a duel has two rows, side by side."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.policy import BatchPolicy, BatchView, Rules
from tournament.engine.history import History
from tournament.engine.legality import legal_pulls
from tournament.records.failure import MatchFailed


class BothSeats(BatchPolicy):
    """Each seat sees its own rewards and the other's last arm, and nothing else of the other."""

    def __init__(self, seats: Sequence[BatchPolicy], rules: Rules) -> None:
        self._seats, self.rules = seats, rules

    def choose(self, view: BatchView) -> Ints:
        count = len(view.episodes) // 2
        if not view.t:
            self._first = int(view.episodes[0])
            numbers = self._first + np.arange(count)
            self._histories = [History(numbers, self.rules.n_arms) for _ in self._seats]
            self._last = np.full((2, count), -1)
        arms, budget = np.empty((2, count), np.int64), view.budget[:count]
        for side, seat in enumerate(self._seats):
            episodes, pulls, totals, means = self._histories[side].shown
            context = None if view.context is None else read_only(view.context[side::2].copy())
            rival = read_only(self._last[1 - side].copy())
            own = BatchView(view.t, episodes, budget, pulls, totals, means, context, rival)
            with at_fault(side):
                arms[side] = legal_pulls(seat.choose(own), count, self.rules, view.t)[1]
        self._last = arms
        return arms.T.ravel()

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        rows, sides = np.divmod(episodes - self._first, 2)
        for side, seat in enumerate(self._seats):
            if len(own := np.flatnonzero(sides == side)):
                told = self._histories[side].record(rows[own], arms[own], rewards[own])
                with at_fault(side):
                    seat.update(*told)


@contextmanager
def at_fault(side: int) -> Iterator[None]:
    try:
        yield
    except MatchFailed as failed:
        raise MatchFailed(replace(failed.failure, seat=side)) from None
