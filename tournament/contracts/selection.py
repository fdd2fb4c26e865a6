"""Pick the best-scoring arm in many episodes at once."""

import numpy as np

from tournament.contracts.arrays import Floats, Ints


def best_arms(scores: Floats, rng: np.random.Generator) -> Ints:
    """The arm with the highest score in each row, with ties broken uniformly at random."""
    # Reducing over a short last axis is slow, so work with one row per arm.
    by_arm = np.ascontiguousarray(scores.T)
    top = np.maximum.reduce(by_arm)
    if np.isnan(top).any():
        raise ValueError("a score is NaN: look for 0 / 0, or the root or log of a negative number")
    is_top = by_arm == top
    numbered = is_top * np.arange(len(by_arm), dtype=np.int16)[:, None]
    arms: Ints = np.maximum.reduce(numbered).astype(np.int64)
    if np.count_nonzero(is_top) > len(arms):
        (tied,) = (np.add.reduce(is_top, dtype=np.int16) > 1).nonzero()
        seen = is_top.take(tied, axis=1).cumsum(axis=0, dtype=np.int16)
        skip = (rng.random(len(tied)) * seen[-1]).astype(np.int16)
        arms[tied] = np.add.reduce(seen <= skip, dtype=np.int16)
    return arms
