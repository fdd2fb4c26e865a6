"""Layers that move the means."""

from dataclasses import dataclass

import numpy as np

from tournament import Arms, Floats, Layer, World
from tournament_scenarios.arm_limits import MAX_MEAN, number

MAX_ROUNDS = 10**7


@dataclass(frozen=True)
class Drift(Layer):
    """After each round every mean takes a Gaussian step, reflected at the ends of its range."""

    drift: float

    def __post_init__(self) -> None:
        number("drift", self.drift, 0, MAX_MEAN // 1000)

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.rewards == "values":
            raise ValueError("an arm with values and chances has a fixed mean, so remove drift.")

    def before_round(self, world: World) -> None:
        if world.t:
            world.base += self.drift * world.luck.normal(world.base.shape[1])
            _reflect(world.base, *world.rules.reward_range)


def _reflect(means: Floats, low: float, high: float) -> None:
    outside = (means < low) | (means > high)
    strays, width = means[outside], high - low
    if width < np.inf:
        means[outside] = high - abs((strays - low) % (2 * width) - width)
    else:
        means[outside] = 2 * strays.clip(low, high) - strays


@dataclass(frozen=True)
class Switching(Layer):
    """After every so many rounds the means are shuffled, or drawn, anew."""

    switch_every: int

    def __post_init__(self) -> None:
        number("switch_every", self.switch_every, 1, MAX_ROUNDS)

    def before_round(self, world: World) -> None:
        if world.t and world.t % self.switch_every == 0:
            world.base[:] = world.deal(world.luck.uniform(world.base.shape[1]))
