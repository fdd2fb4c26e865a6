"""Several entrants' scores on the same episodes, and their 95% intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtrit

from tournament.contracts.arrays import Bools, Floats
from tournament.contracts.game import Metric
from tournament.records.results import Numbers

Z_95 = 1.959963984540054
HANDFUL = 5
_CELLS = 1 << 19  # the most numbers to work on at once, so that memory stays flat


@dataclass(frozen=True)
class Disasters:
    """So many more episodes with this score, which a lead must outlast."""

    episodes: float = 0.0
    score: float = 0.0


@dataclass(frozen=True)
class _Term:
    """One scenario's share of a score."""

    values: Sequence[Numbers]
    """For each entrant, one per episode."""
    means: Floats
    episodes: int
    disasters: Disasters
    weight: float = 1.0


@dataclass(frozen=True)
class Scores:
    """A weighted sum of means for each entrant. Episodes are the independent units."""

    means: Floats
    terms: tuple[_Term, ...]
    rate: bool = False
    otherwise: Floats | None = None
    """The means without any scenario that other draws might have left out."""

    @classmethod
    def of(
        cls,
        values: Sequence[Numbers] | Floats,
        rate: bool = False,
        disasters: Disasters | None = None,
    ) -> "Scores":
        """From each entrant's values, one per episode. A rate has only 0s and 1s."""
        means = np.array([np.asarray(row, np.float64).mean() for row in values])
        episodes = max(map(len, values), default=0)
        return cls(means, (_Term(list(values), means, episodes, disasters or Disasters()),), rate)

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
        names = "variance", "third", "size", "handful", "play"
        found = {name: np.zeros(count) for name in names}
        step = max(_CELLS // max(self.most_episodes, 1), 1)
        for first in range(0, count, step):
            some = range(count)[first : first + step]
            parts, noise = self.parts(some)
            found["variance"][some] = (noise**2).sum(axis=1)
            found["third"][some] = (noise * noise * noise).sum(axis=1)
            found["size"][some] = np.abs(parts).sum(axis=1)
            found["handful"][some] = _handful(np.abs(parts))
            found["play"][some] = [hash(row.tobytes()) for row in parts]
        return found

    @cached_property
    def slack(self) -> float:
        """Differences this small come from the order of additions."""
        return 1e-11 * float(self._by_row["size"].max(initial=0))

    @property
    def carried(self) -> Bools:
        """Whose score a handful of episodes carries."""
        return self._by_row["handful"] > self._by_row["size"] / 2

    def thin_leads(self, row: int, others: Sequence[int]) -> Bools:
        """Whether a handful of episodes carries the gap between this row and each of `others`."""
        rivals, handfuls = np.array(others, np.int64), self._by_row["handful"]
        half = np.abs(self.means[row] - self.means[rivals]) / 2
        # A gap's handful is no more than the two rows' own, which spares most pairs a closer look.
        thin: Bools = handfuls[row] + handfuls[rivals] > half
        unsure, step = np.flatnonzero(thin), max(_CELLS // self.most_episodes, 1)
        for first in range(0, len(unsure), step):
            some = unsure[first : first + step]
            gaps = self.parts([row])[0] - self.parts(rivals[some].tolist())[0]
            gaps *= np.sign(gaps.sum(axis=1, keepdims=True))
            thin[some] = _handful(gaps) > gaps.sum(axis=1) / 2
        return thin

    def cost_of_disasters(self, sign: int) -> Floats:
        """For each row, the lead over it that would be wiped out if every scenario had its
        disasters: episodes in which the leader has their score, and this row its own mean."""
        cost = np.zeros(len(self.means))
        for term in self.terms:
            each = (sign * term.weight * (term.means - term.disasters.score)).clip(0)
            cost += each * term.disasters.episodes / max(term.episodes, 1)
        return cost

    def same_play(self, first: int, second: int) -> bool:
        return bool(self._by_row["play"][first] == self._by_row["play"][second])

    def interval(self, z: float = Z_95) -> tuple[Floats, Floats]:
        """Wilson's for a rate, which stays honest at 0 and 1; else one that allows for skew."""
        n, p = self.episodes, self.means
        if n < (1 if self.rate else 2):
            return np.full_like(p, -np.inf), np.full_like(p, np.inf)
        if self.rate:
            centre = (p + z * z / (2 * n)) / (1 + z * z / n)
            half = z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
            return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)
        moments = self._by_row["variance"], self._by_row["third"]
        below, above = margins(*moments, float(stdtrit(n - 1, ndtr(z))))
        return p - below, p + above

    def gap_norms(self, rows: Sequence[int], some: slice) -> Floats:
        """For each of `some` rows less each row: the root of the sum of squares of what the
        episodes add to the difference."""
        total = sum(_squared_gaps(parts, some) for parts, _ in self._slices(rows))
        return np.sqrt(np.maximum(total * self._differ(rows, some), 0))

    def gap_margins(self, rows: Sequence[int], some: slice, t: float) -> tuple[Floats, Floats]:
        """For each of `some` rows less each row: the `margins` of the difference.

        They reach at least to the difference that there would be `otherwise`.
        """
        moments = np.zeros((2, len(rows[some]), len(rows)))
        for _, noise in self._slices(rows):
            moments += _squared_gaps(noise, some), _cubed_gaps(noise, some)
        variances, thirds = moments * self._differ(rows, some)
        below, above = margins(variances.clip(0), thirds, t)
        if self.otherwise is None:
            return below, above
        moves = (self.otherwise - self.means)[list(rows)]
        shifts = moves[some, None] - moves
        return np.maximum(below, -shifts), np.maximum(above, shifts)

    def _slices(self, rows: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        """The `parts`, less each episode's mean, so that little cancels in their differences."""
        width = max(_CELLS // len(rows), 1)
        for start in range(0, self.most_episodes, width):
            parts, noise = self.parts(rows, slice(start, start + width))
            yield parts - parts.mean(axis=0), noise - noise.mean(axis=0)

    def _differ(self, rows: Sequence[int], some: slice) -> Bools:
        """False for two that are the same in every episode."""
        plays = self._by_row["play"][list(rows)]
        differ: Bools = plays[some, None] != plays
        return differ


def floor_of(metric: Metric, values: Numbers) -> float:
    """Where an interval stops: at 0 for a regret, unless an episode shows that it can go below."""
    return 0.0 if metric.name.endswith("regret") and values.min() >= 0 else -np.inf


def of_a_share(share: float, low: float, high: float, episodes: int) -> tuple[float, float]:
    """An interval within 0 and 1 that allows for episodes unlike any seen, as Wilson's does.

    To lose every game would else leave no doubt at all.
    """
    seen = episodes / (episodes + Z_95**2)
    return max(min(low, share * seen), 0.0), min(max(high, 1 - (1 - share) * seen), 1.0)


def margins(variances: Floats, thirds: Floats, t: float) -> tuple[Floats, Floats]:
    """How far an interval reaches below and above a mean with these central moments.

    Towards a long tail it is Hall's (1992), which inverts g(u) = u + a u² + a² u³ / 3 + a / 2 at
    Student's quantile t, with a = skewness / 3. The other way it is Student's own, because Hall's
    is shorter there on the word of a few extreme episodes.
    """
    errors = np.sqrt(variances)
    cubes = errors * variances
    a = np.divide(thirds, cubes, out=np.zeros_like(thirds), where=cubes > 0).clip(-1, 1) / 3

    def inverse(g: float) -> Floats:
        root = np.cbrt(1 + 3 * a * (g - a / 2))
        u: Floats = 3 * (g - a / 2) / (root * root + root + 1)  # (root - 1) / a, safe at a = 0
        return u

    return errors * np.maximum(inverse(t), t), errors * np.maximum(-inverse(-t), t)


def _handful(parts: Floats) -> Floats:
    """The sum of the largest few in each row."""
    few = min(HANDFUL, parts.shape[1])
    sums: Floats = np.partition(parts, -few, axis=1)[:, -few:].sum(axis=1)
    return sums


def _squared_gaps(rows: Floats, some: slice) -> Floats:
    """The sum of (a - b)², for each a among `some` of the rows and each row b."""
    squares = (rows * rows).sum(axis=1)
    # Rounded up, so that cancellation never makes a difference look surer than it is.
    sums: Floats = (squares[some, None] + squares) * (1 + 1e-12) - 2 * rows[some] @ rows.T
    return sums


def _cubed_gaps(rows: Floats, some: slice) -> Floats:
    """The same for (a - b)³."""
    squares = rows * rows
    cubes = (squares * rows).sum(axis=1)
    sums: Floats = cubes[some, None] - cubes + 3 * (rows[some] @ squares.T - squares[some] @ rows.T)
    return sums
