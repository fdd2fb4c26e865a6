"""Two players on the same hundred arms, which wear out."""

from dataclasses import dataclass, replace

import numpy as np

from tournament import Arms, Game, Pulls, Rules, World

_OUTCOMES = 101


@dataclass(frozen=True)
class Santa(Game):
    """The rules of Kaggle's Santa 2020 competition. The higher total wins.

    An arm's threshold starts as a whole number from 0 to 100, and a pull pays 1 with the chance
    ceil(threshold) / 101. After the round, each pull by either player multiplies it by `decay`.
    """

    decay: float = 0.97

    seats = 2

    def __post_init__(self) -> None:
        if not 0 <= self.decay <= 1:
            raise ValueError(f"decay must be from 0 to 1, not {self.decay}")

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.rewards != "bernoulli" or not arms.steady:
            raise ValueError("santa's arms pay 0 or 1, and change only by being pulled.")

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, extra={"decay": self.decay})

    def set_up_world(self, world: World) -> None:
        world.thresholds = np.minimum(np.floor(world.base * _OUTCOMES), _OUTCOMES - 1)
        world.means = world.thresholds / _OUTCOMES

    def after_pulls(self, world: World, pulls: Pulls) -> None:
        cells = pulls.episodes, pulls.arms
        np.multiply.at(world.thresholds, cells, self.decay)  # twice where both chose one arm
        world.means[cells] = np.ceil(world.thresholds[cells]) / _OUTCOMES
