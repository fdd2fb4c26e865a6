"""Sums per episode and arm that a policy keeps beside those in its view."""

import numpy as np

from tournament import BatchView, Floats, Ints, compiled


class Tally:
    def __init__(self, n_episodes: int, n_arms: int) -> None:
        self._sums = np.zeros((n_arms, n_episodes))

    def add(self, episodes: Ints, arms: Ints, amounts: Floats) -> None:
        _add(self._sums, episodes, arms, amounts)

    def of(self, view: BatchView) -> Floats:
        """Read-only, with a row for each live episode, like the view's own arrays."""
        everyone = len(view.episodes) == self._sums.shape[1]
        sums = (self._sums if everyone else self._sums.take(view.episodes, axis=1)).T
        sums.setflags(write=False)
        return sums


@compiled
def _add(sums: Floats, episodes: Ints, arms: Ints, amounts: Floats) -> None:
    for entry in range(len(amounts)):
        sums[arms[entry], episodes[entry]] += amounts[entry]
