"""Random numbers by position: SplitMix64 (Steele, Lea and Flood, 2014), Stafford's constants."""

import numpy as np

from tournament.contracts.kernels import compiled

STEP = np.uint64(0x9E3779B97F4A7C15)
SPARE_BITS = np.uint64(11)
UNIT = 2.0**-53


@compiled
def scramble(counter: np.uint64) -> np.uint64:
    word = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(word ^ (word >> np.uint64(31)))


@compiled
def random_word(position: int) -> np.uint64:
    """The 64 random bits at this position of one long sequence. Kernels can call it."""
    return scramble(np.uint64(position) * STEP)


@compiled
def as_uniform(word: np.uint64) -> float:
    """Never 0 or 1."""
    return max(int(np.int64(word >> SPARE_BITS)), 1) * UNIT
