"""Ways to pick arms other than the single best score."""

import numpy as np

from tournament import Floats, Ints, best_arms, compiled, top_arms
from tournament_policies.numerics.elementary import exp


def row_max(scores: Floats) -> Floats:
    top = np.empty(len(scores))
    _highest(scores.T, top)
    return top


@compiled
def _highest(by_arm: Floats, top: Floats) -> None:
    for row in range(len(top)):
        top[row] = -np.inf
    for arm in range(len(by_arm)):
        for row in range(len(top)):
            top[row] = by_arm[arm, row] if by_arm[arm, row] > top[row] else top[row]


def spread(scores: Floats, means: Floats, coins: int, rng: np.random.Generator) -> Ints:
    """One coin each on up to `coins` arms, highest score first, and the rest on the best mean.

    An arm whose score is -inf is left out, but one arm of each episode must be in.
    """
    if coins == 1:
        return best_arms(scores, rng)
    bets = top_arms(scores, coins, rng, floor=-np.inf)
    _add_rest(bets.T, best_arms(means, rng), coins, np.zeros(len(bets), np.int64))
    return bets


@compiled
def _add_rest(bets: Ints, leaders: Ints, coins: int, spent: Ints) -> None:
    for arm in range(len(bets)):
        for row in range(len(leaders)):
            spent[row] += bets[arm, row]
    for row in range(len(leaders)):
        bets[leaders[row], row] += coins - spent[row]


def softmax_draws(
    scores: Floats, scale: float, gamma: float, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """One arm per row, and the chance that each arm had.

    chance = (1 - gamma) softmax(scale * score) + gamma / arms
    """
    n_rows, n_arms = scores.shape
    arms, lots = np.empty(n_rows, np.int64), rng.random(len(scores))
    chances = np.empty((n_arms, n_rows))
    _draw_softmax(scores.T, scale, gamma, np.empty((2, n_rows)), chances, lots, arms)
    return arms, chances.T


@compiled
def _draw_softmax(
    scores: Floats,
    scale: float,
    gamma: float,
    notes: Floats,
    chances: Floats,
    lots: Floats,
    arms: Ints,
) -> None:
    (n_arms, n_rows), top, totals = scores.shape, notes[0], notes[1]
    _highest(scores, top)
    for row in range(n_rows):
        totals[row], arms[row] = 0.0, 0
    for arm in range(n_arms):
        for row in range(n_rows):
            chances[arm, row] = weight = exp(scale * (scores[arm, row] - top[row]))
            totals[row] += weight
    for arm in range(n_arms):
        for row in range(n_rows):
            chance = (1 - gamma) * chances[arm, row] / totals[row] + gamma / n_arms
            chances[arm, row], lots[row] = chance, lots[row] - chance
            arms[row] += (lots[row] >= 0) & (arm < n_arms - 1)
