"""Several entrants' scores on the same episodes, and their 95% intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtrit

from tournament.contracts.arrays import Floats
from tournament.records.results import Numbers

Z_95 = 1.959963984540054
_CELLS = 1 << 19  # the most numbers to work on at once, so that memory stays flat


@dataclass(frozen=True)
class _Term:
    """One scenario's share of a score."""

    values: Sequence[Numbers]
    """For each entrant, one per episode."""
    means: Floats
    episodes: int
    weight: float = 1.0


@dataclass(frozen=True)
class Gaps:
    """How the differences between some entrants and others are spread: (some, others)."""

    norms: Floats
    """The root of the sum of squares of what each episode adds to the difference."""
    errors: Floats
    """The difference's standard error."""


@dataclass(frozen=True)
class Scores:
    """A weighted sum of means for each entrant. Episodes are the independent units."""

    means: Floats
    terms: tuple[_Term, ...]
    rate: bool = False

    @classmethod
    def of(cls, values: Sequence[Numbers] | Floats, rate: bool = False) -> "Scores":
        """From each entrant's values, one per episode. A rate has only 0s and 1s."""
        means = np.array([np.asarray(row, np.float64).mean() for row in values])
        return cls(means, (_Term(list(values), means, max(map(len, values), default=0)),), rate)

    @classmethod
    def combined(cls, weighted: Sequence[tuple[float, "Scores"]], offset: float) -> "Scores":
        """offset + the sum of weight * score. Episodes with one number count as one unit, which
        keeps the variance right where two scenarios share their draws."""
        means, terms = np.full(len(weighted[0][1].means), offset), list[_Term]()
        for weight, scores in weighted:
            means += weight * scores.means
            terms += [replace(term, weight=weight * term.weight) for term in scores.terms]
        return cls(means, tuple(terms))

    @property
    def episodes(self) -> int:
        """The fewest behind any one scenario."""
        return min(term.episodes for term in self.terms)

    @property
    def most_episodes(self) -> int:
        return max(term.episodes for term in self.terms)

    def parts(self, rows: Sequence[int], span: slice = slice(None)) -> tuple[Floats, Floats]:
        """(rows, episodes) twice: what each episode adds to the score, and the same about its
        centre, scaled so that a row's squares sum to the score's variance."""
        shape = len(rows), len(range(self.most_episodes)[span])
        parts, noise = np.zeros(shape), np.zeros(shape)
        for term in self.terms:
            n, values = term.episodes, np.array([term.values[i][span] for i in rows], np.float64)
            centred = values - term.means[list(rows), None]
            parts[:, : values.shape[1]] += term.weight * (values / n)
            noise[:, : values.shape[1]] += term.weight * (centred / np.sqrt(n * max(n - 1, 1)))
        return parts, noise

    @cached_property
    def _by_row(self) -> dict[str, Floats]:
        """Each from its own row alone, so that not a digit depends on who else entered."""
        count = len(self.means)
        found = {name: np.zeros(count) for name in ("variance", "size", "play")}
        step = max(_CELLS // max(self.most_episodes, 1), 1)
        for first in range(0, count, step):
            some = range(count)[first : first + step]
            parts, noise = self.parts(some)
            found["variance"][some] = (noise**2).sum(axis=1)
            found["size"][some] = np.abs(parts).sum(axis=1)
            found["play"][some] = [hash(row.tobytes()) for row in parts]
        return found

    @cached_property
    def slack(self) -> float:
        """Differences this small come from the order of additions."""
        return 1e-11 * float(self._by_row["size"].max(initial=0))

    def interval(self, z: float = Z_95) -> tuple[Floats, Floats]:
        """Wilson's for a rate, which stays honest at 0 and 1; Student's for anything else."""
        n, p = self.episodes, self.means
        if n < (1 if self.rate else 2):
            return np.full_like(p, -np.inf), np.full_like(p, np.inf)
        if self.rate:
            centre = (p + z * z / (2 * n)) / (1 + z * z / n)
            half = z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
            return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)
        half = stdtrit(n - 1, ndtr(z)) * np.sqrt(self._by_row["variance"])
        return p - half, p + half

    def gaps(self, rows: Sequence[int], step: int = 256) -> Iterator[tuple[slice, Gaps]]:
        """Between every two of these rows, a few of them at a time."""
        plays, width = self._by_row["play"][list(rows)], max(_CELLS // max(len(rows), 1), 1)
        for first in range(0, len(rows), step):
            some = slice(first, first + step)
            sums = np.zeros((2, len(rows[some]), len(rows)))
            for start in range(0, self.most_episodes, width):
                parts, noise = self.parts(rows, slice(start, start + width))
                sums += _squared_gaps(parts, some), _squared_gaps(noise, some)
            sums[:, plays[some, None] == plays] = 0  # the same in every episode
            yield some, Gaps(*np.sqrt(sums.clip(0)))


def _squared_gaps(rows: Floats, some: slice) -> Floats:
    """The sum of (a - b)², for each a among `some` of the rows and each row b."""
    rows = rows - rows.mean(axis=0)  # so that little cancels below
    squares = (rows * rows).sum(axis=1)
    # Rounded up, so that cancellation never makes a difference look surer than it is.
    sums: Floats = (squares[some, None] + squares) * (1 + 1e-12) - 2 * rows[some] @ rows.T
    return sums
