"""Random scenarios, for judging a policy on problems that it was not tuned on."""

from typing import Any

import numpy as np

from tournament import Scenario

ARM_COUNTS = [2, 3, 5, 10, 20, 40]


def random_arms(rng: np.random.Generator, low: float, high: float) -> Any:
    """Means from `low` to `high`, in one of five equally likely shapes."""
    count, shape = int(rng.choice(ARM_COUNTS)), rng.integers(5)
    if shape == 0:  # drawn anew in every episode
        return {"count": count, "low": round(low, 3), "high": round(high, 3)}
    if shape == 1:  # spread evenly
        means = rng.uniform(low, high, count)
    elif shape == 2:  # mostly poor, or mostly good
        means = low + (high - low) * rng.beta(*rng.permutation([1, 3]), count)
        means[0] = high
    else:  # one or two better arms hidden in a crowd of equal ones
        means = np.full(count, rng.uniform(low, (low + high) / 2))
        means[0] = high
        if shape == 4:
            means[1 : 1 + (count > 2)] = rng.uniform(means[-1], high)
    return np.round(means, 3).tolist()


def survival_instances(seed: int, count: int, episodes: int) -> list[Scenario]:
    rng, found = np.random.default_rng(seed), []
    for number in range(count):
        best = float(rng.choice([0.5, 0.52, 0.55, 0.58, 0.62, 0.7, 0.85]))
        spread = float(rng.choice([0.08, 0.15, 0.3, 0.45]))
        found.append(
            Scenario(
                f"survival-{number}",
                game="survival",
                arms=random_arms(rng, best - spread, best),
                budget=int(rng.choice([1, 3, 5, 10, 20, 50, 100])),
                horizon=int(rng.choice([100, 300, 1000, 3000])),
                episodes=episodes,
            )
        )
    return found


def betting_instances(seed: int, count: int, episodes: int) -> list[Scenario]:
    """Half of them have one coin."""
    rng, found = np.random.default_rng(seed), []
    for number in range(count):
        best = float(rng.choice([0.1, 0.3, 0.55, 0.7, 0.9, 0.99]))
        low = best * (1 - float(rng.choice([0.15, 0.4, 0.9])))
        beta = {"concentration": float(rng.choice([2, 10]))} if rng.random() < 0.15 else {}
        found.append(
            Scenario(
                f"betting-{number}",
                game="betting",
                arms=random_arms(rng, low, best),
                coins=int(rng.choice([2, 3, 5, 10, 30])) if number % 2 else 1,
                horizon=int(rng.choice([100, 500, 2000, 5000])),
                episodes=episodes,
                **beta,
            )
        )
    return found
