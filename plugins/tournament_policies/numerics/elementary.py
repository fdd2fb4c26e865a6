"""Elementary functions in plain arithmetic, to within a few units in the last place.

A loop that calls the system's library handles one number at a time. With these it handles four or
eight, and every machine gets the same digits.
"""

import math

import numpy as np

from tournament import compiled

_LN_2 = math.log(2)
_LN_2_HEAD = round(_LN_2 * 2**32) / 2**32  # whose multiples are exact
_LN_2_TAIL = _LN_2 - _LN_2_HEAD + 2.3190468138462996e-17
_TO_ONE = np.float64(1).view(np.uint64) - np.float64(math.sqrt(0.5)).view(np.uint64)
# The low bits of 2^52 + n are those of n. Most processors convert only one number at a time.
_WHOLE = 2.0**52
_WHOLE_BITS, _FRACTION, _BIAS = np.float64(_WHOLE).view(np.uint64), np.uint64(52), 1023
_ATANH = tuple(1 / (2 * n + 1) for n in range(12))
_EXP = tuple(1 / math.factorial(n + 1) for n in range(12))
_SIN = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(12))


@compiled
def _series(c: tuple[float, ...], x: float) -> float:
    """c[0] + c[1] x + ... + c[11] x^11, in pieces that do not wait for each other."""
    square = x * x
    low = c[0] + c[1] * x + square * (c[2] + c[3] * x)
    middle = c[4] + c[5] * x + square * (c[6] + c[7] * x)
    high = c[8] + c[9] * x + square * (c[10] + c[11] * x)
    return low + square * square * (middle + square * square * high)


@compiled
def log(x: float) -> float:
    """For finite x >= 0. At 0 it is -709, so that 0 * log(0) is 0."""
    bits = np.float64(x).view(np.uint64)
    biased = (bits + _TO_ONE) >> _FRACTION
    twos = np.uint64(biased | _WHOLE_BITS).view(np.float64) - (_WHOLE + _BIAS)
    rest_bits = np.uint64(bits - ((biased - np.uint64(_BIAS)) << _FRACTION))
    rest = rest_bits.view(np.float64)  # from sqrt(1/2) to sqrt(2)
    ratio = (rest - 1) / (rest + 1)
    result: float = twos * _LN_2 + 2 * ratio * _series(_ATANH, ratio * ratio)
    return result


@compiled
def exp(x: float) -> float:
    """For x < 709. It is never below exp(-700)."""
    x = x if x > -700 else -700.0
    twos = np.floor(x * (1 / _LN_2) + 0.5)
    rest = x - twos * _LN_2_HEAD - twos * _LN_2_TAIL
    biased = np.float64(twos + (_WHOLE + _BIAS)).view(np.uint64)
    scale = np.uint64(biased << _FRACTION).view(np.float64)
    result: float = scale * (1 + rest * _series(_EXP, rest))
    return result


@compiled
def power(x: float, exponent: float) -> float:
    return exp(exponent * log(x)) if x > 0 else 0.0


@compiled
def on_circle(turns: float) -> tuple[float, float]:
    """The cosine and the sine of an angle of -1/2 to 1/2 turns, by doubling half of it."""
    half = turns * math.pi
    rest = math.pi / 2 - abs(half)
    sine, cosine = half * _series(_SIN, half * half), rest * _series(_SIN, rest * rest)
    return 1 - 2 * sine * sine, 2 * sine * cosine
