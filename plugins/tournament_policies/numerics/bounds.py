"""Upper confidence bounds that have no closed form, as functions of level = ln(clock).

Each comes with its slope in the level, and with a cheap test that it lies above a given value.
"""

import math

from tournament import compiled
from tournament_policies.numerics.elementary import log

_TINY = 1e-300


@compiled
def kl(p: float, q: float) -> float:
    """The divergence between Bernoulli distributions. Huge, not infinite, where q is 0 or 1."""
    return p * log((p + _TINY) / (q + _TINY)) + (1 - p) * log((1 - p + _TINY) / (1 - q + _TINY))


@compiled
def kl_bound(total: float, pulls: float, level: float) -> tuple[float, float]:
    """The largest q with pulls * kl(mean, q) <= level, by Newton's method.

    It works on y = -ln(1 - q), in which the divergence is convex and nearly straight.
    """
    if total >= pulls:
        return 1.0, 0.0
    p, room = total / pulls, level / pulls
    target = room - p * math.log(p + _TINY) - (1 - p) * math.log1p(-p)
    q, y = p + math.sqrt(2 * p * (1 - p) * room) + (1 - p) * room, target / (1 - p)
    if q < 1 and -math.log1p(-q) < y:
        y = -math.log1p(-q)
    q = -math.expm1(-y)
    for _ in range(20):
        step = ((1 - p) * y - p * math.log(q) - target) * q / (q - p)
        y -= step
        q = -math.expm1(-y)
        if abs(step) * (1 - q) < 1e-6 * (q - p):
            break
    return q, q * (1 - q) / (pulls * (q - p))


@compiled
def kl_bound_exceeds(total: float, pulls: float, level: float, q: float) -> bool:
    mean = total / pulls
    return (mean > q) | (pulls * kl(mean, q) < level)


@compiled
def _tail_over_density(a: float, b: float, q: float) -> float:
    """Of Beta(a, b) beyond q, by the continued fraction of DLMF 8.17.22. Fast above the mean."""
    x, m = 1 - q, 0.0
    top, earlier_top, bottom, earlier_bottom = 1.0, 1.0, 1 - (a + b) * x / (b + 1), 1.0
    while abs(top * earlier_bottom - earlier_top * bottom) > 1e-12 * abs(top * earlier_bottom):
        m += 1
        even = m * (a - m) * x / ((b + 2 * m - 1) * (b + 2 * m))
        odd = -(b + m) * (a + b + m) * x / ((b + 2 * m) * (b + 2 * m + 1))
        earlier_top, earlier_bottom = top + even * earlier_top, bottom + even * earlier_bottom
        top, bottom = earlier_top + odd * top, earlier_bottom + odd * bottom
        if abs(bottom) < 1e-100:
            top, earlier_top = top * 1e100, earlier_top * 1e100
            bottom, earlier_bottom = bottom * 1e100, earlier_bottom * 1e100
    return q * x / b * top / bottom


@compiled
def _normal_quantile(level: float) -> float:
    """Of 1 - exp(-level), for level >= ln 2, within 0.00045 (Abramowitz and Stegun, 26.2.23)."""
    w = math.sqrt(2 * level)
    above = 2.515517 + w * (0.802853 + w * 0.010328)
    return w - above / (1 + w * (1.432788 + w * (0.189269 + w * 0.001308)))


@compiled
def quantile(total: float, pulls: float, level: float) -> tuple[float, float]:
    """The quantile 1 - exp(-level) of Beta(successes + 1, failures + 1), by Halley's method."""
    a, b, tail = total + 1, pulls - total + 1, level
    mirrored = level < math.log(2)  # below the median, so take the other tail
    if mirrored:
        a, b, tail = b, a, -math.log(-math.expm1(-level))
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # The first guess is Abramowitz and Stegun's 26.5.22.
    z, of_a, of_b = _normal_quantile(tail), 1 / (2 * a - 1), 1 / (2 * b - 1)
    h, skew = 2 / (of_a + of_b), (z * z - 3) / 6
    w = z * math.sqrt(h + skew) / h + (of_b - of_a) * (skew + 5 / 6 - 2 / (3 * h))
    guess, most = a / (a + b * math.exp(-2 * w)), -math.expm1((math.log(b) + log_beta - tail) / b)
    q, slope = guess if guess < most else most, 0.0
    for _ in range(40):
        if q > 1 - 1e-13:  # too close to 1 for the logarithms
            return 0.0 if mirrored else q, 1e-13
        slope = _tail_over_density(a, b, q)
        excess = (a - 1) * math.log(q) + (b - 1) * math.log1p(-q) - log_beta
        excess += math.log(slope) + tail
        bend = 1 + slope * ((a - 1) / q - (b - 1) / (1 - q))
        damping = 1 + excess * bend / 2
        step = excess * slope / (damping if damping > 0.5 else 0.5)
        q = q + step if 0 < q + step < 1 else (q + (step > 0)) / 2
        if abs(excess) < 1e-4:
            slope *= 1 - bend * excess
            break
    return (1 - q, slope / math.expm1(level)) if mirrored else (q, slope)


@compiled
def quantile_exceeds(total: float, pulls: float, level: float, q: float) -> bool:
    """The Beta's tail beyond q is a binomial's, which Zubkov and Serov (2013) bound below."""
    rate, z = math.floor(total) / (pulls + 1), _normal_quantile(level) - 0.00045
    return (z > 0) & ((rate > q) | (2 * (pulls + 1) * kl(rate, q) < z * z))
