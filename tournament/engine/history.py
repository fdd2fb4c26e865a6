"""The running counts behind a view."""

import numpy as np

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.kernels import compiled
from tournament.engine.feedback import Feedback


class History:
    """What the live episodes have seen. Holds nothing that a policy may not know."""

    def __init__(self, episodes: Ints, n_arms: int) -> None:
        shape = (n_arms, len(episodes))  # arm-major, because policies reduce over arms
        self._hold(episodes, np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape))

    def _hold(self, episodes: Ints, pulls: Ints, totals: Floats, means: Floats) -> None:
        self.episodes = read_only(episodes)
        self.tables = pulls, totals, means
        self.shown = self.episodes, read_only(pulls.T), read_only(totals.T), read_only(means.T)

    def record(self, rows: Ints, arms: Ints, rewards: Floats, one_each: bool = False) -> Feedback:
        count_rewards(rows, arms, rewards, *self.tables)
        return self.as_told(rows, arms, rewards, one_each)

    def as_told(self, rows: Ints, arms: Ints, rewards: Floats, one_each: bool) -> Feedback:
        """Some rewards that have been counted, as a policy is told them."""
        arms.setflags(False)  # type: ignore[call-arg]  # write=False costs twice as much
        rewards.setflags(False)  # type: ignore[call-arg]
        return self.episodes if one_each else read_only(self.episodes[rows]), arms, rewards

    def keep(self, rows: Ints) -> None:
        """Drop every episode but those in `rows`."""
        shape = (len(self.tables[0]), len(rows))
        kept = np.empty(shape, np.int64), np.empty(shape), np.empty(shape)
        _keep(rows, *self.tables, *kept)
        self._hold(self.episodes[rows], *kept)


@compiled
def count_rewards(
    rows: Ints, arms: Ints, rewards: Floats, pulls: Ints, totals: Floats, means: Floats
) -> None:
    for i in range(len(rows)):
        cell = np.uint64(arms[i]), np.uint64(rows[i])
        pulls[cell] = count = pulls[cell] + 1
        totals[cell] = total = totals[cell] + rewards[i]
        means[cell] = total / count


@compiled
def _keep(
    rows: Ints,
    pulls: Ints,
    totals: Floats,
    means: Floats,
    kept_pulls: Ints,
    kept_totals: Floats,
    kept_means: Floats,
) -> None:
    for arm in range(len(pulls)):
        for i in range(len(rows)):
            row = np.uint64(rows[i])
            kept_pulls[arm, i] = pulls[arm, row]
            kept_totals[arm, i] = totals[arm, row]
            kept_means[arm, i] = means[arm, row]
