"""Exact Beta and normal draws for a whole block at once.

A Beta is X / (X + Y) for two Gammas, each the cube of a shifted normal that may be rejected
(Marsaglia and Tsang, 2000). A first pass without branches settles nearly every draw with a bound
on the chance of acceptance. A second applies the full test to the rest.
"""

import math

import numpy as np

from tournament import Floats, Ints, compiled, random_word
from tournament_policies.numerics.elementary import log, on_circle

_UNSETTLED = -1.0
_FAR = 2**53 + 12345  # a step that takes a second try out of the way of every first one
_ONE = np.float64(1).view(np.uint64)


def posterior_draws(successes: Floats, pulls: Ints, rng: np.random.Generator) -> Floats:
    """One draw from Beta(successes + 1, failures + 1) for each entry."""
    draws, start = np.empty(pulls.size), rng.bit_generator.random_raw() >> 2
    flat = successes.astype(np.float64).ravel("F"), pulls.astype(np.int64).ravel("F")
    draw_betas(*flat, start + 2 * np.arange(len(draws)), draws)
    return draws.reshape(pulls.shape, order="F")


@compiled
def _fraction(word: np.uint64) -> float:
    """Of its 52 highest bits; never 0 or 1."""
    return float(np.uint64(word >> np.uint64(12) | _ONE).view(np.float64)) - (1 - 2.0**-53)


@compiled
def uniform(position: int) -> float:
    """The number at this position of one long random sequence."""
    return _fraction(random_word(position))


@compiled
def _radius(position: int) -> float:
    """A third of that of two normals (Box and Muller, 1958)."""
    return math.sqrt(-2 / 9 * log(uniform(position)))


@compiled
def _propose(wins: float, losses: float, radius: float, position: int) -> tuple[float, ...]:
    """A draw, a lot to test it with, and for each Gamma its scale and a third of its normal.

    A Gamma of shape a is (scale + normal / 3)^3 / scale, where scale = sqrt(a - 1/3).
    """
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
def draw_for_each_arm(
    successes: Floats, pulls: Ints, streams: Ints, spare: Floats, draws: Floats
) -> None:
    """`draw_betas` for arrays of (arms, episodes), as one long loop that fills the processor's
    lanes however few the episodes are."""
    (n_arms, n_rows), size = draws.shape, draws.size
    positions = spare.reshape(size).view(np.int64)
    for arm in range(n_arms):
        for row in range(n_rows):
            positions[np.uint64(arm * n_rows + row)] = streams[row] + 2 * arm
    for row in range(n_rows):
        streams[row] += 2 * n_arms
    draw_betas(successes.reshape(size), pulls.reshape(size), positions, draws.reshape(size))


@compiled
def draw_betas(successes: Floats, pulls: Ints, positions: Ints, draws: Floats) -> None:
    """Of Beta(successes + 1, failures + 1). Each uses its random position and the next."""
    for cell in range(len(draws)):  # a shorter loop lets the processor overlap more of its steps
        draws[cell] = _radius(positions[cell])
    n_unsettled = 0
    for cell in range(len(draws)):
        wins, radius, position = successes[cell], draws[cell], positions[cell]
        draw, lot, x_scale, x, y_scale, y = _propose(wins, pulls[cell] - wins, radius, position)
        # The chance of rejecting a Gamma is at most 3/4 x^4 / room.
        x_room = x_scale * (x_scale + x if x < 0 else x_scale)
        y_room = y_scale * (y_scale + y if y < 0 else y_scale)
        safe = 0.75 * (x**4 * y_room + y**4 * x_room) < (1 - lot) * x_room * y_room
        draws[cell] = draw if safe & (x_room > 0) & (y_room > 0) else _UNSETTLED
        n_unsettled += draws[cell] == _UNSETTLED
    for cell in range(len(draws) if n_unsettled else 0):
        position = positions[cell]
        while draws[cell] == _UNSETTLED:
            wins, radius = successes[cell], _radius(position)
            draw, lot, x_scale, x, y_scale, y = _propose(wins, pulls[cell] - wins, radius, position)
            if math.log(lot) < _log_acceptance(x_scale, x) + _log_acceptance(y_scale, y):
                draws[cell] = draw
            elif not 0 <= wins <= pulls[cell]:  # no Beta, so no draw would ever pass
                draws[cell] = math.nan
            position += _FAR


@compiled
def normal_draws(streams: Ints, draws: Floats) -> None:
    """Standard ones, two arms at a time (Box and Muller, 1958). `draws` is (arms, episodes)."""
    for arm in range(0, len(draws), 2):
        first, second = draws[arm], draws[min(arm + 1, len(draws) - 1)]
        for row in range(len(streams)):
            radius = math.sqrt(-2 * log(uniform(streams[row])))
            cosine, sine = on_circle(uniform(streams[row] + 1) - 0.5)
            first[row], second[row] = radius * cosine, radius * sine
            streams[row] += 2
