"""Which arm to back while ruin is a danger.

Ruin comes when the budget has been lost on the arms, coin by coin. A coin that is staked on an arm
with mean payoff m, and played until it is lost, multiplies the chance of ruin by about

    exp(-escape),   escape = m + sqrt(m^2 + 2 / rounds left + (budget / rounds left)^2)

A winning arm may never lose the coin, which gives 2m. A losing arm only uses up time, which counts
for more as the horizon nears. An arm's index is its posterior mean of escape, plus a fraction of
its standard deviation that grows with the rounds left per pull so far, as in a Gittins index.

The prior is learnt from the arms themselves. It is the average of their posteriors and of a few
imagined arms, most of which lose slowly, while the rest could be anything.
"""

import math

import numpy as np

from tournament import Block, Floats, Ints, compiled
from tournament_policies.numerics.elementary import exp
from tournament_policies.numerics.kept_terms import PER_EPISODE, UNWANTED
from tournament_policies.numerics.sampling import uniform

_IMAGINED_ARMS = 3
_USUAL_PAYOFF, _USUAL_SPREAD = -0.125, 0.125
_UNUSUAL_SHARE, _UNUSUAL_SPREAD = 0.25, 0.5
_SATURATION = 2.0  # a coin cannot do better than escape for certain
_REFIT = (
    1.3  # the prior is fitted again when t has grown, or the rounds left shrunk, by this factor
)

_SIZE = 32
_MEMO_SIZE = 4096
_STEPS = 3 * np.linspace(-1, 1, 2 * _SIZE + 1)[1::2]
_PAYOFFS = np.sinh(_STEPS) / math.sinh(3)  # closest together around a fair arm
_LOG_WIN, _LOG_LOSS = np.log((1 + _PAYOFFS) / 2), np.log((1 - _PAYOFFS) / 2)


def _bell(centre: float, spread: float) -> Floats:
    weights: Floats = np.exp(-0.5 * ((_PAYOFFS - centre) / spread) ** 2) * np.cosh(_STEPS)
    return weights / float(weights.sum())


_IMAGINED = (1 - _UNUSUAL_SHARE) * _bell(_USUAL_PAYOFF, _USUAL_SPREAD)
_IMAGINED += _UNUSUAL_SHARE * _bell(0, _UNUSUAL_SPREAD)


# The memory that `back_safest` uses comes after that of `score_by_gittins`, as do its tables.
_BACKED, _LAST_BUDGET, _NEXT_FIT = range(PER_EPISODE, PER_EPISODE + 3)
SAFEST_PER_EPISODE = _NEXT_FIT + 1
_PRIOR, _ESCAPES, _INDEXES, _KNOWN_AT = range(4)


def safest_tables(n_episodes: int, n_arms: int) -> tuple[Floats, Floats]:
    """Each episode's beliefs, and recent likelihoods, which episodes often share.

    Each of those is followed by its total and its pulls. After them comes scratch space.
    """
    beliefs = np.zeros((n_episodes, 4, max(_SIZE, n_arms)))
    beliefs[:, _PRIOR, :_SIZE] = _IMAGINED
    return beliefs, np.full((1, _MEMO_SIZE + n_arms + 1, _SIZE + 2), -1.0)


@compiled
def back_safest(t: int, left: int, block: Block) -> None:
    """Stay with an arm until it loses, and then take the highest index.

    That arm scores 1 and the others 0, in the episodes whose Gittins indexes are UNWANTED.
    """
    (n_arms, n_rows), notes = block.scores.shape, block.per_episode
    for row in range(n_rows):
        budget = block.budget[row] if notes[UNWANTED, row] else 0.0
        if budget and not 0 < notes[_LAST_BUDGET, row] <= budget:
            notes[_BACKED, row] = _safest(t, left, block, np.uint64(row))
        notes[_LAST_BUDGET, row] = budget
    for arm in range(n_arms):
        for row in range(n_rows):
            backed, other = 1.0 if notes[_BACKED, row] == arm else 0.0, block.scores[arm, row]
            block.scores[arm, row] = backed if notes[UNWANTED, row] else other


@compiled
def _safest(t: int, left: int, block: Block, row: np.uint64) -> int:
    beliefs, memo = block.tables[2][block.episodes[row]], block.tables[3][0, :_MEMO_SIZE]
    scratch = block.tables[3][0, _MEMO_SIZE:]
    pulls, indexes, known = block.pulls, beliefs[_INDEXES], beliefs[_KNOWN_AT]
    refit = t >= block.per_episode[_NEXT_FIT, row]
    for arm in range(len(pulls)):
        if refit or known[arm] != pulls[arm, row]:
            _recall(block.totals[arm, row], pulls[arm, row], memo, scratch[arm, :_SIZE])
    if refit:
        block.per_episode[_NEXT_FIT, row] = min(t * _REFIT + 1, t + left * (1 - 1 / _REFIT))
        _refit(pulls[:, row], block.budget[row], left, scratch, beliefs)
    top, ties, safest = -1.0, 0, 0
    for arm in range(len(pulls)):
        if refit or known[arm] != pulls[arm, row]:
            known[arm] = pulls[arm, row]
            indexes[arm] = _index(scratch[arm], beliefs, left / (pulls[arm, row] + 10))
        ties = 1 if indexes[arm] > top else ties + (indexes[arm] == top)
        top = indexes[arm] if indexes[arm] > top else top
    skip, seen = int(uniform(block.streams[row]) * ties), 0
    block.streams[row] += 1
    for arm in range(len(pulls) - 1):
        seen += indexes[arm] == top
        safest += seen <= skip
    return safest


@compiled
def _recall(total: float, pulls: int, memo: Floats, likelihood: Floats) -> None:
    entry = memo[int(total * 67 + pulls * 1021) & (_MEMO_SIZE - 1)]
    if (entry[_SIZE] != total) | (entry[_SIZE + 1] != pulls):
        entry[_SIZE], entry[_SIZE + 1] = total, pulls
        _likelihood(total, pulls, entry[: len(likelihood)])
    for i in range(len(likelihood)):
        likelihood[i] = entry[i]


@compiled
def _likelihood(total: float, pulls: int, likelihood: Floats) -> None:
    top = -math.inf
    for i in range(_SIZE):
        likelihood[i] = value = total * _LOG_WIN[i] + (pulls - total) * _LOG_LOSS[i]
        top = value if value > top else top
    for i in range(len(likelihood)):
        likelihood[i] = exp(likelihood[i] - top if likelihood[i] > top - 200 else -200.0)


@compiled
def _refit(pulls: Ints, budget: float, left: int, likelihoods: Floats, beliefs: Floats) -> None:
    """Renew the prior, and the escape of each payoff. The last row of `likelihoods` is spare."""
    sums, count = likelihoods[len(pulls), :_SIZE], _IMAGINED_ARMS
    for i in range(_SIZE):
        sums[i] = _IMAGINED_ARMS * _IMAGINED[i]
    for arm in range(len(pulls)):
        if pulls[arm]:
            evidence = 0.0
            for i in range(_SIZE):
                evidence += beliefs[_PRIOR, i] * likelihoods[arm, i]
            for i in range(len(sums)):
                sums[i] += beliefs[_PRIOR, i] * likelihoods[arm, i] * (1 / evidence)
            count += 1
    for i in range(len(sums)):
        escape = _PAYOFFS[i] + math.sqrt(_PAYOFFS[i] ** 2 + 2 / left + (budget / left) ** 2)
        beliefs[_PRIOR, i], beliefs[_ESCAPES, i] = (
            sums[i] / count,
            escape / (1 + _SATURATION * escape),
        )


@compiled
def _index(likelihood: Floats, beliefs: Floats, time: float) -> float:
    evidence = first = second = 0.0
    for i in range(_SIZE):
        weight = beliefs[_PRIOR, i] * likelihood[i]
        evidence += weight
        first += weight * beliefs[_ESCAPES, i]
        second += weight * beliefs[_ESCAPES, i] * beliefs[_ESCAPES, i]
    variance = second * evidence - first * first
    optimism = 0.2 + 0.05 * math.log(1 + time)
    return (first + optimism * math.sqrt(variance if variance > 0 else 0.0)) / evidence
