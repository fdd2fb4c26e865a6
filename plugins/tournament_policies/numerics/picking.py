"""Ways to pick arms other than the single best score."""

import numpy as np

from tournament import Block, Floats, Ints, best_arms, compiled, top_arms
from tournament_policies.numerics.elementary import exp
from tournament_policies.numerics.sampling import uniform


@compiled
def highest(by_arm: Floats, top: Floats) -> None:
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


@compiled
def draw_by_softmax(values: Floats, scale: float, gamma: float, block: Block) -> None:
    """Give one arm of each episode the top score, and keep the chances in `block.per_arm[0]`.

    chance = (1 - gamma) softmax(scale * value) + gamma / arms
    """
    (n_arms, n_rows), chances = values.shape, block.per_arm[0]
    tops, sums = block.per_episode[0], block.per_episode[1]
    highest(values, tops)
    for arm in range(n_arms):
        for row in range(n_rows):
            chances[arm, row] = weight = exp(scale * (values[arm, row] - tops[row]))
            sums[row] = weight + (sums[row] if arm else 0.0)
    lots, shares = tops, sums
    for row in range(n_rows):
        lots[row], shares[row] = uniform(block.streams[row]), (1 - gamma) / sums[row]
        block.streams[row] += 1
    for arm in range(n_arms):
        for row in range(n_rows):  # the last arm that the lot reaches is the one drawn
            chances[arm, row] = chance = shares[row] * chances[arm, row] + gamma / n_arms
            block.scores[arm, row] = arm if lots[row] >= 0 else -1.0
            lots[row] -= chance
