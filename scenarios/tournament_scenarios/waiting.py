"""Layers that hold rewards back."""

from dataclasses import dataclass, replace

from tournament import Ints, Layer, Pulls, Rules, World
from tournament_scenarios.arm_limits import number

MAX_WAIT = 100_000


@dataclass(frozen=True)
class Delay(Layer):
    """A reward is first seen `delay` rounds later than usual."""

    delay: int

    def __post_init__(self) -> None:
        number("delay", self.delay, 0, MAX_WAIT)

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, delay=self.delay)

    def seen_after(self, world: World, pulls: Pulls, due: int | Ints) -> int | Ints:
        return due + self.delay


@dataclass(frozen=True)
class Batches(Layer):
    """Rewards are seen only after every `batch` rounds."""

    batch: int

    def __post_init__(self) -> None:
        number("batch", self.batch, 1, MAX_WAIT)

    def tell_policy(self, rules: Rules) -> Rules:
        return replace(rules, batch=self.batch)

    def seen_after(self, world: World, pulls: Pulls, due: int | Ints) -> int | Ints:
        return due + -due % self.batch
