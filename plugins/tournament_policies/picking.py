"""Ways to pick arms other than the single best score."""

import numpy as np

from tournament import Bools, Floats, Ints, best_arms


def highest(scores: Floats, among: Bools, count: int, rng: np.random.Generator) -> Bools:
    """In each row, the `count` highest of the arms in `among`, with ties broken at random."""
    if count >= scores.shape[1]:
        return among
    (rows,) = (among.sum(axis=1) > count).nonzero()
    if not len(rows):
        return among
    crowded = np.where(among, scores, -np.inf)[rows]
    if count == 1:
        kept = np.arange(scores.shape[1]) == best_arms(crowded, rng)[:, None]
    else:
        last = np.sort(crowded, axis=1)[:, -count, None]
        lots = np.where(crowded == last, rng.random(crowded.shape), 2.0 * (crowded > last) - 0.5)
        kept = lots >= np.sort(lots, axis=1)[:, -count, None]
    chosen = among.copy(order="K")
    chosen[rows] = kept
    return chosen


def with_rest_on(leaders: Ints, explored: Bools, coins: int) -> Ints:
    """Bets of one coin on each explored arm, and of all that is left on the leader."""
    bets = explored.astype(np.int64)
    bets[np.arange(len(bets)), leaders] += coins - bets.sum(axis=1)
    return bets


def in_proportion(weights: Floats, rng: np.random.Generator) -> Ints:
    """One arm per row, with chances in proportion to the weights."""
    edges = weights.T.cumsum(axis=0)
    arms: Ints = (edges[:-1] <= rng.random(len(weights)) * edges[-1]).sum(axis=0)
    return arms
