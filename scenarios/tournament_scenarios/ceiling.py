"""Exact survival rates of a random walk, and the ceiling that follows. Proof: docs/papers.md."""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln, rel_entr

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
    log_win, log_loss = (np.log(x.clip(1e-300))[:, None] for x in (p, 1 - p))
    every_win, every_weight = _summation((horizon - budget) // 2 + 1)
    for first in range(0, len(every_win), _CHUNK):
        wins, weights = every_win[first : first + _CHUNK], every_weight[first : first + _CHUNK]
        n = budget + 2 * wins
        ways = np.log(budget / n) + gammaln(n + 1) - gammaln(wins + 1) - gammaln(n - wins + 1)
        chance = weights * np.exp((ways + wins * log_win + (n - wins) * log_loss).clip(-700))
        ruin += chance.sum(axis=1)
        rounds += (chance * n).sum(axis=1)
    survival = np.clip(1 - ruin, 0, 1)
    return survival, rounds + horizon * survival


def _summation(count: int) -> tuple[Floats, Floats]:
    """Points and weights that sum the chance of ruin after 0 to count - 1 wins.

    Near w wins, that chance changes little over sqrt(w) terms. So past the first terms the sum is
    an integral over sqrt(w) by Gauss's rule, with Euler and Maclaurin's correction at each end.
    """
    if count <= 2 * _CHUNK:
        return np.arange(count, dtype=np.float64), np.ones(max(count, 0))
    low, high = np.sqrt(_CHUNK - 0.5), np.sqrt(count - 0.5)
    edges = np.linspace(low, high, int(high - low) + 1)
    nodes, weights = np.polynomial.legendre.leggauss(6)
    half = (edges[1] - edges[0]) / 2
    roots = edges[:-1, None] + half * (nodes + 1)
    ends, corrections = [_CHUNK - 1, _CHUNK, count - 1, count], np.array([-1, 1, 1, -1]) / 24
    return (
        np.concatenate([np.arange(_CHUNK), (roots**2).ravel(), ends]),
        np.concatenate([np.ones(_CHUNK), (2 * roots * half * weights).ravel(), corrections]),
    )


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
