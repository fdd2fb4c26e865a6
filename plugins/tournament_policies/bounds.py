"""Upper confidence bounds that have no closed form, as functions of level = ln(clock)."""

import numpy as np
from scipy.special import betainccinv, betaln, ndtri

from tournament import Bools, Floats, Ints

_TINY = 1e-300
_NEWTON_STEPS = 5


def kl(p: Floats, q: Floats) -> Floats:
    """The divergence between Bernoulli distributions. Huge, not infinite, where q is 0 or 1."""
    lose_p = 1 - p
    wins = p * np.log((p + _TINY) / (q + _TINY))
    divergence: Floats = wins + lose_p * np.log((lose_p + _TINY) / (1 - q + _TINY))
    return divergence


class KLBound:
    """The largest q with pulls * kl(mean, q) <= level."""

    @staticmethod
    def solve(totals: Floats, pulls: Ints, level: Floats) -> tuple[Floats, Floats]:
        """The bound and its slope in the level, by Newton's method.

        It works on y = -ln(1 - q), in which the divergence is convex and nearly straight.
        """
        p, room = np.minimum(totals / pulls, 1 - 1e-15), level / pulls
        entropy = -p * np.log(p + _TINY) - (1 - p) * np.log1p(-p)
        start = np.minimum(p + np.sqrt(2 * p * (1 - p) * room) + (1 - p) * room, 1)
        y = np.minimum(-np.log(1 - start + _TINY), (room + entropy) / (1 - p))
        for _ in range(_NEWTON_STEPS):
            q = -np.expm1(-y)
            y -= ((1 - p) * y - p * np.log(q) - entropy - room) * q / (q - p)
        q = -np.expm1(-y)
        return q, q * (1 - q) / (pulls * (q - p))

    @staticmethod
    def surely_above(totals: Floats, pulls: Ints, level: Floats, q: Floats) -> Bools:
        mean = totals / pulls
        return (mean > q) | (pulls * kl(mean, q) < level)


class QuantileBound:
    """The quantile 1 - exp(-level) of Beta(successes + 1, failures + 1)."""

    @staticmethod
    def solve(totals: Floats, pulls: Ints, level: Floats) -> tuple[Floats, Floats]:
        """The bound and its slope in the level, which is the tail over the density."""
        failures = pulls - totals
        q = np.asarray(betainccinv(totals + 1, failures + 1, np.exp(-level)), np.float64)
        shape = totals * np.log(q) + failures * np.log(1 - q + _TINY)
        return q, np.exp(np.minimum(betaln(totals + 1, failures + 1) - shape - level, 50))

    @staticmethod
    def surely_above(totals: Floats, pulls: Ints, level: Floats, q: Floats) -> Bools:
        """The Beta's tail beyond q is a binomial's, which Zubkov and Serov (2013) bound below."""
        trials = pulls + 1
        rate = np.floor(totals) / trials
        deviate = np.sign(q - rate) * np.sqrt(2 * trials * np.abs(kl(rate, q)))
        above: Bools = deviate < -ndtri(np.exp(-level))
        return above
