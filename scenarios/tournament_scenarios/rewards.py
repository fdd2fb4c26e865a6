"""The reward families. Each turns a uniform number into a reward by inverting its distribution."""

import math
from typing import Any

import numpy as np

from tournament import Floats, Ints, compiled
from tournament_scenarios.normal import normal_quantile, normals_from

RANGES = {
    "bernoulli": (0.0, 1.0),
    "beta": (0.0, 1.0),
    "gaussian": (-np.inf, np.inf),
    "poisson": (0.0, np.inf),
}


def bernoulli(uniform: Any, means: Any) -> Any:
    return uniform < means


_bernoulli = compiled(bernoulli)


def beta(uniform: Floats, means: Floats, concentration: float) -> Floats:
    from scipy.special import betaincinv  # slow to load, and most scenarios never need it

    rewards = betaincinv(means * concentration, (1 - means) * concentration, uniform)
    return np.where(np.isnan(rewards) | (means == 0) | (means == 1), means.clip(0, 1), rewards)


def gaussian(uniform: Floats, means: Floats, sd: float | Floats) -> Floats:
    return means + sd * normals_from(np.array(uniform))


def poisson(uniform: Floats, means: Floats) -> Floats:
    rewards, unused = np.array(means), np.empty(0, np.int64)
    _draw_poisson(unused, unused, np.array(uniform), np.empty((0, 0)), rewards)
    return rewards


@compiled
def _draw_bernoulli(
    episodes: Ints, arms: Ints, uniform: Floats, sds: Floats, means: Floats
) -> None:
    for i in range(len(means)):
        means[i] = _bernoulli(uniform[i], means[i])


@compiled
def _draw_gaussian(episodes: Ints, arms: Ints, uniform: Floats, sds: Floats, means: Floats) -> None:
    for i in range(len(means)):
        means[i] += sds[episodes[i], arms[i]] * normal_quantile(uniform[i])


@compiled
def _draw_poisson(episodes: Ints, arms: Ints, uniform: Floats, sds: Floats, means: Floats) -> None:
    for i in range(len(means)):
        mean = max(means[i], 1e-300)
        reach = 9 * math.sqrt(mean) + 30  # beyond it lies less than a uniform number resolves
        count = float(math.floor(max(mean - reach, 0.0)))
        chance = below = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
        while below < uniform[i] and count < mean + reach:
            count += 1
            chance *= mean / count
            below += chance
        means[i] = count


KERNELS = {"bernoulli": _draw_bernoulli, "gaussian": _draw_gaussian, "poisson": _draw_poisson}
"""In the form that `Layer.reward_kernel` describes."""


def discrete(uniform: Floats, values: Floats, cumulative: Floats) -> Floats:
    """`values` and their `cumulative` chances have one row for each reward."""
    passed = (uniform[:, None] >= cumulative).sum(axis=1)
    rewards: Floats = values[np.arange(len(values)), passed]
    return rewards


def divergence(family: str, mean: float, best: float, sd: float) -> float:
    """KL from an arm's rewards to the best arm's. Infinite where it says nothing of regret."""
    if family == "gaussian" and sd:
        return (best - mean) ** 2 / (2 * sd * sd)
    if family == "poisson" and best > 0 and mean >= 0:
        return _x_log_ratio(mean, best) + best - mean
    if family == "bernoulli" and 0 < best < 1 and mean >= 0:
        return _x_log_ratio(mean, best) + _x_log_ratio(1 - mean, 1 - best)
    return math.inf


def _x_log_ratio(x: float, y: float) -> float:
    return x * math.log(x / y) if x else 0.0
