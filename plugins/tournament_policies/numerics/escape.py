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

from tournament import BatchView, Floats, Ints, compiled
from tournament_policies.numerics.elementary import exp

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


class SafestArms:
    """Stays with an arm until it loses, and then takes the highest index."""

    def __init__(self, n_episodes: int, n_arms: int, horizon: int) -> None:
        self._horizon = horizon
        self._grids = np.tile(_IMAGINED, (n_episodes, 2, 1))  # the prior, and the escapes
        self._indexes = np.empty((n_episodes, 2, n_arms))  # and the pulls that they are for
        self._states = np.tile([0.0, math.inf, 0.0], (n_episodes, 1))  # arm, budget, next fit
        self._scratch = np.empty((n_arms + 1, _SIZE))
        # Recent likelihoods, which episodes often share, each followed by its total and pulls.
        self._memo = np.full((_MEMO_SIZE, _SIZE + 2), -1.0)

    def of(self, view: BatchView, rng: np.random.Generator) -> Ints:
        arms, lots = np.empty(len(view.episodes), np.int64), rng.random(len(view.episodes))
        seen = (
            view.t,
            self._horizon - view.t,
            view.episodes,
            view.budget,
            view.totals.T,
            view.pulls.T,
        )
        kept = self._grids, self._indexes, self._states, self._scratch, self._memo
        _choose(*seen, *kept, lots, arms)
        return arms


@compiled
def _choose(
    t: int,
    left: int,
    episodes: Ints,
    budgets: Floats,
    totals: Floats,
    pulls: Ints,
    grids: Floats,
    indexes: Floats,
    states: Floats,
    scratch: Floats,
    memo: Floats,
    lots: Floats,
    arms: Ints,
) -> None:
    n_arms = len(pulls)
    for row in range(len(episodes)):
        episode, budget = episodes[row], budgets[row]
        state, index, grid = states[episode], indexes[episode], grids[episode]
        if budget < state[1]:
            refit = t >= state[2]
            for arm in range(n_arms):
                if refit or index[1, arm] != pulls[arm, row]:
                    _recall(totals[arm, row], pulls[arm, row], memo, scratch[arm])
            if refit:
                state[2] = min(t * _REFIT + 1, t + left * (1 - 1 / _REFIT))
                _refit(pulls[:, row], budget, left, scratch, grid)
            top, ties = -1.0, 0
            for arm in range(n_arms):
                if refit or index[1, arm] != pulls[arm, row]:
                    index[0, arm], index[1, arm] = (
                        _index(scratch[arm], grid, left / (pulls[arm, row] + 10)),
                        pulls[arm, row],
                    )
                ties = 1 if index[0, arm] > top else ties + (index[0, arm] == top)
                top = index[0, arm] if index[0, arm] > top else top
            skip, seen, chosen = int(lots[row] * ties), 0, 0
            for arm in range(n_arms - 1):
                seen += index[0, arm] == top
                chosen += seen <= skip
            state[0] = chosen
        arms[row], state[1] = int(state[0]), budget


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
def _refit(pulls: Ints, budget: float, left: int, likelihoods: Floats, grid: Floats) -> None:
    """Renew the prior, and the escape of each payoff. The last row of `likelihoods` is spare."""
    sums, count = likelihoods[len(pulls)], _IMAGINED_ARMS
    for i in range(_SIZE):
        sums[i] = _IMAGINED_ARMS * _IMAGINED[i]
    for arm in range(len(pulls)):
        if pulls[arm]:
            evidence = 0.0
            for i in range(_SIZE):
                evidence += grid[0, i] * likelihoods[arm, i]
            for i in range(len(sums)):
                sums[i] += grid[0, i] * likelihoods[arm, i] * (1 / evidence)
            count += 1
    for i in range(len(sums)):
        escape = _PAYOFFS[i] + math.sqrt(_PAYOFFS[i] ** 2 + 2 / left + (budget / left) ** 2)
        grid[0, i], grid[1, i] = sums[i] / count, escape / (1 + _SATURATION * escape)


@compiled
def _index(likelihood: Floats, grid: Floats, time: float) -> float:
    evidence = first = second = 0.0
    for i in range(_SIZE):
        weight = grid[0, i] * likelihood[i]
        evidence += weight
        first += weight * grid[1, i]
        second += weight * grid[1, i] * grid[1, i]
    variance = second * evidence - first * first
    optimism = 0.2 + 0.05 * math.log(1 + time)
    return (first + optimism * math.sqrt(variance if variance > 0 else 0.0)) / evidence
