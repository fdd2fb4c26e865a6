"""Random scenarios, for judging a policy on problems that it was not tuned on."""

import numpy as np

from tournament import Scenario


def random_means(rng: np.random.Generator, count: int, low: float, high: float) -> list[float]:
    """Spread evenly, or a crowd of poor arms with one or two better ones."""
    if rng.random() < 0.5:
        means = rng.uniform(low, high, count)
    else:
        means = np.full(count, rng.uniform(low, (low + high) / 2))
        means[0] = high
        means[1 : 1 + (count > 2)] = rng.uniform(means[-1], high)
    return np.round(means, 3).tolist()


def survival_instances(seed: int, count: int, episodes: int) -> list[Scenario]:
    rng, found = np.random.default_rng(seed), []
    for number in range(count):
        best = rng.choice([0.5, 0.52, 0.55, 0.58, 0.62, 0.7, 0.85])
        spread = rng.choice([0.08, 0.15, 0.3, 0.45])
        found.append(
            Scenario(
                f"survival-{number}",
                game="survival",
                arms=random_means(rng, rng.choice([2, 3, 5, 10, 20, 40]), best - spread, best),
                budget=rng.choice([1, 3, 5, 10, 20, 50, 100]),
                horizon=rng.choice([100, 300, 1000, 3000]),
                episodes=episodes,
            )
        )
    return found


def betting_instances(seed: int, count: int, episodes: int) -> list[Scenario]:
    rng, found = np.random.default_rng(seed), []
    for number in range(count):
        best = rng.choice([0.1, 0.3, 0.55, 0.7, 0.9, 0.99])
        low = best * (1 - rng.choice([0.15, 0.4, 0.9]))
        beta = {"concentration": rng.choice([2.0, 10.0])} if rng.random() < 0.15 else {}
        found.append(
            Scenario(
                f"betting-{number}",
                game="betting",
                arms=random_means(rng, rng.choice([2, 3, 5, 10, 20, 40]), low, best),
                coins=rng.choice([1, 1, 2, 3, 10, 100, 1000]),
                horizon=rng.choice([100, 500, 2000, 5000]),
                episodes=episodes,
                **beta,
            )
        )
    return found
