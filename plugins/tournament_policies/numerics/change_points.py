"""The generalised likelihood ratio test for a change in the mean of rewards in [0, 1].

The ratio is convex in the split's (pulls, total), so it is highest at a corner of the convex hull
of those points (Romano, Eckley, Fearnhead and Rigaill, 2023). The hull's upper and lower sides
have about ln(pulls) corners each, so every split is tested after every reward at little cost.
"""

import numpy as np

from tournament import Floats, compiled
from tournament_policies.numerics.bounds import kl

MOST_CORNERS = 32
"""Of one side. Beyond that, which random rewards all but never reach, the newest is replaced."""
_SIDE = 2 * MOST_CORNERS + 3  # how many corners, then (0, 0) and each one's pulls and total


def new_hulls(n_episodes: int, n_arms: int) -> Floats:
    return np.zeros((n_episodes, n_arms, 2 * _SIDE))


@compiled
def has_changed(hull: Floats, total: float, pulls: float, threshold: float) -> bool:
    """Call it after each reward of an arm. When `pulls` is 1, it starts afresh.

    Whether s kl(mean before, mean) + (pulls - s) kl(mean after, mean) > threshold for a split s.
    """
    mean, changed = total / pulls, False
    room = threshold * mean * (1 - mean) / pulls
    for side in range(2):
        start, sign = side * _SIDE, 1 - 2 * side
        at = start + 1 + 2 * int(hull[start] * (pulls > 1))
        while at > start + 1:  # drop the corners that the new point hides
            x, y = hull[at - 2], hull[at - 1]
            if sign * ((hull[at + 1] - y) * (pulls - x) - (total - y) * (hull[at] - x)) > 0:
                break
            at -= 2
        for corner in range(start + 3, at + 1, 2):
            s, head = hull[corner], hull[corner + 1]
            if (head - s * mean) ** 2 > room * s * (pulls - s):  # kl is at most chi-squared
                before, after = head / s, min((total - head) / (pulls - s), 1.0)
                changed |= s * kl(before, mean) + (pulls - s) * kl(after, mean) > threshold
        at = min(at + 2, start + _SIDE - 2)
        hull[start], hull[at], hull[at + 1] = (at - start - 1) // 2, pulls, total
    return changed
