"""Exact Beta draws for a whole block at once.

A Beta is X / (X + Y) for two Gammas, each the cube of a shifted normal that may be rejected
(Marsaglia and Tsang, 2000). A first pass without branches settles nearly every draw with a bound
on the chance of acceptance. A second applies the full test to the rest.
"""

import math

import numpy as np

from tournament import Floats, Ints, compiled, random_word
from tournament_policies.numerics.elementary import log, on_circle

_UNSETTLED = -1.0
_ONE = np.float64(1).view(np.uint64)


def posterior_draws(successes: Floats, pulls: Ints, rng: np.random.Generator) -> Floats:
    """One draw from Beta(successes + 1, failures + 1) for each entry."""
    draws, start = np.empty(pulls.shape, order="F"), rng.bit_generator.random_raw() >> 2
    _draw(successes.ravel("F"), pulls.ravel("F"), start, draws.ravel("F"))
    return draws


@compiled
def _fraction(word: np.uint64) -> float:
    """Of its 52 highest bits; never 0 or 1."""
    return float(np.uint64(word >> np.uint64(12) | _ONE).view(np.float64)) - (1 - 2.0**-53)


@compiled
def uniform(position: int) -> float:
    """The number at this position of one long random sequence."""
    return _fraction(random_word(position))


@compiled
def _propose(wins: float, losses: float, position: int) -> tuple[float, ...]:
    """A draw, a lot to test it with, and for each Gamma its scale and a third of its normal.

    A Gamma of shape a is (scale + normal / 3)^3 / scale, where scale = sqrt(a - 1/3).
    """
    radius = math.sqrt(-2 / 9 * log(uniform(position)))  # Box and Muller (1958)
    word = random_word(position + 1)  # its low half is the angle, and its high half leads the lot
    cosine, sine = on_circle(_fraction(word << np.uint64(32)) - 0.5)
    lot, x, y = _fraction(word), radius * cosine, radius * sine
    x_scale, y_scale = math.sqrt(wins + 2 / 3), math.sqrt(losses + 2 / 3)
    first, second = (x_scale + x) ** 3 * y_scale, (y_scale + y) ** 3 * x_scale
    return first / (first + second), lot, x_scale, x, y_scale, y


@compiled
def _log_acceptance(scale: float, x: float) -> float:
    """NaN, which fails every test, if the Gamma would be negative."""
    r = x / scale
    return scale * scale * (3 * math.log1p(r) - r * (3 - r * (1.5 - r)))


@compiled
def _draw(successes: Floats, pulls: Ints, start: int, draws: Floats) -> None:
    size = len(draws)
    for cell in range(size):
        wins = successes[cell]
        draw, lot, x_scale, x, y_scale, y = _propose(wins, pulls[cell] - wins, start + 2 * cell)
        # The chance of rejecting a Gamma is at most 3/4 x^4 / room.
        x_room = x_scale * (x_scale + x if x < 0 else x_scale)
        y_room = y_scale * (y_scale + y if y < 0 else y_scale)
        safe = 0.75 * (x**4 * y_room + y**4 * x_room) < (1 - lot) * x_room * y_room
        draws[cell] = draw if safe & (x_room > 0) & (y_room > 0) else _UNSETTLED
    for cell in range(size):
        position = start + 2 * cell
        while draws[cell] == _UNSETTLED:
            wins = successes[cell]
            draw, lot, x_scale, x, y_scale, y = _propose(wins, pulls[cell] - wins, position)
            if math.log(lot) < _log_acceptance(x_scale, x) + _log_acceptance(y_scale, y):
                draws[cell] = draw
            elif not 0 <= wins <= pulls[cell]:  # no Beta, so no draw would ever pass
                draws[cell] = math.nan
            position += 2 * size
