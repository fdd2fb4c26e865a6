"""Several entrants' scores on the same episodes, and their 95% intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtrit

from tournament.contracts.arrays import Floats

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Scores:
    """Each array has one row per entrant. Episodes are the independent units."""

    means: Floats
    parts: Floats
    """What each episode adds to the mean."""
    noise: Floats
    """The same about its centre, scaled so that a row's squares sum to the mean's variance."""
    episodes: int
    """The fewest episodes behind any one scenario."""
    rate: bool = False

    @classmethod
    def of(cls, values: Floats, rate: bool = False) -> "Scores":
        """From an (entrants, episodes) array. A rate has only 0s and 1s."""
        n, means = values.shape[1], values.mean(axis=1)
        noise = (values - means[:, None]) / np.sqrt(n * max(n - 1, 1))
        return cls(means, values / n, noise, n, rate)

    @classmethod
    def combined(cls, terms: Sequence[tuple[float, "Scores"]], offset: float) -> "Scores":
        """offset + the sum of weight * score. Episodes with one number count as one unit, which
        keeps the variance right where two scenarios share their draws."""
        shape = len(terms[0][1].means), max(scores.parts.shape[1] for _, scores in terms)
        means, parts, noise = np.full(shape[0], offset), np.zeros(shape), np.zeros(shape)
        for weight, scores in terms:
            means += weight * scores.means
            parts[:, : scores.parts.shape[1]] += weight * scores.parts
            noise[:, : scores.noise.shape[1]] += weight * scores.noise
        return cls(means, parts, noise, min(scores.episodes for _, scores in terms))

    @cached_property
    def slack(self) -> float:
        """Differences this small come from the order of additions."""
        return 1e-11 * float(np.abs(self.parts).sum(axis=1).max(initial=0))

    def interval(self, z: float = Z_95) -> tuple[Floats, Floats]:
        """Wilson's for a rate, which stays honest at 0 and 1; Student's for anything else."""
        n, p = self.episodes, self.means
        if self.rate:
            centre = (p + z * z / (2 * n)) / (1 + z * z / n)
            half = z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
            return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)
        if n < 2:
            return np.full_like(p, -np.inf), np.full_like(p, np.inf)
        half = stdtrit(n - 1, ndtr(z)) * np.sqrt((self.noise**2).sum(axis=1))
        return p - half, p + half


def distances(rows: Floats, step: int = 256) -> Iterator[tuple[slice, Floats]]:
    """The Euclidean distance between every two rows, a few rows at a time."""
    centred = rows - rows.mean(axis=0)  # so that little cancels below
    squares = (centred**2).sum(axis=1)
    for first in range(0, len(rows), step):
        some = slice(first, first + step)
        # Rounded up, so that cancellation never makes a difference look surer than it is.
        apart = (squares[some, None] + squares) * (1 + 1e-12) - 2 * centred[some] @ centred.T
        yield some, np.sqrt(apart.clip(0))
