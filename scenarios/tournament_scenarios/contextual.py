"""Linear contextual bandits."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tournament import Arms, Floats, Rules, World, compiled
from tournament_scenarios.arm_limits import number
from tournament_scenarios.betting import Classic
from tournament_scenarios.normal import normals_from

MAX_FEATURES = 100


@dataclass(frozen=True)
class Contextual(Classic):
    """Each round shows a fresh vector for each arm, and the arm's mean is linear in it.

    mean = context . weights, where the episode's weights are drawn as `arms` would draw means.
    The vectors are uniform on the unit sphere. Where rewards have a bound, they are uniform among
    positive vectors that sum to 1, which keeps every mean in range.
    With `persistence`, that share of each arm's vector is its own for the whole episode.
    Chu, Li, Reyzin and Schapire (2011).

    Labelled data brings its own contexts and means, and takes neither key.
    """

    features: int | None = None
    persistence: float | None = None

    def __post_init__(self) -> None:
        if self.features is not None:
            number("features", self.features, 1, MAX_FEATURES)
        number("persistence", self.persistence or 0, 0, 1)

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.features:
            if self.features or self.persistence is not None:
                key = "features" if self.features else "persistence"
                raise ValueError(f"the data's other columns are the context, so remove {key}.")
        elif arms.means is not None:
            raise ValueError(
                "in this game the contexts make the means, so arms cannot list them. Write "
                f"arms = {{ count = {arms.count} }}, or name a file's label."
            )
        elif not self.features:
            raise ValueError("the key 'features' is missing.")

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, features=self.features or rules.features)

    def set_up_world(self, world: World) -> None:
        if self.features:
            world.base = world.deal(world.luck.uniform(self.features))  # so the weights may drift
        if self.persistence:
            world.own_vectors = self.persistence * _vectors(world)

    def before_round(self, world: World) -> None:
        if not self.features:
            return
        context = _vectors(world)
        if self.persistence:
            context = world.own_vectors + (1 - self.persistence) * context
        weights = np.broadcast_to(world.base, (len(context), context.shape[2]))  # checks the shape
        means = np.empty(context.shape[:2])
        _normalise_and_weigh(context, _is_bounded(world), weights, means)
        world.context, world.means = context, means


def _is_bounded(world: World) -> bool:
    return any(map(math.isfinite, world.rules.reward_range))


def _vectors(world: World) -> Floats:
    """Not yet normalised: (episodes, arms, features)."""
    shape = world.rules.n_arms, world.rules.features
    uniform = world.luck.uniform(*shape)
    return np.log(uniform) if _is_bounded(world) else normals_from(uniform)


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
