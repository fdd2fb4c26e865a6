"""Linear contextual bandits."""

from dataclasses import dataclass, replace

import numpy as np

from tournament import Arms, Floats, Rules, World, compiled
from tournament_scenarios.arm_limits import number
from tournament_scenarios.betting import Classic

MAX_FEATURES = 100


@dataclass(frozen=True)
class Contextual(Classic):
    """Each round shows a fresh vector for each arm, and the arm's mean is linear in it.

    mean = context . weights, where the episode's weights are drawn as `arms` would draw means.
    The vectors are uniform on the unit sphere. Where rewards have a bound, they are uniform among
    positive vectors that sum to 1, which keeps every mean in range.
    Chu, Li, Reyzin and Schapire (2011).
    """

    features: int

    def __post_init__(self) -> None:
        number("features", self.features, 1, MAX_FEATURES)

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.means is not None:
            raise ValueError(
                "in this game the contexts make the means, so arms cannot list them. Write "
                f"arms = {{ count = {arms.count} }}."
            )

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, features=self.features)

    def set_up_world(self, world: World) -> None:
        world.base = world.deal(world.luck.uniform(self.features))  # so the weights may drift

    def before_round(self, world: World) -> None:
        shape = world.rules.n_arms, self.features
        bounded = bool(np.isfinite(world.rules.reward_range).any())
        context = np.log(world.luck.uniform(*shape)) if bounded else world.luck.normal(*shape)
        weights = np.broadcast_to(world.base, (len(context), self.features))  # checks the shape
        means = np.empty(context.shape[:2])
        _normalise_and_weigh(context, bounded, weights, means)
        world.context, world.means = context, means


@compiled
def _normalise_and_weigh(context: Floats, to_sum: bool, weights: Floats, means: Floats) -> None:
    for episode in range(context.shape[0]):
        for arm in range(context.shape[1]):
            vector, size, mean = context[episode, arm], 0.0, 0.0
            for i in range(len(vector)):
                size += vector[i] if to_sum else vector[i] * vector[i]
            size = size if to_sum else np.sqrt(size)
            for i in range(len(vector)):
                vector[i] /= size
                mean += vector[i] * weights[episode, i]
            means[episode, arm] = mean
