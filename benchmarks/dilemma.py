"""Two scenarios on which no one policy is within 3 points of the gambler paper's best on both.

    python benchmarks/dilemma.py

They have the same rules, so a policy can tell them apart only by paying for pulls. Backward
induction gives the most that any policy can survive, averaged over the two.
"""

import numpy as np

from own_policies import play
from tournament import Scenario

RIVALS = {(0.55, 0.1): "gambler-ucb:alpha=0.1", (0.65, 0.5): "ucb1:alpha=2"}
BUDGET, HORIZON, EPISODES = 5, 500, 200_000


def best_mean_survival(
    pairs: list[tuple[float, float]], budget: int, horizon: int, safe: int = 60
) -> float:
    """For two shuffled arms. Reaching a budget of `safe` counts as survival, which can only add.

    value[money][x, y] is the chance of one history, with x wins and y losses on the first arm,
    and of surviving after it.
    """
    orders = [order for pair in pairs for order in (pair, pair[::-1])]

    def chance(t: int, money: int) -> np.ndarray:
        wins, losses = (t + money - budget) / 2, (t - money + budget) / 2
        x, y = np.ogrid[: t + 1, : t + 1]
        logs = [
            x * np.log(p) + y * np.log1p(-p) + (wins - x) * np.log(q) + (losses - y) * np.log1p(-q)
            for p, q in orders
        ]
        return np.exp(np.minimum(logs, 0)).mean(axis=0)  # only impossible histories exceed 0

    value: dict[int, np.ndarray] = {}
    for t in range(horizon, -1, -1):
        later, value = value, {}
        for money in range((budget + t) % 2, safe + 1, 2):
            if money == 0:
                value[money] = np.zeros((t + 1, t + 1))
            elif money == safe or t == horizon:
                value[money] = chance(t, money)
            else:
                won, lost = later[money + 1], later[money - 1]
                value[money] = np.maximum(won[1:, :-1] + lost[:-1, 1:], (won + lost)[:-1, :-1])
    return float(value[budget][0, 0])


if __name__ == "__main__":
    keys = {"game": "survival", "budget": BUDGET, "horizon": HORIZON, "episodes": EPISODES}
    reached = []
    for pair, rival in RIVALS.items():
        results = play([rival, "surplus"], [Scenario("pair", arms=list(pair), **keys)], jobs=1)
        score = results["pair"].set_index("policy").score
        reached.append(score[rival])
        print(f"{pair}: {rival} {score[rival]:.2%}, surplus {score['surplus']:.2%}")
    bound = best_mean_survival(list(RIVALS), BUDGET, HORIZON)
    print(f"The rivals' mean is {np.mean(reached):.2%}. No one policy's mean exceeds {bound:.2%}.")
