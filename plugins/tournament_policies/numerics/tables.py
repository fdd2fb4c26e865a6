"""Terms of an index that depend on an arm's pulls alone, worked out once for each count."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tournament import Floats, Ints, compiled

_SIZE = 2**16


class by_pulls:
    """Look a numpy function of the pulls and of some numbers up, in place of calling it."""

    def __init__(self, function: Callable[..., Floats]) -> None:
        self._function = function

    def __call__(self, pulls: Ints, *numbers: float) -> Floats:
        values = np.empty(pulls.shape, order="F")
        if _look_up(_table(self._function, *numbers), pulls, values) >= _SIZE:
            beyond = pulls >= _SIZE
            values[beyond] = self._function(pulls[beyond], *numbers)
        return values


@lru_cache(maxsize=8)
def _table(function: Callable[..., Floats], *numbers: float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):  # at no pulls
        return function(np.arange(_SIZE), *numbers)


@compiled
def _look_up(table: Floats, pulls: Ints, values: Floats) -> int:
    """Returns all the counts' bits together, which tell whether any lies beyond the table."""
    bits = 0
    for arm in range(pulls.shape[1]):
        for row in range(pulls.shape[0]):
            values[row, arm] = table[pulls[row, arm] & (_SIZE - 1)]
            bits |= pulls[row, arm]
    return bits
