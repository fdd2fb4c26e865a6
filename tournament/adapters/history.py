"""The running counts behind a view. The referee and an entrant's process each keep one."""

from typing import TypeVar

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchView

Array = TypeVar("Array", Ints, Floats)


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


class History:
    """What the live episodes of a block have seen. Holds nothing that a policy may not know."""

    def __init__(self, n_episodes: int, n_arms: int, first: int = 0) -> None:
        shape = (n_arms, n_episodes)  # arm-major, because policies reduce over arms
        self._hold(
            first + np.arange(n_episodes),
            np.zeros(shape, np.int64),
            np.zeros(shape),
            np.zeros(shape),
        )

    def _hold(self, episodes: Ints, pulls: Ints, totals: Floats, means: Floats) -> None:
        self.episodes = read_only(episodes)
        self._pulls, self._totals, self._means = pulls.ravel(), totals.ravel(), means.ravel()
        self._shown = read_only(pulls.T), read_only(totals.T), read_only(means.T)

    def view(self, t: int, budget: Floats) -> BatchView:
        return BatchView(t, self.episodes, read_only(budget), *self._shown)

    def record(self, rows: Ints, arms: Ints, rewards: Floats) -> None:
        """Count one pull for each entry. A row and arm appear together at most once."""
        cells = arms * len(self.episodes) + rows
        self._pulls[cells] = pulls = self._pulls[cells] + 1
        self._totals[cells] = totals = self._totals[cells] + rewards
        self._means[cells] = totals / pulls

    def keep(self, rows: Ints) -> None:
        """Drop every episode but those in `rows`."""
        pulls, totals, means = self._shown
        self._hold(
            self.episodes[rows],
            pulls.T.take(rows, axis=1),
            totals.T.take(rows, axis=1),
            means.T.take(rows, axis=1),
        )
