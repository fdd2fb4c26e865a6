"""A policy for arms that change."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, FormulaPolicy, Ints, formula
from tournament_policies.numerics.tallies import Tally
from tournament_policies.parameters import require

_LONGEST_DEFAULT = 5000  # every reward in the window is held in memory


@formula
def sliding_window_ucb(total: float, pulls: float, log_t: float, alpha: float) -> float:
    return total / pulls + math.sqrt(alpha * log_t / pulls) if pulls else math.inf


@dataclass
class SlidingWindowUCB(FormulaPolicy):
    """UCB1 that remembers only the rewards of the last `window` rounds.

    index = mean + sqrt(alpha * ln(min(t, window)) / pulls), both counted within the window
    By default, window = 2 sqrt(horizon ln(horizon)), up to 5,000.
    Garivier and Moulines (2011), whose bound needs alpha > 1/2. The default is less, because every
    arm is explored anew in each window anyway.
    """

    window: int | None = None
    alpha: float = 0.15

    score = sliding_window_ucb

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)
        if self.window is not None:
            require("window", self.window, 1)

    def start(self) -> None:
        tuned = math.ceil(2 * math.sqrt(self.rules.horizon * math.log(self.rules.horizon + 1)))
        self.length = self.window or min(tuned, _LONGEST_DEFAULT)
        self.totals, self.pulls = (Tally(self.n_episodes, self.rules.n_arms) for _ in range(2))
        self.rounds = deque[tuple[Ints, Ints, Floats]]()

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        log_t = math.log(min(view.t, self.length))
        return self.totals.of(view), self.pulls.of(view), log_t, self.alpha

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.rounds.append((episodes.copy(), arms.copy(), rewards.copy()))
        self._count(*self.rounds[-1], sign=1.0)
        if len(self.rounds) > self.length:
            self._count(*self.rounds.popleft(), sign=-1.0)

    def _count(self, episodes: Ints, arms: Ints, rewards: Floats, sign: float) -> None:
        self.totals.add(episodes, arms, sign * rewards)
        self.pulls.add(episodes, arms, np.full(len(arms), sign))
