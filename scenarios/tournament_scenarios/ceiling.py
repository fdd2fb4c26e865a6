"""Exact survival rates of a random walk, and the ceiling that follows. Proof: docs/papers.md."""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln, rel_entr, xlog1py, xlogy

from tournament import Arms, Floats

_CHUNK = 4096
_GRID = 65
_NODES = 256


def walk(p: Floats, budget: int, horizon: int) -> tuple[Floats, Floats]:
    """The survival rate and the expected number of rounds, if every round is won with chance p.

    Ruin after w wins takes n = budget + 2w rounds, and has probability
    (budget / n) C(n, w) p^w (1 - p)^(n - w), by the hitting-time theorem.
    """
    ruin, rounds = np.zeros(len(p)), np.zeros(len(p))
    sandbox = (horizon - budget) // 2 + 1
    for first in range(0, sandbox, _CHUNK):
        wins = np.arange(first, min(first + _CHUNK, sandbox))
        n = budget + 2 * wins
        ways = np.log(budget / n) + gammaln(n + 1) - gammaln(wins + 1) - gammaln(n - wins + 1)
        chance = np.exp(ways + xlogy(wins, p[:, None]) + xlog1py(n - wins, -p[:, None]))
        ruin += chance.sum(axis=1)
        rounds += (chance * n).sum(axis=1)
    survival = np.clip(1 - ruin, 0, 1)
    return survival, rounds + horizon * survival


def uniform_survival(arms: Arms, budget: int, horizon: int) -> float:
    """The survival rate of playing a random arm in every round."""
    if arms.means is not None:
        return float(walk(np.array([arms.average]), budget, horizon)[0][0])
    # The distribution of the average of `count` uniform means, by convolution on a grid.
    size = arms.count * (_NODES - 1) + 1
    one = np.fft.rfft(np.full(_NODES, 1 / _NODES), size)
    chances = np.fft.irfft(one**arms.count, size).clip(0)
    averages = (np.arange(size) / arms.count + 0.5) / _NODES
    bins = (chances.cumsum() * _NODES).astype(np.int64)
    weights = np.bincount(bins, chances)
    centres = np.bincount(bins, chances * averages)[weights > 0] / weights[weights > 0]
    survival = walk(arms.low + (arms.high - arms.low) * centres, budget, horizon)[0]
    return float(np.average(survival, weights=weights[weights > 0]))


def oracle_survival(arms: Arms, budget: int, horizon: int) -> float:
    """The survival rate of always playing the best arm."""
    if arms.means is not None:
        return float(walk(np.array([arms.best]), budget, horizon)[0][0])
    best = arms.low + (arms.high - arms.low) * _midpoints(_NODES) ** (1 / arms.count)
    return float(walk(best, budget, horizon)[0].mean())


@lru_cache(maxsize=256)
def survival_ceiling(arms: Arms, budget: int, horizon: int) -> float:
    """The largest S with kl(s(q), S) <= L(q) mean_j kl(q, p_j) for every q.

    s and L are the survival rate and the expected rounds of a walk that wins with chance q.
    Every q gives a valid bound, so the search over q can only err on the safe side.
    """
    drawn = arms.low + (arms.high - arms.low) * _midpoints(4 * _NODES)
    means = drawn if arms.means is None else np.array(arms.means)
    ceiling = oracle_survival(arms, budget, horizon)
    low, high = arms.low, arms.high
    for _ in range(3):
        q = np.linspace(low, high, _GRID)
        survival, rounds = walk(q, budget, horizon)
        bounds = _largest_within(survival, rounds * _kl(q[:, None], means).mean(axis=1))
        best = int(bounds.argmin())
        ceiling = min(ceiling, float(bounds[best]))
        low, high = q[max(best - 1, 0)], q[min(best + 1, _GRID - 1)]
    return ceiling


def _midpoints(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _kl(p: Floats, q: Floats) -> Floats:
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def _largest_within(start: Floats, divergence: Floats) -> Floats:
    """The largest x with kl(start, x) <= divergence, by bisection, rounded up."""
    low, high = start, np.ones_like(start)
    for _ in range(60):
        middle = (low + high) / 2
        inside = _kl(start, middle) <= divergence
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return high
