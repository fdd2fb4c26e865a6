"""The key `arms` as a list: the same arms in every episode, in a fresh order."""

import json
import math
from typing import Any

import numpy as np

from tournament import Floats, World
from tournament_scenarios.arm_limits import MAX_ARMS, MAX_MEAN, number, only_keys

MAX_VALUES = 100
Arm = float | dict[str, Any]


def read_list(written: list[Any]) -> list[Arm]:
    """Checked, and sorted by mean, so that the order of writing changes no draw."""
    arms = _read_arms(written)
    return [arms[place] for place in ranked(arms)]


def ranked(written: list[Any]) -> list[int]:
    """The places at which the arms were written, from the worst arm up."""
    arms = _read_arms(written)
    return sorted(range(len(arms)), key=lambda i: (mean_of(arms[i]), json.dumps(arms[i])))


def _read_arms(written: list[Any]) -> list[Arm]:
    if not 1 <= len(written) <= MAX_ARMS:
        raise ValueError(f"arms must hold 1 to {MAX_ARMS:,} means, not {len(written):,}.")
    return list(map(_read_arm, written))


def _read_arm(arm: Any) -> Arm:
    if not isinstance(arm, dict):
        return number("each mean in arms", arm, -MAX_MEAN, MAX_MEAN)
    only_keys(arm, ("mean", "sd", "values", "chances"))
    if set(arm) == {"mean"}:
        return _read_arm(number("an arm's mean", arm["mean"], -MAX_MEAN, MAX_MEAN))
    if set(arm) == {"mean", "sd"}:
        mean = number("an arm's mean", arm["mean"], -MAX_MEAN, MAX_MEAN)
        return {"mean": mean, "sd": number("an arm's sd", arm["sd"], 0, MAX_MEAN)}
    if set(arm) != {"values", "chances"}:
        raise ValueError("an arm's table must hold mean and sd, or values and chances.")
    values, chances = arm["values"], arm["chances"]
    if not (isinstance(values, list) and isinstance(chances, list) and len(values) == len(chances)):
        raise ValueError("an arm's values and chances must be two lists of the same length.")
    if not 1 <= len(values) <= MAX_VALUES:
        raise ValueError(f"an arm must have 1 to {MAX_VALUES} values, not {len(values):,}.")
    values = [number("each of an arm's values", x, -MAX_MEAN, MAX_MEAN) for x in values]
    chances = [number("each of an arm's chances", x, 0, 1) for x in chances]
    if abs((total := math.fsum(chances)) - 1) > 1e-5:
        raise ValueError(f"an arm's chances must sum to 1, but {chances} sum to {total:g}.")
    return {"values": values, "chances": chances}


def deal(world: World, means: Floats, lots: Floats) -> Floats:
    """The means in a fresh order for each episode."""
    world.listed_as = lots.argsort(axis=1)
    return means[world.listed_as]


def has(arm: Arm, key: str) -> bool:
    return isinstance(arm, dict) and key in arm


def mean_of(arm: Arm) -> float:
    if not isinstance(arm, dict):
        return arm
    if "mean" in arm:
        return float(arm["mean"])
    # Rounded, so that two arms with one mean on paper tie for the best.
    return float(f"{np.average(arm['values'], weights=arm['chances']):.13g}")


def value_tables(arms: list[Arm]) -> tuple[Floats, Floats]:
    """The values of each arm and their cumulative chances. NaN values where an arm has none."""
    tables = {i: arm for i, arm in enumerate(arms) if isinstance(arm, dict) and "values" in arm}
    shape = len(arms), max(len(table["values"]) for table in tables.values())
    values, cumulative = np.full(shape, np.nan), np.ones(shape)
    for i, table in tables.items():
        sums = np.cumsum(table["chances"])
        values[i, : len(sums)], cumulative[i, : len(sums)] = table["values"], sums / sums[-1]
    return values, cumulative
