"""Layers that move the means."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from tournament import Arms, Floats, Layer, World
from tournament_scenarios import listed
from tournament_scenarios.arm_limits import MAX_MEAN, number, only_keys

MAX_ROUNDS = 10**7


def _require_movable(arms: Arms, key: str) -> None:
    if arms.rewards in ("values", "listed"):
        raise ValueError(
            f"an arm from a file, or with values and chances, has a fixed mean, so remove {key}."
        )


@dataclass(frozen=True)
class Drift(Layer):
    """After each round every mean takes a Gaussian step, reflected at the ends of its range."""

    drift: float

    def __post_init__(self) -> None:
        number("drift", self.drift, 0, MAX_MEAN // 1000)

    def check(self, arms: Arms, horizon: int) -> None:
        _require_movable(arms, "drift")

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

    def check(self, arms: Arms, horizon: int) -> None:
        if arms.rewards == "listed":
            raise ValueError("listed rewards are those of fixed arms, so remove switch_every.")

    def before_round(self, world: World) -> None:
        if world.t and world.t % self.switch_every == 0:
            world.base[:] = world.deal(world.luck.uniform(world.base.shape[1]))


@dataclass(frozen=True)
class Changes(Layer):
    """After each listed round the arms take new means, in the order in which they were written."""

    changes: list[dict[str, Any]]
    arms: Any = None

    def __post_init__(self) -> None:
        last = 0.0
        for change in self.changes:
            only_keys(change, ("after", "arms"))
            if len(change) < 2 or not isinstance(change["arms"], list):
                raise ValueError("each of changes must be like { after = 100, arms = [0.3, 0.9] }.")
            after = number("after in changes", change["after"], 1, MAX_ROUNDS, whole=True)
            if after <= last:
                raise ValueError(f"changes must be in order, but {after:.0f} follows {last:.0f}.")
            last = after

    def check(self, arms: Arms, horizon: int) -> None:
        _require_movable(arms, "changes")
        if not isinstance(self.arms, list):
            raise ValueError("changes goes with a list of means in arms. List them, or remove it.")
        low, high = np.clip(arms.reward_range, -MAX_MEAN, MAX_MEAN).tolist()
        for change in self.changes:
            which = f"changes, after round {change['after']}"
            if change["after"] >= horizon:
                raise ValueError(
                    f"{which}: the horizon is {horizon}. Raise it, or remove this one."
                )
            if len(change["arms"]) != arms.count:
                raise ValueError(f"{which}: give {arms.count} means, not {len(change['arms'])}.")
            for mean in change["arms"]:
                number(f"{which}: each mean", mean, low, high)

    @cached_property
    def _means_after(self) -> dict[int, Floats]:
        """In the order of the first means, from the worst up."""
        places = listed.ranked(self.arms)
        return {each["after"]: np.array(each["arms"], np.float64)[places] for each in self.changes}

    def before_round(self, world: World) -> None:
        if (means := self._means_after.get(world.t)) is not None:
            world.base[:] = means[world.listed_as]
            world.deal = partial(listed.deal, world, means)  # what switch_every now shuffles
