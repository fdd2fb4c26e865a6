"""The standard normal's quantile, by algorithm AS 241 (Wichura, 1988), to about 16 digits."""

import math

import numpy as np

from tournament import Floats, Ints, compiled

_REACH = 0.425  # of the central formula, on either side of a half
# The coefficients of a numerator and a denominator, lowest power first.
_CENTRE = (
    (3.3871328727963665, 1.0),
    (133.14166789178438, 42.31333070160091),
    (1971.5909503065513, 687.1870074920579),
    (13731.69376550946, 5394.196021424751),
    (45921.95393154987, 21213.794301586597),
    (67265.7709270087, 39307.89580009271),
    (33430.57558358813, 28729.085735721943),
    (2509.0809287301227, 5226.495278852854),
)
_TAIL = (
    (1.4234371107496835, 1.0),
    (4.630337846156546, 2.053191626637759),
    (5.769497221460691, 1.6763848301838038),
    (3.6478483247632045, 0.6897673349851),
    (1.2704582524523684, 0.14810397642748008),
    (0.2417807251774506, 0.015198666563616457),
    (0.022723844989269184, 0.0005475938084995345),
    (0.0007745450142783414, 1.0507500716444169e-09),
)
_FAR_TAIL = (
    (6.657904643501103, 1.0),
    (5.463784911164114, 0.599832206555888),
    (1.7848265399172913, 0.1369298809227358),
    (0.29656057182850487, 0.014875361290850615),
    (0.026532189526576124, 0.0007868691311456133),
    (0.0012426609473880784, 1.8463183175100548e-05),
    (2.7115555687434876e-05, 1.421511758316446e-07),
    (2.0103343992922881e-07, 2.0442631033899397e-15),
)


@compiled
def _ratio(coefficients: tuple[tuple[float, float], ...], x: float) -> float:
    above = below = 0.0
    for power in range(7, -1, -1):
        above, below = above * x + coefficients[power][0], below * x + coefficients[power][1]
    return above / below


@compiled
def _near_centre(chance: float) -> float:
    offset = chance - 0.5
    return offset * _ratio(_CENTRE, 0.180625 - offset * offset)


@compiled
def normal_quantile(chance: float) -> float:
    if abs(chance - 0.5) <= _REACH:
        return _near_centre(chance)
    depth = math.sqrt(-math.log(chance if chance < 0.5 else 1 - chance))
    distance = _ratio(_TAIL, depth - 1.6) if depth <= 5 else _ratio(_FAR_TAIL, depth - 5)
    return -distance if chance < 0.5 else distance


def normals_from(uniform: Floats) -> Floats:
    """As `world.luck.normal` makes them, in a fraction of the time."""
    normals, tails = np.empty(uniform.shape), np.empty(uniform.size + 1, np.int64)
    _fill(uniform.ravel(), normals.ravel(), tails)
    return normals


@compiled
def _fill(uniform: Floats, normals: Floats, tails: Ints) -> None:
    """In loops without branches, until only the tails are left."""
    n_tails = 0
    for i in range(len(uniform)):
        normals[i] = _near_centre(uniform[i])
    for i in range(len(uniform)):
        tails[np.uint64(n_tails)] = i
        n_tails += abs(uniform[i] - 0.5) > _REACH
    for i in tails[:n_tails]:
        normals[i] = normal_quantile(uniform[i])
